import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type {
  Activity,
  ActivitySpan,
  ActivityTotals,
  UndoResult,
  UndoTarget,
} from '../../client/activity.js';
import { FreezeDialog, FreezeResult, type Freezing } from '../agents/freeze-dialog.js';
import { api, type Listing } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { faultOf, queryOf, useFilters } from '../denials/filters.js';
import { holds, useMe } from '../session/me.js';
import { Button } from '../ui/button.js';
import { Notice, Result } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { ActivityTable, Totals } from './activity-panels.js';
import { SpanForm } from './span-form.js';
import { UndoDialog, UndoSummary } from './undo-dialog.js';
import './activity.css';

const pageItems = 50;

export function ActivityPage(): JSX.Element {
  const me = useMe();
  const [{ actor, agent, range, from, to }, setFilters] = useFilters();
  const filters = { actor, agent, range, from, to };
  const fault = faultOf(filters);
  const [asking, setAsking] = useState<'freeze' | UndoTarget>();
  const [done, setDone] = useState<UndoResult | Freezing>();
  const [round, setRound] = useState(0);
  const ask = (about: typeof asking): void => {
    setDone(undefined);
    setAsking(about);
  };
  // An undo that failed half way has changed things too.
  const finish = (result?: typeof done): void => {
    setAsking(undefined);
    // A dialog also reports that it has closed after it has given its result.
    if (result) setDone(result);
    setRound((count) => count + 1);
  };
  const span = (): ActivitySpan => {
    const query = queryOf({ range, ...(from && { from }), ...(to && { to }) });
    return { actor, agent, from: query.from, to: query.to };
  };
  const named = { actor: actor ?? null, agent: agent ?? null };
  const isNamed = (actor ?? agent) !== undefined && !fault;
  const mayUndo = holds(me, 'agents.undo');

  return (
    <Page
      title="Activity"
      description="All that an agent or a user did. Name one to freeze it, or to undo its work."
      actions={
        <>
          {holds(me, 'agents.freeze') && (
            <Button
              icon="snowflake"
              disabled={!isNamed}
              onClick={() => {
                ask('freeze');
              }}
            >
              Freeze
            </Button>
          )}
          {mayUndo && (
            <Button
              icon="undo"
              disabled={!isNamed}
              onClick={() => {
                ask(span());
              }}
            >
              Preview undo
            </Button>
          )}
        </>
      }
    >
      <SpanForm
        key={JSON.stringify(filters)}
        filters={filters}
        onChange={(changes) => {
          setDone(undefined);
          setFilters(changes);
        }}
      />
      {done && (
        <Result>{'counts' in done ? <UndoSummary result={done} /> : <FreezeResult freezing={done} />}</Result>
      )}
      {fault ? (
        <Notice tone="warning">{fault}</Notice>
      ) : (
        <Decisions
          span={span}
          inputs={[...Object.values(filters), round]}
          onUndo={mayUndo ? ask : undefined}
        />
      )}
      {asking === 'freeze' && (
        <FreezeDialog
          initial={named}
          onFrozen={finish}
          onClose={() => {
            setAsking(undefined);
          }}
        />
      )}
      {typeof asking === 'object' && (
        <UndoDialog
          target={asking}
          onUndone={finish}
          onClose={() => {
            finish();
          }}
        />
      )}
    </Page>
  );
}

interface DecisionsProps {
  readonly span: () => ActivitySpan;
  readonly inputs: readonly unknown[];
  readonly onUndo: ((target: UndoTarget) => void) | undefined;
}

function Decisions({ span, inputs, onUndo }: DecisionsProps): JSX.Element {
  const cursor = useQuery()[0].get('cursor');
  // Adding up reads the whole span, so it waits for one that somebody chose.
  const isChosen = Object.values(span()).some(Boolean);
  const totals = useResource(
    async (signal) =>
      isChosen ? api.get<ActivityTotals>('/v1/activity/totals', { query: { ...span() }, signal }) : null,
    inputs,
  );
  const list = useResource(
    (signal) =>
      api.get<Listing<Activity>>('/v1/activity', { query: { ...span(), cursor, limit: pageItems }, signal }),
    [...inputs, cursor],
  );
  const reload = (): void => {
    totals.reload();
    list.reload();
  };
  return (
    <>
      {isChosen && (
        <Panel title="Totals">
          <Loaded resource={totals}>{(data) => data && <Totals totals={data} />}</Loaded>
        </Panel>
      )}
      <Panel title="Decisions" actions={<Button onClick={reload}>Refresh</Button>} flush>
        <Loaded resource={list}>
          {({ items, next_cursor: next }) =>
            items.length === 0 ? (
              <EmptyState icon="search" title={next ? 'No decision on this page' : 'No decision matches'}>
                Names must be exact. The fields suggest those that were seen.
              </EmptyState>
            ) : (
              <ActivityTable items={items} onUndo={onUndo} />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={list.data?.next_cursor} />
    </>
  );
}
