import type { ActionExposure, Amount } from '../../core/analysis/exposure/exposure-report.js';
import type { Measure } from '../../core/analysis/exposure/measure.js';

/** Something that an action adds up: a sum of money or another number, or a count. */
export interface Quantity {
  readonly name: string;
  readonly note?: string;
  readonly currency?: string;
  readonly measure: Measure;
}

/** From the tightest to the loosest. */
const reaches = ['in_total', 'per_window', 'per_record', 'per_proposal', 'nowhere'] as const;
/** The longest span over which something is bounded. */
export type Reach = (typeof reaches)[number];

const amountNotes: Record<Amount['kind'], string> = {
  input: 'asked for',
  sent: 'sent to another system',
  increase: 'increases',
  decrease: 'decreases',
};

export function amountsOf({ amounts }: ActionExposure): Quantity[] {
  return amounts.map((each) => ({
    name: each.field,
    note: amountNotes[each.kind],
    currency: each.currency,
    measure: each,
  }));
}

export function countsOf({ calls, writes, effects, sends = [] }: ActionExposure): Quantity[] {
  return [
    ...(calls ? [{ name: 'Times allowed', measure: calls }] : []),
    ...(effects?.length === 0 ? [] : [{ name: 'Records written', measure: writes }]),
    ...sends.map(({ operation, times }) => ({ name: `Calls to ${operation}`, measure: times })),
  ];
}

export function reachOf({ in_total, per_window, per_anchor, per_call }: Measure): Reach {
  const spans = [[in_total], per_window, per_anchor, [per_call]];
  return (
    reaches[spans.findIndex((figures) => figures.some(({ bound }) => bound.kind !== 'unbounded'))] ??
    'nowhere'
  );
}

export function loosestReach(quantities: readonly Quantity[]): Reach | undefined {
  const found = quantities.map(({ measure }) => reachOf(measure));
  return reaches.findLast((reach) => found.includes(reach));
}
