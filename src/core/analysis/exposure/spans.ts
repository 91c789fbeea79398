import { isBounded, isZero, least, most, plus, times, unbounded, zero, type Bound } from '../reach/bound.js';
import { describeWindow, figureOf } from './describe.js';
import type { Allowance, Measure } from './measure.js';

/** Bounds on one quantity, all of which hold at once. What is left out is unbounded. */
export interface Spans {
  readonly call?: Bound;
  readonly windows?: readonly Allowance[];
  /** By reference input. */
  readonly anchors?: ReadonlyMap<string, Bound>;
  readonly total?: Bound;
}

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
  return {
    call: join(all.map(({ call }) => call ?? unbounded)),
    windows: [...lengths]
      .sort((a, b) => a - b)
      .map((windowMs) => ({ windowMs, bound: join(all.map((spans) => within(spans, windowMs))) }))
      .filter(({ bound }) => isBounded(bound)),
    anchors: new Map([...names].map((name) => [name, against(name)])),
    total: join(all.map(totalOf)),
  };
}

function within(spans: Spans, lengthMs: number): Bound {
  if (isZero(totalOf(spans))) return zero;
  return least(
    (spans.windows ?? []).filter(({ windowMs }) => windowMs >= lengthMs).map(({ bound }) => bound),
  );
}

function totalOf({ call = unbounded, total = unbounded }: Spans): Bound {
  return isZero(call) ? zero : total;
}

function isOne(bound: Bound): boolean {
  return bound.kind === 'number' && bound.value === '1';
}
