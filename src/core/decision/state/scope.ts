import {
  readConditionOf,
  type Column,
  type Domain,
  type Ordering,
  type ReadCondition,
} from '../../contract/read-condition.js';
import { canonicalDecimal, Decimal, maxFractionDigits, maxIntegerDigits } from '../../values/decimal.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context, Expression } from '../../expression/expression.js';
import { isList, isUnfit, own, type Value } from '../../values/value.js';
import { pinnedIds, type Actor } from '../actor.js';
import type { StoredRecord } from '../proposal.js';

/**
 * The records of one entity that an actor may read. It holds no `not`, and a comparison is false
 * for a field that is absent or of another type, negated or not, so no gap in a record widens it.
 */
export type Scope =
  | boolean
  | { readonly kind: 'all' | 'any'; readonly parts: readonly Scope[] }
  | { readonly kind: 'present'; readonly field: string; readonly negated: boolean }
  | {
      readonly kind: 'among';
      readonly column: Column;
      readonly values: ReadonlySet<string>;
      readonly negated: boolean;
    }
  | { readonly kind: 'order'; readonly column: Column; readonly operator: Ordering; readonly bound: string };

/**
 * What stored text must look like to be compared: a record may date from a contract that gave the
 * field another type. JavaScript and PostgreSQL read these patterns alike.
 */
export const storedForms: Partial<Record<Domain, RegExp>> = {
  number: new RegExp(
    `^-?(0|[1-9][0-9]{0,${String(maxIntegerDigits - 1)}})([.][0-9]{1,${String(maxFractionDigits)}})?$`,
  ),
  date: /^[0-9]{4}-[0-9]{2}-[0-9]{2}$/,
  datetime: /^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}[.][0-9]{9}Z$/,
};

/** Gives `undefined` when a part that it reaches fails to evaluate. */
type Resolver = (context: Context) => Scope | undefined;

const resolvers = new WeakMap<Expression, Resolver>();
const timelessScopes = new WeakMap<Actor, Map<string, Scope>>();

export function mayRead(actor: Actor, record: StoredRecord, now: string): boolean {
  return inScope(scopeOf(actor, record.entity, now), record);
}

export function scopeOf(actor: Actor, entity: string, now: string): Scope {
  const known = timelessScopes.get(actor);
  const remembered = known?.get(entity);
  if (remembered !== undefined) return remembered;

  const grants = actor.roles.flatMap((role) => role.grants.get(`${entity}.read`) ?? []);
  const context: Context = {
    variable: (name) => (name === 'actor' ? actor.values : name === 'now' ? now : undefined),
    record: () => undefined,
  };
  const granted = join(
    'any',
    grants.map(({ when }) => (when ? (scopeWhere(when, context) ?? false) : true)),
  );
  const pinned = pinnedIds(actor, entity);
  const scope = pinned ? intersect([granted, among({ field: 'id', domain: 'text' }, pinned)]) : granted;
  if (grants.length > 0 && !grants.some(({ when }) => when?.variables.has('now'))) {
    timelessScopes.set(actor, (known ?? new Map<string, Scope>()).set(entity, scope));
  }
  return scope;
}

/** The records that meet a read condition. `undefined` if it fails to evaluate. */
export function scopeWhere(condition: Expression, context: Context): Scope | undefined {
  return resolverFor(condition)(context);
}

/** Scopes that all hold of each record in this one. */
export function conjunctsOf(scope: Scope): Scope[] {
  return typeof scope === 'object' && scope.kind === 'all' ? scope.parts.flatMap(conjunctsOf) : [scope];
}

export function inScope(scope: Scope, record: Pick<StoredRecord, 'id' | 'data'>): boolean {
  if (typeof scope === 'boolean') return scope;
  switch (scope.kind) {
    case 'all':
      return scope.parts.every((part) => inScope(part, record));
    case 'any':
      return scope.parts.some((part) => inScope(part, record));
    case 'present':
      if (isUnfit(own(record.data, scope.field))) return false;
      return (scope.field === 'id' || Object.hasOwn(record.data, scope.field)) !== scope.negated;
    case 'among': {
      const text = storedText(scope.column, record);
      return text !== undefined && scope.values.has(spelling(scope.column, text)) !== scope.negated;
    }
    case 'order': {
      const text = storedText(scope.column, record);
      if (text === undefined) return false;
      return scope.column.domain === 'number'
        ? isOrdered(new Decimal(text).comparedTo(scope.bound), scope.operator, 0)
        : isOrdered(text, scope.operator, scope.bound);
    }
  }
}

/** The records that are in every one of these scopes. */
export function intersect(scopes: readonly Scope[]): Scope {
  return join('all', scopes);
}

/** The records whose field holds one of these values or, if negated, holds another. */
export function among(column: Column, values: readonly Value[], negated = false): Scope {
  if (values.length === 0 && !negated) return false;
  return { kind: 'among', column, values: new Set(values.map((value) => spelling(column, value))), negated };
}

function join(kind: 'all' | 'any', scopes: readonly Scope[]): Scope {
  const neutral = kind === 'all';
  if (scopes.includes(!neutral)) return !neutral;
  const parts = scopes.filter((scope) => scope !== neutral);
  return parts.length > 1 ? { kind, parts } : (parts[0] ?? neutral);
}

function resolverFor(expression: Expression): Resolver {
  let resolver = resolvers.get(expression);
  if (!resolver) {
    resolver = resolverOf(readConditionOf(expression));
    resolvers.set(expression, resolver);
  }
  return resolver;
}

function resolverOf(condition: ReadCondition): Resolver {
  if (condition.kind === 'unsupported') return () => undefined;
  if (condition.kind === 'present') return () => condition;
  if ('parts' in condition) return joinResolvers(condition.kind, condition.parts.map(resolverOf));

  const evaluate = evaluatorOf(condition.operand);
  return (context) => {
    const value = evaluate(context);
    if (value === undefined) return undefined;
    if (condition.kind === 'given') return value === !condition.negated;
    const { column } = condition;
    return condition.kind === 'among'
      ? among(column, isList(value) ? value : [value], condition.negated)
      : { kind: 'order', column, operator: condition.operator, bound: spelling(column, value) };
  };
}

// Stopping early is what lets `has(actor.team) && …` guard the parts after it.
function joinResolvers(kind: 'all' | 'any', parts: readonly Resolver[]): Resolver {
  const decisive = kind === 'any';
  return (context) => {
    const scopes: Scope[] = [];
    for (const resolve of parts) {
      const scope = resolve(context);
      if (scope === undefined || scope === decisive) return scope;
      scopes.push(scope);
    }
    return join(kind, scopes);
  };
}

/** `undefined` if the field is absent, or of another type. */
export function storedText(
  { field, domain }: Column,
  record: Pick<StoredRecord, 'id' | 'data'>,
): string | undefined {
  const value = field === 'id' ? record.id : own(record.data, field);
  if (domain === 'boolean') return typeof value === 'boolean' ? String(value) : undefined;
  return typeof value === 'string' && (storedForms[domain]?.test(value) ?? true) ? value : undefined;
}

/** The one text that equal values share. */
function spelling({ domain }: Column, value: Value): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  return domain === 'number' ? canonicalDecimal(value) : value;
}

function isOrdered<T extends string | number>(left: T, operator: Ordering, right: T): boolean {
  if (left === right) return operator === '<=' || operator === '>=';
  return left < right === (operator === '<' || operator === '<=');
}
