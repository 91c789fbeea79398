import { dayMs } from '../../values/zone.js';
import type { Node } from '../../expression/node.js';
import { maxLengthOf } from '../../expression/type.js';
import { maxWritesPerAction } from '../../contract/bounds.js';
import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from '../reach/reach.js';
import { constant, isZero, least, plus, times, unbounded, zero, type Bound } from '../reach/bound.js';
import { Ceilings, extentOf, numberShape, perCall } from './ceiling.js';
import type { Leaf } from '../reach/leaves.js';
import { allowances, drawnFromAll, drawnFromOne, mostIn, type LimitAllowance } from './measure.js';
import { usedUpBy } from '../reach/used-up.js';
import { added, scaled, tightest, type Spans } from './spans.js';
import { movesOf, type Direction } from '../reach/steps.js';
import type { WritePath } from '../reach/write-path.js';

/** One role's calls of a named action, and the effects that then write with no person involved. */
export interface Call {
  readonly path: WritePath;
  readonly effects: readonly WritePath[];
}

export function callSpans(reach: Reach, path: WritePath): Spans {
  const once = constant('1');
  const anchors = new Map(usedUpBy(reach, path).map((name) => [name, once]));
  return tightest([{ ...limited(allowances(reach, path)), call: once, anchors }]);
}

export function writeSpans(reach: Reach, { path, effects }: Call): Spans {
  const kinds = new Set(effects.map(kindOf));
  const byKind = [...kinds].map((kind) => {
    const alike = effects.filter((effect) => kindOf(effect) === kind);
    return tightest([
      added(alike.map((effect) => scaled(callSpans(reach, path), repeatsOf(effect)))),
      ...alike.map((effect) => limited(allowances(reach, effect))),
    ]);
  });
  return tightest([added(byKind), { call: constant(String(maxWritesPerAction)) }]);
}

/** The sum of an input, or of the numbers at one place within it. */
export function inputSpans(reach: Reach, { path, effects }: Call, input: Leaf): Spans {
  // What every call writes down is held to the rules of the field that takes it.
  const kept = effects.flatMap((each) => {
    const { when, forEach } = each.effect?.definition ?? {};
    if (when || forEach || each.operation !== 'create') return [];
    return [...each.entity.fields.values()]
      .filter(({ name }) => inputAssigned(each, name)?.name === input.name)
      .map((field) => fieldSpans(reach, each, field, perCall(reach, each, field)));
  });
  return tightest([ownInputSpans(reach, path, input), ...kept]);
}

/** How far these effects, which write one entity, move a number in it. */
export function effectSpans(reach: Reach, { path, effects }: Call, field: Leaf, direction: Direction): Spans {
  const isCounted = direction === 'increase' && !field.name.includes('.');
  const each = effects.map((effect) => {
    const perWrite = field.name.includes('.')
      ? nestedPerWrite(effect, field)
      : isCounted
        ? perCall(reach, effect, field)
        : new Ceilings(reach).ofDecrease(effect, field);
    const [move, ...others] = movesOf(reach, effect, field.name, direction) ?? [];
    const input = move?.kind === 'variable' && others.length === 0 && path.entity.fields.get(move.name);
    const once = tightest([
      scaled(callSpans(reach, path), perWrite),
      input && isNumberShape(input.shape) ? ownInputSpans(reach, path, { ...input, count: 1 }) : {},
      field.name.includes('.')
        ? {}
        : onceForEach(reach, path, (ceilings) =>
            isCounted ? ceilings.ofIncrease(effect, field) : ceilings.ofDecrease(effect, field),
          ),
    ]);
    return tightest([
      scaled(once, repeatsOf(effect)),
      isCounted ? fieldSpans(reach, effect, field, perWrite) : {},
    ]);
  });
  const [first] = effects;
  const all = tightest([added(each), isCounted && first ? limited(allowances(reach, first, field)) : {}]);
  // A limit on the sum caps each call, and so what a limit on the calls lets through.
  const { dayShares } = scaled(callSpans(reach, path), all.call ?? unbounded);
  return tightest([all, { dayShares }]);
}

/** No rule is followed into a stored list or object, so only its type bounds what a write puts there. */
export function nestedPerWrite({ effect, entity }: WritePath, leaf: Leaf): Bound {
  const [name = ''] = leaf.name.split('.');
  const { shape } = entity.fields.get(name) ?? {};
  const value = effect?.written.get(name);
  const isOld = (node: Node): boolean =>
    node.kind === 'select' && node.member === name && !!effect?.isTarget(node.target);
  // The items that an effect keeps, as in `order.lines + [line]`, were there before.
  const newItems = (node: Node): number => {
    if (isOld(node)) return 0;
    const [a, b, c] = node.kind === 'call' ? node.args : [];
    if (node.kind !== 'call' || !a || !b) return maxLengthOf(node.type);
    if (node.name === '+') return newItems(a) + maxLengthOf(b.type);
    return node.name === 'replaceAt' && c ? newItems(a) + maxLengthOf(c.type) : maxLengthOf(node.type);
  };
  const count =
    value && shape?.type === 'list' && shape.maxLength > 0
      ? (leaf.count / shape.maxLength) * Math.min(newItems(value), shape.maxLength)
      : leaf.count;
  return scaled({ call: constant(numberShape(leaf).max) }, constant(String(count))).call ?? unbounded;
}

function ownInputSpans(reach: Reach, path: WritePath, input: Leaf): Spans {
  const one = perCall(reach, path, input);
  return scaled(
    tightest([
      scaled(callSpans(reach, path), one),
      fieldSpans(reach, path, input, one),
      onceForEach(reach, path, (ceilings) => ceilings.ofIncrease(path, input)),
    ]),
    constant(String(input.count)),
  );
}

/** An action that uses a record up, and moves no more than the record holds, moves at most what all of them hold. */
function onceForEach(reach: Reach, call: WritePath, perRecord: (ceilings: Ceilings) => Bound): Spans {
  const totals = usedUpBy(reach, call).flatMap((name) => {
    const reference = call.entity.fields.get(name);
    if (reference?.shape.type !== 'reference' || reach.mayCreate(reference.shape.entity)) return [];
    const { entity } = reference.shape;
    const over = extentOf(reach, call, name, reference);
    return summed(perRecord(new Ceilings(reach, name)), (field) => ({ kind: 'sum', entity, field, over }));
  });
  return { total: least(totals) };
}

/** Turns a bound for one record into one for any number of different records. */
function summed(bound: Bound, sumOf: (field: string) => Bound): Bound {
  if (bound.kind === 'anchor') return sumOf(bound.field);
  if (!('parts' in bound)) return isZero(bound) ? zero : unbounded;
  const parts = bound.parts.map((part) => summed(part, sumOf));
  if (bound.kind === 'min') return least(parts);
  // One record may be greatest in one part, and the next in another, so the parts of a `max` add up too.
  if (bound.kind !== 'times') return parts.reduce(plus);
  const [factor = unbounded] = bound.parts;
  return factor.kind === 'number' ? times(factor, parts[1] ?? unbounded) : unbounded;
}

/** What the totals and limits on a field, and on the writes that raise it, allow this path. */
export function fieldSpans(reach: Reach, path: WritePath, field: Field, perWrite: Bound): Spans {
  const draws = path.entity.draws.filter((draw) => draw.field === field.name);
  const drawn = draws.map((draw): Spans => {
    const reference = path.named ? draw.reference : inputAssigned(path, draw.reference)?.name;
    const total = drawnFromAll(reach, path, draw);
    const totalShares = new Map([[JSON.stringify(total), total]]);
    if (reference === undefined || path.operation !== 'create') return { total, totalShares };
    const one = drawnFromOne(reach, { ...draw, reference });
    return { total, totalShares, anchors: new Map([[reference, one]]) };
  });
  const sums = allowances(reach, path, field);
  const anchors = draws.map(({ anchorEntity, anchorField }) => `${anchorEntity} ${anchorField}`);
  return tightest([
    { ...limited(sums), measuredBy: [...sums.map(({ shared }) => shared), ...anchors] },
    scaled(limited(allowances(reach, path)), perWrite),
    ...drawn,
  ]);
}

function limited(windows: readonly LimitAllowance[]): Spans {
  const dayIn = (key: string): Bound =>
    mostIn(
      dayMs,
      windows.filter(({ shared }) => shared === key),
    );
  return {
    call: least(windows.map(({ bound, atOnce }) => atOnce ?? bound)),
    windows,
    day: mostIn(dayMs, windows),
    dayShares: new Map(windows.map(({ shared }) => [shared, dayIn(shared)])),
  };
}

function inputAssigned({ effect }: WritePath, field: string): Field | undefined {
  const value = effect?.values.get(field);
  return value?.kind === 'variable' ? effect?.call.entity.fields.get(value.name) : undefined;
}

function kindOf({ entity, operation }: WritePath): string {
  return `${entity.name}.${operation}`;
}

function repeatsOf({ effect }: WritePath): Bound {
  return constant(String(Math.min(effect?.repeats ?? 1, maxWritesPerAction)));
}
