import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path } from '../api/api.js';
import { requireAllowed, type Decision } from '../api/decision.js';
import { useAction, useListing } from '../api/hooks.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Dialog } from '../ui/dialog.js';
import { Notice, Result } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import type { ListedFreeze } from '../../server/api/freezes/freezes.schemas.js';
import type { FreezeTarget } from '../../core/decision/state/state.js';
import { FreezeDialog, FreezeResult, TargetName } from './freeze-dialog.js';

const columns: Column<ListedFreeze>[] = [
  { header: 'Frozen', cell: (freeze) => <TargetName target={freeze} /> },
  {
    header: 'By',
    cell: ({ rule, by }) =>
      rule ? <Badge tone="info">Limit {rule}</Badge> : <VisibleText text={by ?? ''} />,
  },
  { header: 'Since', cell: ({ at }) => <Time at={at} /> },
  { header: 'Decision', cell: ({ decision }) => <DecisionLink id={decision} /> },
];

export function AgentsPage(): JSX.Element {
  const freezes = useListing<ListedFreeze>('/v1/freezes');
  const [asking, setAsking] = useState<ListedFreeze | 'freeze'>();
  const [done, setDone] = useState<JSX.Element>();
  const ask = (about?: ListedFreeze | 'freeze') => () => {
    setDone(undefined);
    setAsking(about);
  };
  const close = (): void => {
    setAsking(undefined);
  };
  const finish = (result: JSX.Element): void => {
    close();
    setDone(result);
    freezes.reload();
  };
  const lift: Column<ListedFreeze> = {
    header: 'Action',
    hideHeader: true,
    align: 'end',
    cell: (freeze) => <Button onClick={ask(freeze)}>Lift</Button>,
  };

  return (
    <Page
      title="Frozen agents"
      description="A frozen agent has every proposal denied until a person lifts the freeze."
      actions={
        <Button icon="snowflake" onClick={ask('freeze')}>
          Freeze agents
        </Button>
      }
    >
      {done && <Result>{done}</Result>}
      <Panel flush>
        <Loaded resource={freezes}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon="snowflake" title="No agent is frozen">
                A limit can freeze an agent that runs away, and you can freeze one yourself.
              </EmptyState>
            ) : (
              <Table label="Freezes" columns={[...columns, lift]} rows={items} rowKey={({ id }) => id} />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={freezes.data?.next_cursor} />
      {asking === 'freeze' && (
        <FreezeDialog
          onFrozen={(freezing) => {
            finish(<FreezeResult freezing={freezing} />);
          }}
          onClose={close}
        />
      )}
      {typeof asking === 'object' && (
        <LiftDialog freeze={asking} all={freezes.data?.items ?? []} onLifted={finish} onClose={close} />
      )}
    </Page>
  );
}

function LiftDialog(props: {
  freeze: ListedFreeze;
  all: readonly ListedFreeze[];
  onLifted: (result: JSX.Element) => void;
  onClose: () => void;
}): JSX.Element {
  const { freeze, all, onLifted, onClose } = props;
  const others = all.filter((other) => other.id !== freeze.id && overlaps(other, freeze));
  const aftermath = (
    <div class="stack stack-tight">
      <p>
        <TargetName target={freeze} />
      </p>
      {freeze.rule && (
        <p>
          Lifting does not empty the window of <code>{freeze.rule}</code>. While that is full, the next
          proposal that it counts is denied, and freezes the agent again.
        </p>
      )}
      {others.map((other) => (
        <p key={other.id}>
          Another freeze still stops <TargetName target={other} />.
        </p>
      ))}
    </div>
  );
  const lift = useAction(async () => {
    requireAllowed(await api.delete<Decision>(path`/v1/freezes/${freeze.id}`));
    onLifted(
      <Notice tone={freeze.rule || others.length > 0 ? 'warning' : 'success'} title="Freeze lifted">
        {aftermath}
      </Notice>,
    );
  });
  return (
    <Dialog title="Lift this freeze?" confirmLabel="Lift" action={lift} onClose={onClose}>
      {aftermath}
      <p class="muted">Queued calls that only this freeze holds are then sent.</p>
    </Dialog>
  );
}

function overlaps(one: FreezeTarget, other: FreezeTarget): boolean {
  return (['actor', 'agent'] as const).every(
    (key) => one[key] === null || other[key] === null || one[key] === other[key],
  );
}
