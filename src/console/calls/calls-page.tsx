import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useListing } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Notice, Result } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Tabs } from '../ui/tabs.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { CallAnswer, useCall } from './call-answer.js';
import {
  type ListedCall,
  Arguments,
  SettleDialog,
  CancelDialog,
  Draws,
  GiveBackDialog,
} from './call-dialogs.js';

const views = [
  {
    key: 'unknown',
    label: 'Unknown',
    action: 'Settle',
    Dialog: SettleDialog,
    emptyTitle: 'No call is in doubt',
    empty: 'A call whose answer was lost, and that is not safe to repeat, waits here for a person.',
  },
  {
    key: 'queued',
    label: 'Queued',
    action: 'Cancel',
    Dialog: CancelDialog,
    emptyTitle: 'No call is queued',
    empty: 'A call is here while it waits to be sent or tried again, or while a freeze holds it.',
  },
  {
    key: 'failed',
    label: 'Failed, still drawn',
    action: 'Give back',
    Dialog: GiveBackDialog,
    emptyTitle: 'There is nothing to give back',
    empty: 'If a call fails and the rest of its proposal stands, what it drew waits here for a person.',
  },
] as const;

const columns: Column<ListedCall>[] = [
  {
    header: 'Call',
    cell: ({ id, operation }) => (
      <>
        <strong>{operation}</strong>
        <div class="mono small muted">{id}</div>
      </>
    ),
  },
  {
    header: 'Details',
    // A failed call's arguments are erased.
    cell: (call) => (call.state === 'failed' ? <Draws call={call} /> : <Arguments call={call} />),
  },
  {
    header: 'Status',
    cell: ({ state, held, cause, attempts }) => (
      <>
        <Badge tone="warning">
          {held ? 'held by a freeze' : (cause ?? (state === 'unknown' ? 'no answer' : state))}
        </Badge>
        <div class="small muted">{attempts === 1 ? '1 attempt' : `${attempts} attempts`}</div>
      </>
    ),
  },
  {
    header: 'Allowed',
    cell: ({ at, actor, proposal }) => (
      <>
        <Time at={at} seconds />
        {actor && (
          <div>
            <VisibleText text={actor} />
          </div>
        )}
        <div class="muted">
          <DecisionLink id={proposal} />
        </div>
      </>
    ),
  },
];

export function CallsPage(): JSX.Element {
  const [query, changeQuery] = useQuery();
  const view = views.find(({ key }) => key === query.get('state')) ?? views[0];
  return (
    <Page title="Calls" description="Calls that may need a person.">
      <Tabs
        label="Calls by state"
        tabs={views}
        selected={view.key}
        onSelect={(state) => {
          changeQuery({ state, cursor: undefined });
        }}
      >
        <CallList key={view.key} view={view} />
      </Tabs>
    </Page>
  );
}

function CallList({ view }: { view: (typeof views)[number] }): JSX.Element {
  const calls = useListing<ListedCall>('/v1/calls', { state: view.key });
  const [chosen, setChosen] = useState<ListedCall>();
  const [done, setDone] = useState<{ id: string; title: string }>();
  const close = (): void => {
    setChosen(undefined);
  };
  const action: Column<ListedCall> = {
    header: 'Action',
    hideHeader: true,
    align: 'end',
    cell: (call) => (
      <Button
        onClick={() => {
          setDone(undefined);
          setChosen(call);
        }}
      >
        {view.action}
      </Button>
    ),
  };
  return (
    <div class="stack">
      {done && (
        <Result>
          <Done {...done} />
        </Result>
      )}
      <Panel flush>
        <Loaded resource={calls}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon="send" title={view.emptyTitle}>
                {view.empty}
              </EmptyState>
            ) : (
              <Table
                label={`${view.label} calls`}
                columns={[...columns, action]}
                rows={items}
                rowKey={({ id }) => id}
              />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={calls.data?.next_cursor} />
      {chosen && (
        <view.Dialog
          call={chosen}
          onClose={() => {
            close();
            calls.reload();
          }}
          onDone={(title) => {
            close();
            setDone({ id: chosen.id, title });
            calls.reload();
          }}
        />
      )}
    </div>
  );
}

/** What this person did, and what has become of the call since. */
function Done({ id, title }: { id: string; title: string }): JSX.Element {
  const call = useCall(id);
  const state = call.data?.state;
  return (
    <Notice tone={state === 'succeeded' ? 'success' : state === 'unknown' ? 'warning' : 'info'} title={title}>
      <Loaded resource={call}>{(data) => <CallAnswer call={data} />}</Loaded>
    </Notice>
  );
}
