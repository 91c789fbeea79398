import {
  isAtMost,
  isBounded,
  isZero,
  least,
  most,
  plus,
  times,
  unbounded,
  zero,
  type Bound,
} from '../reach/bound.js';
import { describeWindow, figureOf } from './describe.js';
import type { Allowance, Measure } from './measure.js';

/** Bounds on one quantity, all of which hold at once. What is left out is unbounded. */
export interface Spans {
  readonly call?: Bound;
  readonly windows?: readonly Allowance[];
  /** By reference input. */
  readonly anchors?: ReadonlyMap<string, Bound>;
  /** In any 24 hours, by limits. */
  readonly day?: Bound;
  readonly total?: Bound;
  /** By window of a limit, for any 24 hours. */
  readonly dayShares?: Shares;
  /** By anchor that is drawn down, for all time. */
  readonly totalShares?: Shares;
  /** The `sum` limits and anchors that add it to other amounts. */
  readonly measuredBy?: readonly string[];
}

/**
 * For each allowance that several actions may share, the most if this action had all of it. An action
 * that uses a third of the allowance moves at most a third of that.
 */
export type Shares = ReadonlyMap<string, Bound>;

export function tightest(all: readonly Spans[]): Spans {
  return combined(all, least);
}

export function widest(all: readonly Spans[]): Spans {
  return combined(all, most);
}

export function added(all: readonly Spans[]): Spans {
  return combined(all, (bounds) => bounds.reduce(plus, zero));
}

export function scaled(spans: Spans, factor: Bound): Spans {
  return combined([spans], ([bound = unbounded]) =>
    isOne(factor) ? bound : isOne(bound) ? factor : times(bound, factor),
  );
}

export function measureOf(spans: Spans, anchors: readonly string[]): Measure {
  const total = totalOf(spans);
  return {
    per_call: figureOf(spans.call ?? unbounded),
    per_anchor: anchors.map((anchor) => ({ anchor, ...figureOf(spans.anchors?.get(anchor) ?? total) })),
    per_window: (spans.windows ?? []).map(({ windowMs, bound }) => ({
      window: describeWindow(windowMs),
      window_ms: windowMs,
      ...figureOf(bound),
    })),
    per_day: figureOf(dayOf(spans)),
    in_total: figureOf(total),
  };
}

function combined(all: readonly Spans[], join: (bounds: Bound[]) => Bound): Spans {
  const lengths = new Set(all.flatMap(({ windows = [] }) => windows.map(({ windowMs }) => windowMs)));
  const names = new Set(all.flatMap(({ anchors }) => [...(anchors?.keys() ?? [])]));
  // A figure for all time stands in for a missing one, but is not repeated beside it.
  const against = (name: string): Bound => {
    const own = all.map(({ anchors }) => anchors?.get(name) ?? unbounded);
    const bound = join(own);
    return isBounded(bound) ? bound : join(all.map((spans) => spans.anchors?.get(name) ?? totalOf(spans)));
  };
  const days = all.map(({ day = unbounded }) => day);
  const shares = (kind: 'dayShares' | 'totalShares'): Shares => {
    const keys = new Set(all.flatMap((spans) => [...(spans[kind]?.keys() ?? [])]));
    const share = (key: string) => (spans: Spans) =>
      isZero(totalOf(spans)) ? zero : (spans[kind]?.get(key) ?? unbounded);
    return new Map([...keys].map((key) => [key, join(all.map(share(key)))]));
  };
  return {
    call: join(all.map(({ call }) => call ?? unbounded)),
    windows: [...lengths]
      .sort((a, b) => a - b)
      .map((windowMs) => ({ windowMs, bound: join(all.map((spans) => within(spans, windowMs))) }))
      .filter(({ bound }) => isBounded(bound)),
    anchors: new Map([...names].map((name) => [name, against(name)])),
    day: isBounded(join(days)) || !days.some(isBounded) ? join(days) : join(all.map(dayOf)),
    total: join(all.map(totalOf)),
    dayShares: shares('dayShares'),
    totalShares: shares('totalShares'),
    measuredBy: [...new Set(all.flatMap(({ measuredBy = [] }) => measuredBy))],
  };
}

function within(spans: Spans, lengthMs: number): Bound {
  if (isZero(totalOf(spans))) return zero;
  return least(
    (spans.windows ?? []).filter(({ windowMs }) => windowMs >= lengthMs).map(({ bound }) => bound),
  );
}

export function dayOf(spans: Spans): Bound {
  const total = totalOf(spans);
  return spans.day && isBounded(spans.day) && !isAtMost(total, spans.day) ? spans.day : total;
}

export function totalOf({ call = unbounded, total = unbounded }: Spans): Bound {
  return isZero(call) ? zero : total;
}

function isOne(bound: Bound): boolean {
  return bound.kind === 'number' && bound.value === '1';
}
