import type { JSX } from 'preact';
import { Badge } from '../ui/badge.js';
import { Table, type Column } from '../ui/table.js';
import type { Figure } from '../../core/analysis/exposure/describe.js';
import { reachOf, type Quantity } from './quantities.js';
import { Worded } from './worded.js';

const columns: Column<Quantity>[] = [
  {
    header: 'What',
    width: '18%',
    cell: ({ name, note }) => (
      <>
        <strong class="contract-words">{name}</strong>
        {note && <div class="small muted">{note}</div>}
      </>
    ),
  },
  { header: 'Per proposal', width: '20%', cell: (row) => <Most figure={row.measure.per_call} of={row} /> },
  {
    header: 'Per record',
    width: '17%',
    cell: (row) => (
      <Spans of={row} spans={row.measure.per_anchor.map((figure) => [`Each ${figure.anchor}`, figure])} />
    ),
  },
  {
    header: 'Per window',
    width: '25%',
    cell: (row) => (
      <Spans of={row} spans={row.measure.per_window.map((figure) => [`Any ${figure.window}`, figure])} />
    ),
  },
  { header: 'In total', cell: (row) => <Most figure={row.measure.in_total} of={row} /> },
];

export function FiguresTable({
  action,
  quantities,
}: {
  action: string;
  quantities: readonly Quantity[];
}): JSX.Element {
  return (
    <Table label={`The most through ${action}`} columns={columns} rows={quantities} rowKey={(_, at) => at} />
  );
}

function Spans({ spans, of }: { spans: readonly (readonly [string, Figure])[]; of: Quantity }): JSX.Element {
  const bounded = spans.filter(([, { bound }]) => bound.kind !== 'unbounded');
  if (bounded.length === 0) return <span class="muted">No bound</span>;
  return (
    <div class="stack stack-tight">
      {bounded.map(([span, figure]) => (
        <p key={span}>
          <span class="muted">{span}:</span> <Most figure={figure} of={of} />
        </p>
      ))}
    </div>
  );
}

function Most({
  figure: { bound, text },
  of: { currency, measure },
}: {
  figure: Figure;
  of: Quantity;
}): JSX.Element {
  if (bound.kind === 'unbounded') {
    return (
      <Badge tone={reachOf(measure) === 'per_window' ? 'warning' : 'danger'} icon="alert">
        Unbounded
      </Badge>
    );
  }
  if (bound.kind !== 'number') return <Worded text={currency ? `${text}, in ${currency}` : text} />;
  const grouped = text.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en'));
  return <strong class="figure">{currency ? `${grouped} ${currency}` : grouped}</strong>;
}
