import { daysIn } from '../../values/calendar.js';
import { dayMs } from '../../values/zone.js';
import type { Draw, Field, Limit } from '../../contract/contract.js';
import type { Reach } from '../reach/reach.js';
import {
  constant,
  isBounded,
  isZero,
  least,
  most,
  times,
  unbounded,
  zero,
  type Bound,
} from '../reach/bound.js';
import { Ceilings, extentOf, perCall } from './ceiling.js';
import { describeWindow, figureOf, type Figure } from './describe.js';
import { enforcedOn, hasFixedKey, windowOf } from './limits-on.js';
import type { WritePath } from '../reach/write-path.js';

/** The most of one thing that one agent token can do through one action. Named as in the JSON report. */
export interface Measure {
  readonly per_call: Figure;
  /** For each reference of the written record: over all time, against any one record that it names. */
  readonly per_anchor: readonly (Figure & { readonly anchor: string })[];
  /** Shortest first. Empty if no limit bounds it. */
  readonly per_window: readonly (Figure & { readonly window: string; readonly window_ms: number })[];
  /** In any 24 hours, whatever the lengths of the windows. */
  readonly per_day: Figure;
  readonly in_total: Figure;
}

/** The writes of one action, given its paths that need no person. */
export function measureWrites(reach: Reach, paths: readonly WritePath[]): Measure {
  const any = paths.length > 0;
  return {
    per_call: figureOf(any ? constant('1') : zero),
    per_anchor: referencesOf(paths).map(({ name }) => ({ anchor: name, ...figureOf(unbounded) })),
    per_window: perWindow(paths.map((path) => allowances(reach, path))),
    per_day: figureOf(most(paths.map((path) => mostIn(dayMs, allowances(reach, path))))),
    in_total: figureOf(any ? unbounded : zero),
  };
}

/** The increases of a number field, given the paths of one action that write it. */
export function measureAmount(reach: Reach, all: readonly WritePath[], field: Field): Measure {
  const calls = all.map((path) => ({ path, call: perCall(reach, path, field) }));
  const raising = calls.filter(({ call }) => !isZero(call));
  const paths = raising.map(({ path }) => path);
  const overDraws = (bound: (path: WritePath, draw: Draw) => Bound): Bound =>
    most(
      paths.map((path) =>
        least(path.entity.draws.filter((draw) => draw.field === field.name).map((draw) => bound(path, draw))),
      ),
    );
  const total = overDraws((path, draw) => drawnFromAll(reach, path, draw));
  const windows = raising.map(({ path, call }) => [
    ...allowances(reach, path, field),
    ...allowances(reach, path).map(({ windowMs, bound }) => ({ windowMs, bound: times(bound, call) })),
  ]);
  const day = most(windows.map((each) => mostIn(dayMs, each)));
  return {
    per_call: figureOf(most(calls.map(({ call }) => call))),
    per_anchor: referencesOf(paths).map(({ name }) => {
      const own = overDraws((_, draw) => (draw.reference === name ? drawnFromOne(reach, draw) : unbounded));
      return { anchor: name, ...figureOf(isBounded(own) ? own : total) };
    }),
    per_window: perWindow(windows),
    per_day: figureOf(isBounded(day) ? day : total),
    in_total: figureOf(total),
  };
}

export interface Allowance {
  readonly windowMs: number;
  readonly bound: Bound;
  /** The most at one time, where that is less. */
  readonly atOnce?: Bound;
}

/** The most in any stretch of this length. A shorter window fills again and again within it. */
export function mostIn(lengthMs: number, all: readonly Allowance[]): Bound {
  return least(
    all.map(({ windowMs, bound }) =>
      windowMs >= lengthMs ? bound : times(constant(String(Math.ceil(lengthMs / windowMs))), bound),
    ),
  );
}

export interface LimitAllowance extends Allowance {
  /** Names the window that it fills, which other actions may fill too. */
  readonly shared: string;
}

export function allowances(reach: Reach, path: WritePath, field?: Field): LimitAllowance[] {
  return enforcedOn(reach, path, field)
    .filter((limit) => hasFixedKey(reach, limit))
    .flatMap((limit) => allowancesOf(limit).map((each) => ({ ...each, shared: windowOf(limit, path) })));
}

/**
 * A stretch as long as the shortest calendar period can touch two of them. A longer one, such as 24 hours
 * around a day of 23, can touch three.
 */
function allowancesOf({ windowMs, calendar, max }: Limit): Allowance[] {
  const atOnce = constant(max);
  if (!calendar) return [{ windowMs, bound: atOnce }];
  const [fewestDays, mostDays] = daysIn[calendar.unit];
  const usualMs = mostDays * dayMs;
  const shortestMs = fewestDays * dayMs - (windowMs - usualMs);
  const twice = { windowMs: shortestMs, bound: times(constant('2'), atOnce), atOnce };
  return shortestMs === usualMs
    ? [twice]
    : [twice, { windowMs: usualMs, bound: times(constant('3'), atOnce), atOnce }];
}

/** A token takes whichever path allows most. What holds for a window holds for a shorter one. */
function perWindow(byPath: readonly (readonly Allowance[])[]): Measure['per_window'] {
  const lengths = [...new Set(byPath.flat().map(({ windowMs }) => windowMs))].sort((a, b) => a - b);
  return lengths.flatMap((length) => {
    const within = (each: readonly Allowance[]): Bound =>
      least(each.filter(({ windowMs }) => windowMs >= length).map(({ bound }) => bound));
    const bound = most(byPath.map(within));
    return isBounded(bound)
      ? [{ window: describeWindow(length), window_ms: length, ...figureOf(bound) }]
      : [];
  });
}

export function drawnFromOne(reach: Reach, { reference, anchorEntity, anchorField, fact }: Draw): Bound {
  if (fact) return { kind: 'anchor', reference, field: anchorField };
  const highest = new Ceilings(reach).ofStored(anchorEntity, anchorField, 'all');
  const isFixed = isBounded(highest) && !reach.mayChange(anchorEntity, anchorField);
  return isFixed ? { kind: 'anchor', reference, field: anchorField } : highest;
}

export function drawnFromAll(reach: Reach, path: WritePath, draw: Draw): Bound {
  const { anchorEntity: entity, anchorField: field } = draw;
  const reference = path.entity.fields.get(draw.reference);
  if (!reference || reach.mayCreate(entity) || reach.mayChange(entity, field)) return unbounded;
  return { kind: 'sum', entity, field, over: extentOf(reach, path, draw.field, reference) };
}

export function referencesOf([path]: readonly WritePath[]): Field[] {
  return [...(path?.entity.fields.values() ?? [])].filter(({ shape }) => shape.type === 'reference');
}
