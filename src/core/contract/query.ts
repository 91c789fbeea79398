/** A declared read, and what it needs of indexes. */
import type { Expression } from '../expression/expression.js';
import { readConditionOf, type Column, type ReadCondition } from './read-condition.js';
import type { Part } from './shape.js';

export interface Query {
  /** No entity or action has this name. */
  readonly name: string;
  readonly description?: string;
  readonly input: ReadonlyMap<string, Part>;
  readonly entity: string;
  /** A read condition that also sees the inputs. A path such as `flight.origin` is one member of its `record`. */
  readonly where?: Expression;
  readonly order: readonly (Column & { readonly descending: boolean })[];
  readonly limit: number;
  /** Paths, in the order written. */
  readonly fields: readonly string[];
  /** Every path that it names but `id`, with the field at each step. */
  readonly paths: ReadonlyMap<string, readonly Step[]>;
}

export interface Step {
  readonly entity: string;
  readonly field: Part;
}

/** Whether an index finds the records by this field's value or, if `sorted`, gives them in its order. */
export type IsIndexed = (step: Step, sorted: boolean) => boolean;

/** How indexes find what a condition matches. */
interface Lookup {
  /** For some inputs the condition is simply true, and so needs none. */
  readonly mayBeOpen: boolean;
  readonly isRange: boolean;
}

/**
 * Whether indexes lead to the query's records for every input, so that it never reads through its entity.
 * `scopes` are the read conditions of the roles that hold it: one that an index serves narrows any query.
 */
export function isServed(
  query: Query,
  scopes: readonly { readonly when: Expression | undefined; readonly paths: Query['paths'] }[],
  isIndexed: IsIndexed,
): boolean {
  const lookupBy = (when: Expression | undefined, paths: Query['paths']): Lookup | undefined =>
    when ? lookupOf(readConditionOf(when), paths, isIndexed) : { mayBeOpen: true, isRange: false };
  if (scopes.length > 0 && scopes.every(({ when, paths }) => isByValue(lookupBy(when, paths)))) return true;
  const lookup = lookupBy(query.where, query.paths);
  if (!lookup?.mayBeOpen) return lookup !== undefined;
  const first = leadingOrder(query);
  return query.order.length === 0 || (first !== undefined && isIndexed(first, true));
}

/** The fields that Countersign indexes for the query in its own records. */
export function indexedSteps(query: Query): (Step & { readonly sorted: boolean })[] {
  const condition = query.where && readConditionOf(query.where);
  const needsRanges = condition && !isByValue(lookupOf(condition, query.paths, () => true));
  const within = (part: ReadCondition): ReturnType<typeof indexedSteps> => {
    if ('parts' in part) return part.parts.flatMap(within);
    const sorted = part.kind === 'order';
    const isSought = sorted ? needsRanges : part.kind === 'among' && !part.negated;
    const step = isSought && 'column' in part ? query.paths.get(part.column.field)?.at(-1) : undefined;
    return step ? [{ ...step, sorted }] : [];
  };
  const first = leadingOrder(query);
  return [...(condition ? within(condition) : []), ...(first ? [{ ...first, sorted: true }] : [])];
}

/** The first field of `order`, if an index can give every record in its order: a number or a time that each one has. */
export function leadingOrder({ order: [first], paths }: Query): Step | undefined {
  const [step, further] = (first && paths.get(first.field)) ?? [];
  const isSortable = first?.domain !== 'text' && first?.domain !== 'boolean';
  return isSortable && !further && !step?.field.optional ? step : undefined;
}

function isByValue(lookup: Lookup | undefined): boolean {
  return lookup !== undefined && !lookup.mayBeOpen && !lookup.isRange;
}

function lookupOf(condition: ReadCondition, paths: Query['paths'], isIndexed: IsIndexed): Lookup | undefined {
  if (condition.kind === 'given') return { mayBeOpen: true, isRange: false };
  if ('parts' in condition) {
    const parts = condition.parts.map((part) => lookupOf(part, paths, isIndexed));
    const sure = parts.filter((part) => part?.mayBeOpen === false);
    if (condition.kind === 'all' && sure.length > 0) return sure.find(isByValue) ?? sure[0];
    if (!parts.every((part) => part !== undefined)) return undefined;
    const isRange = parts.some((part) => part.isRange);
    // An index is walked over one range, and not over alternatives.
    if (condition.kind === 'any' && isRange && condition.parts.filter(namesRecord).length > 1)
      return undefined;
    return { mayBeOpen: sure.length < parts.length, isRange };
  }

  const isRange = condition.kind === 'order';
  if (!isRange && (condition.kind !== 'among' || condition.negated)) return undefined;
  const steps = paths.get(condition.column.field) ?? [];
  const isFound = steps.every((step, at) => isIndexed(step, isRange && at === steps.length - 1));
  return isFound ? { mayBeOpen: false, isRange } : undefined;
}

function namesRecord(condition: ReadCondition): boolean {
  return 'parts' in condition ? condition.parts.some(namesRecord) : condition.kind !== 'given';
}
