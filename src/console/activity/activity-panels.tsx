import type { JSX } from 'preact';
import type { Activity, ActivityTotals, Proposer, UndoTarget } from '../../client/activity.js';
import { writeJson } from '../../client/exact-json.js';
import type { Origins } from '../../core/fence/fence.js';
import type { Values } from '../api/api.js';
import { Badge, OutcomeBadge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Notice } from '../ui/notice.js';
import { Facts } from '../ui/panel.js';
import { Table, type Column } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';

const pastTenses = { create: 'Created', update: 'Updated', delete: 'Deleted' };
const missingReasons = {
  not_readable: 'You may not read this record.',
  not_kept: 'It is erased, or no longer kept.',
};

export function Totals({ totals }: { totals: ActivityTotals }): JSX.Element {
  const { allowed, held, denied, created, updated, deleted, calls, money, uncounted } = totals;
  const amount = (header: string, name: 'added' | 'removed'): Column<(typeof money)[number]> => ({
    header,
    align: 'end',
    cell: (row) => <ValueView value={row[name]} currency={row.currency ?? undefined} />,
  });
  return (
    <div class="stack">
      <Facts
        facts={{
          Allowed: allowed,
          Held: held,
          Denied: denied,
          Created: created,
          Updated: updated,
          Deleted: deleted,
          Calls: calls,
        }}
      />
      {money.length > 0 && (
        <Table
          label="Money moved"
          columns={[
            { header: 'Money in', cell: ({ source }) => <code>{source}</code> },
            amount('Added', 'added'),
            amount('Removed', 'removed'),
          ]}
          rows={money}
          rowKey={(_, index) => index}
        />
      )}
      {uncounted > 0 && (
        <Notice tone="warning">
          Decisions whose money may be missing, since you may not read it or it is not kept: {uncounted}
        </Notice>
      )}
    </div>
  );
}

export function ProposerName({ proposer: { actor, user, agent } }: { proposer: Proposer }): JSX.Element {
  return (
    <span title={actor}>
      {agent !== null && (
        <>
          <VisibleText text={agent} /> <span class="muted">for</span>{' '}
        </>
      )}
      <VisibleText text={user ?? actor} />
    </span>
  );
}

const columns: Column<Activity>[] = [
  { header: 'Time', cell: ({ at }) => <Time at={at} seconds /> },
  {
    header: 'Who',
    cell: (item) => (
      <a
        href={`/console/activity?${new URLSearchParams({ actor: item.actor, agent: item.agent ?? '' }).toString()}`}
      >
        <ProposerName proposer={item} />
      </a>
    ),
  },
  {
    header: 'Outcome',
    cell: ({ outcome, dry_run: isDryRun, undone_by: undo }) => (
      <div class="row">
        <OutcomeBadge outcome={outcome} />
        {isDryRun && <Badge>Dry run</Badge>}
        {undo && <Badge tone="info">Undone</Badge>}
      </div>
    ),
  },
  { header: 'What', width: '50%', cell: (item) => <Details item={item} /> },
];

export function ActivityTable({
  items,
  onUndo,
}: {
  items: readonly Activity[];
  onUndo: ((target: UndoTarget) => void) | undefined;
}): JSX.Element {
  const undo: Column<Activity> = {
    header: 'Action',
    hideHeader: true,
    align: 'end',
    cell: ({ decision, records, kind, undoes, undone_by: undoneBy }) =>
      records.length > 0 &&
      !undoneBy &&
      (kind === 'agent' || undoes) && <Button onClick={() => onUndo?.({ decision })}>Undo</Button>,
  };
  return (
    <Table
      label="Decisions"
      columns={onUndo ? [...columns, undo] : columns}
      rows={items}
      rowKey={({ index }) => index}
    />
  );
}

function Details({ item }: { item: Activity }): JSX.Element {
  const { action, records, input, untrusted, withheld, unset, findings, calls, review, undoes } = item;
  const [first] = records;
  return (
    <details>
      <summary>
        <code>{action ?? 'unknown action'}</code> {first && <VisibleText text={first.id} />}
        {records.length > 1 && <span class="muted"> and {records.length - 1} more</span>}
      </summary>
      <div class="stack activity-details">
        {input && Object.keys(input).length > 0 && (
          <FieldList title="Input" data={input} origins={untrusted} />
        )}
        {unset && <p>Unset: {unset.join(', ')}</p>}
        {withheld && <p class="muted">Input not shown to you: {withheld.join(', ')}</p>}
        {findings.map(({ rule, message }, place) => (
          <p key={place}>
            <code>{rule}</code> <VisibleText text={message} />
          </p>
        ))}
        {records.map((record, place) => (
          <Written key={place} record={record} />
        ))}
        {calls.map(({ id, operation, state }) => (
          <p key={id}>
            Call <code>{operation}</code>: {state}
          </p>
        ))}
        <Facts
          facts={{
            Decision: <DecisionLink id={item.decision} />,
            Undoes: undoes && <DecisionLink id={undoes} />,
            'Reviewed by': review?.by && <VisibleText text={review.by} />,
          }}
        />
      </div>
    </details>
  );
}

function Written({ record }: { record: Activity['records'][number] }): JSX.Element {
  const { operation, entity, id, before, after, missing } = record;
  const names = before && after ? Object.keys({ ...before.data, ...after.data }) : [];
  const changed = names.filter(
    (name) => writeJson({ value: before?.data[name] }) !== writeJson({ value: after?.data[name] }),
  );
  return (
    <div class="stack-tight">
      <p>
        <strong>{pastTenses[operation]}</strong> <code>{entity}</code> <VisibleText text={id} />
      </p>
      {missing && <p class="muted">{missingReasons[missing]}</p>}
      <div class="activity-versions">
        {before && (
          <FieldList title="Before" data={before.data} origins={before.untrusted} changed={changed} />
        )}
        {after && <FieldList title="After" data={after.data} origins={after.untrusted} changed={changed} />}
      </div>
    </div>
  );
}

interface FieldListProps {
  readonly title: string;
  readonly data: object;
  readonly origins: Origins | undefined;
  readonly changed?: readonly string[];
}

function FieldList({ title, data, origins = {}, changed = [] }: FieldListProps): JSX.Element {
  const values = new Map(Object.entries(data as Values));
  return (
    <div>
      <p class="muted small">{title}</p>
      <dl class="value-map">
        {[...new Set([...values.keys(), ...changed])].map((name) => (
          <div key={name}>
            <dt>
              {name} {changed.includes(name) && <Badge tone="accent">Changed</Badge>}
            </dt>
            <dd>
              <ValueView
                value={values.get(name)}
                origin={Object.hasOwn(origins, name) ? origins[name] : undefined}
              />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
