import type { JSX } from 'preact';
import type { Figure } from '../../core/analysis/exposure/describe.js';
import type {
  Moved,
  RankedWarning,
  Severity,
  Summary,
  Unbounded,
} from '../../core/analysis/exposure/exposure-report.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { Table, type Column } from '../ui/table.js';
import { Most } from './figures-table.js';
import { Worded } from './worded.js';

const tones: Record<Severity, Tone> = { high: 'danger', medium: 'warning', low: 'neutral' };

const actionsColumn: Column<{ actions: readonly string[] }> = {
  header: 'Through',
  width: '30%',
  cell: ({ actions }) => <code class="contract-words">{actions.join(', ')}</code>,
};

const moveColumns: Column<Moved>[] = [
  { header: 'What', cell: ({ unit }) => <strong class="contract-words">{unit}</strong> },
  {
    header: 'In a day',
    cell: (row) => (
      <>
        {most(row.per_day, row)}
        {row.rest_per_day && (
          <div class="small">Apart from what is listed below: {most(row.rest_per_day, row)}</div>
        )}
      </>
    ),
  },
  { header: 'In all', cell: (row) => most(row.in_total, row) },
  {
    ...actionsColumn,
    cell: ({ amounts }) => (
      <code class="contract-words">{[...new Set(amounts.map(({ action }) => action))].join(', ')}</code>
    ),
  },
];

const unboundedColumns: Column<Unbounded>[] = [
  { header: 'What', cell: ({ message }) => <Worded text={message} /> },
  actionsColumn,
];

const warningColumns: Column<RankedWarning>[] = [
  { header: 'Severity', cell: ({ severity }) => <Badge tone={tones[severity]}>{severity}</Badge> },
  { header: 'Why', cell: ({ message }) => <Worded text={message} /> },
  actionsColumn,
];

/** Warnings of low severity are left to each action's own panel. */
export function ExposureSummary({
  summary: { moves, unbounded, warnings },
}: {
  summary: Summary;
}): JSX.Element {
  const serious = warnings.filter(({ severity }) => severity !== 'low');
  return (
    <>
      <Panel title="The most that it can move" flush={moves.length > 0}>
        {moves.length > 0 ? (
          <Table
            label="The most that it can move"
            columns={moveColumns}
            rows={moves}
            rowKey={({ unit }) => unit}
          />
        ) : (
          <p>It can move no money, and no other number.</p>
        )}
      </Panel>
      {unbounded.length > 0 && (
        <Panel title="What is unbounded" flush>
          <Table
            label="What is unbounded"
            columns={unboundedColumns}
            rows={unbounded}
            rowKey={(_, at) => at}
          />
        </Panel>
      )}
      {serious.length > 0 && (
        <Panel title="Warnings, the most serious first" flush>
          <Table label="Warnings" columns={warningColumns} rows={serious} rowKey={(_, at) => at} />
        </Panel>
      )}
    </>
  );
}

function most(figure: Figure, { currency, per_day }: Moved): JSX.Element {
  return (
    <Most figure={figure} currency={currency ?? undefined} isPaced={per_day.bound.kind !== 'unbounded'} />
  );
}
