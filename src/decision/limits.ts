import { Decimal } from '../expression/decimal.js';
import type { Context } from '../expression/expression.js';
import { own, type Value } from '../expression/value.js';
import { withId } from './candidate.js';
import type { Write } from './decision.js';
import type { Draft } from './draft.js';
import { enforce } from './enforce.js';
import { tapsOn, windowOf, type Tap, type Window } from './meter.js';
import { withoutOrigins } from './origins.js';
import { increaseOf } from './totals.js';

const one = new Decimal(1);

/** Something that limits may count. */
interface Usage {
  readonly subject: string;
  /** What it adds to a source, if anything, and the value that a finding is about. */
  amountFor(tap: Tap): { readonly amount: Decimal; readonly value?: Value } | undefined;
  context(): Context;
}

/** Counts the draft's input and writes, and then checks each window that they added to. */
export function applyLimits(draft: Draft): void {
  const touched = new Map<string, { window: Window; field: string | null; value: Value | undefined }>();
  for (const usage of [...(draft.input ? [draft.input] : []), ...draft.writes].map((write) =>
    usageOf(draft, write),
  )) {
    // An hourly and a daily limit on one thing share a meter, which counts it once.
    const counted = new Set<string>();
    for (const tap of tapsOn(draft.contract, draft.actor, usage.subject)) {
      const { limit, source } = tap;
      const used = usage.amountFor(tap);
      if (!used) continue;
      const window = tap.window ?? windowOf(limit, source, usage.context());
      const meter = window?.meters[limit.sources.indexOf(source)];
      if (!window || meter === undefined) {
        enforce(draft, limit, { stage: 'limit', owner: '', field: null, failed: true });
        continue;
      }
      if (!counted.has(meter))
        draft.updates.set('meters', meter, used.amount.plus(draft.load('meters', meter)).toFixed());
      counted.add(meter);
      const field = limit.measure === 'sum' ? source.member : null;
      touched.set(`${limit.name}/${window.meters[0] ?? ''}`, { window, field, value: used.value });
    }
  }
  for (const { window, field, value } of touched.values()) {
    if (usedIn(draft, window).gt(window.limit.max))
      enforce(draft, window.limit, { stage: 'limit', owner: '', field, value });
  }
}

function usageOf(draft: Draft, write: Write): Usage {
  const [operation, whole] = write === draft.input ? ['', 'input'] : [write.operation, 'record'];
  return {
    subject: write.entity,
    amountFor: ({ limit, source: { member } }) => {
      if (limit.measure === 'count') return member === operation ? { amount: one } : undefined;
      const amount = increaseOf(write, member);
      return amount && { amount, value: own(write.data, member) };
    },
    context: () =>
      draft.context((name) =>
        name !== whole ? own(write.data, name) : operation ? withId(write) : withoutOrigins(write.data),
      ),
  };
}

/** A meter only rises, so a window is two readings, however much it holds. */
function usedIn(draft: Draft, { meters, pastMeters }: Window): Decimal {
  let used = new Decimal(0);
  for (const meter of meters) used = used.plus(draft.load('meters', meter));
  for (const meter of pastMeters) used = used.minus(draft.load('pastMeters', meter));
  return used;
}

export function foreseeLimits(draft: Draft, subject: string, operation: string): void {
  for (const { limit, source, window } of tapsOn(draft.contract, draft.actor, subject)) {
    if (!window || (limit.measure === 'count' && source.member !== operation)) continue;
    for (const meter of window.meters) draft.load('meters', meter);
    for (const meter of window.pastMeters) draft.load('pastMeters', meter);
  }
}
