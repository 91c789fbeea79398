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
  { header: 'Per proposal', width: '20%', cell: (row) => most(row.measure.per_call, row) },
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
    cell: (row) => <Spans of={row} spans={windowsOf(row.measure)} />,
  },
  { header: 'In total', cell: (row) => most(row.measure.in_total, row) },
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

function windowsOf({ per_window, per_day }: Quantity['measure']): (readonly [string, Figure])[] {
  const own = per_window.map((figure) => [`Any ${figure.window}`, figure] as const);
  return own.length === 0 || per_window.some(({ window }) => window === '24h')
    ? own
    : [...own, ['Any 24h', per_day]];
}

function Spans({ spans, of }: { spans: readonly (readonly [string, Figure])[]; of: Quantity }): JSX.Element {
  const bounded = spans.filter(([, { bound }]) => bound.kind !== 'unbounded');
  if (bounded.length === 0) return <span class="muted">No bound</span>;
  return (
    <div class="stack stack-tight">
      {bounded.map(([span, figure]) => (
        <p key={span}>
          <span class="muted">{span}:</span> {most(figure, of)}
        </p>
      ))}
    </div>
  );
}

function most(figure: Figure, { currency, measure }: Quantity): JSX.Element {
  return <Most figure={figure} currency={currency} isPaced={reachOf(measure) === 'per_window'} />;
}

/** `isPaced`: a limit spreads it over time, which makes an unbounded figure less alarming. */
export function Most({
  figure: { bound, text },
  currency,
  isPaced,
}: {
  figure: Figure;
  currency: string | undefined;
  isPaced: boolean;
}): JSX.Element {
  if (bound.kind === 'unbounded') {
    return (
      <Badge tone={isPaced ? 'warning' : 'danger'} icon="alert">
        Unbounded
      </Badge>
    );
  }
  if (bound.kind !== 'number') return <Worded text={currency ? `${text}, in ${currency}` : text} />;
  const grouped = text.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en'));
  return <strong class="figure">{currency ? `${grouped} ${currency}` : grouped}</strong>;
}
