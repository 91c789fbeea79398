import { Decimal } from '../../values/decimal.js';

/** The one whose id is the user's name, the user's own records, all that the agent may read, or every one. */
export type Extent = 'own' | 'user' | 'readable' | 'all';

/** An upper bound. No part of one is below zero: a negative stored value or claim counts as zero. */
export type Bound =
  | { readonly kind: 'unbounded' }
  | { readonly kind: 'number'; readonly value: string }
  | { readonly kind: 'claim'; readonly name: string }
  | {
      readonly kind: 'greatest' | 'sum';
      readonly entity: string;
      readonly field: string;
      readonly over: Extent;
    }
  /** The greatest that the other side gives as this output of a fact. */
  | { readonly kind: 'answer'; readonly operation: string; readonly field: string }
  /** A field of the one anchor that a figure is about. */
  | { readonly kind: 'anchor'; readonly reference: string; readonly field: string }
  | { readonly kind: 'min' | 'max' | 'plus' | 'times'; readonly parts: readonly Bound[] };

export const unbounded: Bound = { kind: 'unbounded' };
export const zero = constant('0');

export function constant(value: string | Decimal | undefined): Bound {
  return value === undefined ? unbounded : { kind: 'number', value: Decimal.max(value, 0).toFixed() };
}

export function isBounded(bound: Bound): boolean {
  return bound.kind !== 'unbounded';
}

export function isZero(bound: Bound): boolean {
  return bound.kind === 'number' && bound.value === '0';
}

export function least(bounds: readonly Bound[]): Bound {
  return extreme('min', bounds, isAtMost) ?? unbounded;
}

export function most(bounds: readonly Bound[]): Bound {
  return extreme('max', bounds, (a, b) => isAtMost(b, a)) ?? zero;
}

export function plus(a: Bound, b: Bound): Bound {
  if (isZero(a) || isZero(b)) return isZero(a) ? b : a;
  return arithmetic('plus', a, b);
}

export function times(a: Bound, b: Bound): Bound {
  return isZero(a) || isZero(b) ? zero : arithmetic('times', a, b);
}

/** True only if `a` is no more than `b` in every state. */
export function isAtMost(a: Bound, b: Bound): boolean {
  if (isZero(a) || !isBounded(b)) return true;
  if (a.kind === 'max') return a.parts.every((part) => isAtMost(part, b));
  if (b.kind === 'min') return b.parts.every((part) => isAtMost(a, part));
  if (a.kind === 'min' && a.parts.some((part) => isAtMost(part, b))) return true;
  if ((b.kind === 'max' || b.kind === 'plus') && b.parts.some((part) => isAtMost(a, part))) return true;
  if (a.kind === 'number' && b.kind === 'number') return new Decimal(a.value).lte(b.value);
  if (a.kind === 'times' && isFractionOf(a.parts, b)) return true;
  if (b.kind === 'times' && isMultipleOf(b.parts, a)) return true;
  if (a.kind !== b.kind) return false;
  if ('over' in a && 'over' in b) {
    const isWithin = b.over === 'all' || (a.over !== 'all' && (a.over === 'own') === (b.over === 'own'));
    return a.entity === b.entity && a.field === b.field && isWithin;
  }
  if (!('parts' in a && 'parts' in b)) return JSON.stringify(a) === JSON.stringify(b);
  return a.parts.every((part, at) => isAtMost(part, b.parts[at] ?? zero));
}

function isFractionOf([factor, rest]: readonly Bound[], whole: Bound): boolean {
  return !!factor && !!rest && isAtMost(factor, constant('1')) && isAtMost(rest, whole);
}

function isMultipleOf([factor, rest]: readonly Bound[], part: Bound): boolean {
  return factor?.kind === 'number' && new Decimal(factor.value).gte(1) && !!rest && isAtMost(part, rest);
}

function extreme(
  kind: 'min' | 'max',
  bounds: readonly Bound[],
  beats: (a: Bound, b: Bound) => boolean,
): Bound | undefined {
  const unbeaten = (all: readonly Bound[]): Bound[] =>
    all.reduce<Bound[]>(
      (kept, bound) =>
        kept.some((each) => beats(each, bound))
          ? kept
          : [...kept.filter((each) => !beats(bound, each)), bound],
      [],
    );
  // A whole can beat what none of its parts does.
  const parts = unbeaten(unbeaten(bounds).flatMap((each) => (each.kind === kind ? each.parts : [each])));
  return parts.length > 1 ? { kind, parts } : parts[0];
}

function arithmetic(kind: 'plus' | 'times', a: Bound, b: Bound): Bound {
  if (!isBounded(a) || !isBounded(b)) return unbounded;
  if (a.kind === 'number' && b.kind === 'number') return constant(new Decimal(a.value)[kind](b.value));
  return { kind, parts: b.kind === 'number' ? [b, a] : [a, b] };
}
