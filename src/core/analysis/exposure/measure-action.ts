import { maxWritesPerAction } from '../../contract/bounds.js';
import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from '../reach/reach.js';
import { constant, least, unbounded, type Bound } from '../reach/bound.js';
import { Ceilings, numberShape, perCall } from './ceiling.js';
import type { Leaf } from '../reach/leaves.js';
import { allowances, drawnFromAll, drawnFromOne } from './measure.js';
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
  return tightest([{ call: once, windows: allowances(reach, path), anchors }]);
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
      ? nestedPerWrite(field)
      : isCounted
        ? perCall(reach, effect, field)
        : new Ceilings(reach).ofDecrease(effect, field);
    const [move, ...others] = movesOf(reach, effect, field.name, direction) ?? [];
    const input = move?.kind === 'variable' && others.length === 0 && path.entity.fields.get(move.name);
    const once = tightest([
      scaled(callSpans(reach, path), perWrite),
      input && isNumberShape(input.shape) ? ownInputSpans(reach, path, { ...input, count: 1 }) : {},
    ]);
    return tightest([
      scaled(once, repeatsOf(effect)),
      isCounted ? fieldSpans(reach, effect, field, perWrite) : {},
    ]);
  });
  const [first] = effects;
  return tightest([added(each), isCounted && first ? limited(allowances(reach, first, field)) : {}]);
}

/** No rule is followed into a stored list or object, so only its type bounds what it holds. */
export function nestedPerWrite(leaf: Leaf): Bound {
  return scaled({ call: constant(numberShape(leaf).max) }, constant(String(leaf.count))).call ?? unbounded;
}

function ownInputSpans(reach: Reach, path: WritePath, input: Leaf): Spans {
  const one = perCall(reach, path, input);
  return scaled(
    tightest([scaled(callSpans(reach, path), one), fieldSpans(reach, path, input, one)]),
    constant(String(input.count)),
  );
}

/** What the totals and limits on a field, and on the writes that raise it, allow this path. */
function fieldSpans(reach: Reach, path: WritePath, field: Field, perWrite: Bound): Spans {
  const draws = path.entity.draws.filter((draw) => draw.field === field.name);
  const drawn = draws.map((draw): Spans => {
    const reference = path.named ? draw.reference : inputAssigned(path, draw.reference)?.name;
    const total = drawnFromAll(reach, path, draw);
    if (reference === undefined || path.operation !== 'create') return { total };
    const one = drawnFromOne(reach, { ...draw, reference });
    return { total, anchors: new Map([[reference, one]]) };
  });
  return tightest([
    limited(allowances(reach, path, field)),
    scaled(limited(allowances(reach, path)), perWrite),
    ...drawn,
  ]);
}

function limited(windows: NonNullable<Spans['windows']>): Spans {
  return { call: least(windows.map(({ bound, atOnce }) => atOnce ?? bound)), windows };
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
