import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useListing } from '../api/use-listing.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { Result } from '../ui/result.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { ValueView } from '../ui/value-view.js';
import { SettleDialog, type UnknownCall } from './settle-dialog.js';

const columns: Column<UnknownCall>[] = [
  {
    header: 'Call',
    cell: ({ id, operation }) => (
      <>
        <strong>{operation}</strong>
        <div class="mono small muted">{id}</div>
      </>
    ),
  },
  { header: 'Arguments', cell: (call) => <ValueView value={call.arguments} /> },
  {
    header: 'Ended with',
    cell: ({ cause, attempts }) => (
      <>
        <Badge tone="warning">{cause ?? 'no answer'}</Badge>
        <div class="small muted">{attempts === 1 ? '1 attempt' : `${attempts} attempts`}</div>
      </>
    ),
  },
  {
    header: 'Allowed',
    cell: ({ at, proposal }) => (
      <>
        <Time at={at} seconds />
        <div class="muted">
          <DecisionLink id={proposal} />
        </div>
      </>
    ),
  },
];

export function CallsPage(): JSX.Element {
  const calls = useListing<UnknownCall>('/v1/calls');
  const [settling, setSettling] = useState<UnknownCall>();
  const [done, setDone] = useState<string>();
  const close = (): void => {
    setSettling(undefined);
  };
  const settle: Column<UnknownCall> = {
    header: 'Action',
    hideHeader: true,
    align: 'end',
    cell: (call) => (
      <Button
        onClick={() => {
          setDone(undefined);
          setSettling(call);
        }}
      >
        Settle
      </Button>
    ),
  };
  return (
    <Page
      title="Unknown calls"
      description="Calls that may or may not have happened. Any text in their arguments may be an agent's."
    >
      {done && (
        <Result>
          <Notice tone="success">{done}</Notice>
        </Result>
      )}
      <Panel flush>
        <Loaded resource={calls}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon="send" title="No call is in doubt">
                A call whose answer was lost, and that is not safe to repeat, waits here for a person.
              </EmptyState>
            ) : (
              <Table
                label="Unknown calls"
                columns={[...columns, settle]}
                rows={items}
                rowKey={({ id }) => id}
              />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={calls.data?.next_cursor} />
      {settling && (
        <SettleDialog
          call={settling}
          onClose={close}
          onSettled={(message) => {
            close();
            setDone(message);
            calls.reload();
          }}
        />
      )}
    </Page>
  );
}
