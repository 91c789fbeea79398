import { isDeepStrictEqual } from 'node:util';
import { describeCalendar, nestsIn } from '../../values/calendar.js';
import { Decimal } from '../../values/decimal.js';
import type { Enforcement, Entity, Field, Limit, Operation, Shape, Move } from '../../contract/contract.js';
import { appliesTo } from '../../contract/limit.js';
import { referredEntities } from '../../contract/references.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { quoted, listed } from '../../contract/wording.js';
import type { Reach } from '../reach/reach.js';
import { describeWindow } from './describe.js';
import { implies } from './implies.js';
import { countedAs } from './limits-on.js';

/** The types, binds and totals of `old` that bind these operations, and that `next` cannot be shown to keep. */
export function* loosenedRules(
  old: Entity,
  next: Entity,
  operations: readonly Operation[],
): Generator<string> {
  if (operations.every((operation) => operation === 'delete')) return;
  for (const field of old.fields.values()) yield* loosenedField(field, next.fields.get(field.name));
  for (const draw of old.draws) {
    if (
      next.fields.has(draw.field) &&
      !next.draws.some((each) => JSON.stringify(each) === JSON.stringify(draw))
    ) {
      yield `${quoted(draw.field)} no longer draws down ${quoted(`${draw.reference}.${draw.anchorField}`)}.`;
    }
  }
}

/** Why an old limit may no longer stop an agent where it did, if that is so. */
export function loosenedLimit(old: Limit, reach: Reach): string | undefined {
  if (old.enforcement.effect === 'observe') return undefined;
  const counted = old.sources.flatMap((source) =>
    reach.paths
      .filter(({ entity, role }) => entity.name === source.subject && appliesTo(old, role))
      .filter((path) =>
        old.measure === 'sum' ? path.writes.has(source.member) : countedAs(path) === source.member,
      )
      .map(({ role }) => ({ source, role })),
  );
  const keyOf = ({ sources }: Limit): string[] => sources[0]?.per.map(({ canonical }) => canonical) ?? [];
  const covers = (limit: Limit): boolean =>
    limit.measure === old.measure &&
    isAsStrict(limit.enforcement, old.enforcement) &&
    new Decimal(limit.max).lte(old.max) &&
    (limit.calendar
      ? !!old.calendar && nestsIn(old.calendar, limit.calendar)
      : limit.windowMs >= old.windowMs) &&
    keyOf(limit).every((part) => keyOf(old).includes(part)) &&
    counted.every(
      ({ source, role }) =>
        appliesTo(limit, role) &&
        limit.sources.some(({ subject, member }) => subject === source.subject && member === source.member),
    );
  const { limits } = reach.contract;
  if (counted.length === 0 || limits.some(covers)) return undefined;
  const heir = limits.find(({ name }) => name === old.name);
  if (!heir) return 'The limit is gone, and no other is as strict.';
  return describeLimit(old) === describeLimit(heir)
    ? 'Its key, roles, approvers or what it counts have changed.'
    : `It was ${describeLimit(old)}, and is now ${describeLimit(heir)}.`;
}

export function describeLimit({ max, windowMs, calendar, enforcement }: Limit): string {
  return `${max} in ${calendar ? describeCalendar(calendar) : describeWindow(windowMs)} (${enforcement.effect})`;
}

export function fitsWithin(next: Shape, old: Shape): boolean {
  if (isNumberShape(next) && isNumberShape(old)) {
    const places = ({ type, precision }: typeof old): number =>
      type === 'integer' ? 0 : (precision ?? Infinity);
    return (
      new Decimal(next.min ?? -Infinity).gte(old.min ?? -Infinity) &&
      new Decimal(next.max ?? Infinity).lte(old.max ?? Infinity) &&
      places(next) <= places(old) &&
      next.currency === old.currency
    );
  }
  if (next.type === 'string' && old.type === 'string') {
    const keepsPattern = old.pattern === undefined || old.pattern === next.pattern;
    return keepsPattern && next.minLength >= old.minLength && next.maxLength <= old.maxLength;
  }
  if (next.type === 'enum' && old.type === 'enum')
    return next.values.every((value) => old.values.includes(value));
  if (next.type === 'reference' && old.type === 'reference') return next.entity === old.entity;
  if ('items' in next && 'items' in old) {
    const fitsLength = next.minLength >= old.minLength && next.maxLength <= old.maxLength;
    return next.type === old.type && fitsLength && fitsWithin(next.items, old.items);
  }
  if (next.type === 'object' && old.type === 'object') {
    const keepsRequired = [...old.fields.values()].every(
      ({ name, optional }) => optional || next.fields.get(name)?.optional === false,
    );
    return (
      keepsRequired &&
      [...next.fields.values()].every(({ name, shape }) => {
        const earlier = old.fields.get(name);
        return !!earlier && fitsWithin(shape, earlier.shape);
      })
    );
  }
  return next.type === old.type;
}

function* loosenedField(old: Field, next: Field | undefined): Generator<string> {
  const name = quoted(old.name);
  if (!next) {
    const guarded =
      old.assert !== undefined ||
      old.transitions !== undefined ||
      (referredEntities(old.shape).length > 0 && !old.optional);
    if (guarded) yield `${name} is gone, and with it what it required.`;
    return;
  }
  if (!fitsWithin(next.shape, old.shape)) yield `The type of ${name} accepts values that it did not.`;
  if (next.optional && !old.optional) yield `${name} can now be left out.`;
  if (next.defaultValue !== undefined && !isDeepStrictEqual(next.defaultValue, old.defaultValue))
    yield `The default of ${name} is new or changed.`;
  if (old.immutableAfterSet && !next.immutableAfterSet) yield `${name} can now be changed once it is set.`;
  if (old.bind && old.bind.canonical !== next.bind?.canonical)
    yield `The bind of ${name} is gone or changed.`;
}

export function isAsStrict(next: Enforcement, old: Enforcement): boolean {
  if (next.effect === 'confirm' && old.effect === 'confirm') {
    return (
      next.approvers.every((approver) => old.approvers.includes(approver)) &&
      (next.count ?? 1) >= (old.count ?? 1) &&
      implies(next.when?.node, old.when?.node)
    );
  }
  const order = ['observe', 'confirm', 'deny', 'freeze'];
  return order.indexOf(next.effect) >= order.indexOf(old.effect);
}

/** The first values and moves that these roles may have under `next`, and did not under `old`. */
export function* loosenedTransitions(old: Field, next: Field, roles: readonly string[]): Generator<string> {
  const [before, after] = [old.transitions, next.transitions];
  const name = quoted(old.name);
  if (!before) return;
  if (!after) {
    yield `${name} no longer has transitions.`;
    return;
  }
  const values = next.shape.type === 'enum' ? next.shape.values : [];
  const first = (after.initial ?? values).filter((value) => before.initial?.includes(value) === false);
  if (first.length > 0) yield `${name} can now start as ${listed(first)}.`;
  for (const move of after.moves) {
    const movers = roles.filter((role) => move.roles?.includes(role) ?? true);
    for (const from of move.from) {
      const opened = move.to.filter((to) => {
        const earlier = before.moves.filter((each) => each.from.includes(from) && each.to.includes(to));
        return to !== from && !movers.every((role) => earlier.some((each) => allows(each, move, role)));
      });
      if (opened.length > 0)
        yield `${name} can move from ${quoted(from)} to ${listed(opened)} where it could not.`;
    }
  }
}

function allows(old: Move, next: Move, role: string): boolean {
  return (
    (old.roles?.includes(role) ?? true) &&
    implies(next.when?.node, old.when?.node) &&
    (!old.approval || (!!next.approval && isAsStrict(next.approval, old.approval)))
  );
}
