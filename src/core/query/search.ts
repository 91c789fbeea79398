import assert from 'node:assert';
import { maxReadCharacters, maxReadRecords } from '../contract/bounds.js';
import type { Contract, Entity } from '../contract/contract.js';
import type { Column } from '../contract/read-condition.js';
import type { Actor } from '../decision/actor.js';
import type { StoredRecord } from '../decision/proposal.js';
import { among, conjunctsOf, inScope, intersect, scopeOf, type Scope } from '../decision/state/scope.js';
import { recordKey } from '../decision/state/state.js';
import { charactersOf, own, type Value, type Values } from '../values/value.js';

/** One page of an entity's records in a scope: in id order, or along the index of a sorted field. */
export interface Scan {
  readonly entity: Entity;
  readonly scope: Scope;
  readonly range: {
    readonly limit: number;
    readonly after?: string | undefined;
    readonly by?: Walk | undefined;
  };
}

export interface Walk extends Column {
  readonly descending: boolean;
  /** The `resume` of the page before. */
  readonly after?: readonly string[] | undefined;
}

export interface Scanned {
  readonly records: readonly StoredRecord[];
  readonly hasMore: boolean;
  readonly resume?: readonly string[] | undefined;
}

export type Scanning<Result> = Generator<Scan, Result, Scanned>;

/** A record, with the value at each path that the reader may follow. */
export interface Row {
  readonly id: string;
  readonly data: Values;
}

export class TooBroad extends Error {}

/** A page, and the most ids that a condition on a referred record is turned into. */
export const pageRecords = 1000;

/** What to look for in one entity. */
export interface Plan {
  readonly entity: Entity;
  /** Over paths. It has the last word. */
  readonly condition: Scope;
  /** Over the entity's own fields: the reader's scope, and as much of the condition as the store can apply. */
  readonly scope: Scope;
  readonly paths: readonly string[];
  /** An index finds the scope by value. */
  readonly isKeyed: boolean;
  /** Otherwise, a sorted field that it bounds. */
  readonly range?: Walk | undefined;
}

/** Finds records for one run of a query, as one reader. */
export class Search {
  /** By `recordKey`; `null` if there is none that the reader may read. */
  readonly #seen = new Map<string, StoredRecord | null>();
  #records = 0;
  #characters = 0;

  constructor(
    private readonly contract: Contract,
    private readonly actor: Actor,
    private readonly now: string,
  ) {}

  /** `paths` are those that the rows need besides the condition's. */
  *plan(name: string, condition: Scope, paths: readonly string[] = []): Scanning<Plan> {
    const entity = this.#entity(name);
    const scope = intersect([yield* this.#narrow(entity, condition), scopeOf(this.actor, name, this.now)]);
    const isKeyed = hasKey(entity, scope);
    const [bounded] = conjunctsOf(scope).flatMap((part) =>
      typeof part === 'object' && part.kind === 'order' && isSorted(entity, part.column.field)
        ? [part.column]
        : [],
    );
    const range = isKeyed || !bounded ? undefined : { ...bounded, descending: false };
    return {
      entity,
      condition,
      scope,
      paths: [...new Set([...pathsIn(condition), ...paths])],
      isKeyed,
      range,
    };
  }

  /** The rows that match, until there are no more or `isEnough`. It expects `wanted` of them to be. */
  *rows(
    plan: Plan,
    by: Walk | undefined,
    wanted: number,
    isEnough = (rows: readonly Row[]) => rows.length >= wanted,
  ): Scanning<Row[]> {
    const { entity, scope, condition, paths } = plan;
    // A record that changes between two pages could be met twice.
    const rows = new Map<string, Row>();
    let range: Scan['range'] = { limit: Math.min(wanted, pageRecords + 1), by };
    for (;;) {
      const { records, hasMore, resume } = yield* this.#scan({ entity, scope, range });
      for (const row of yield* this.#follow(records, paths))
        if (inScope(condition, row)) rows.set(row.id, row);
      if (!hasMore || isEnough([...rows.values()])) return [...rows.values()];
      const limit = Math.min(2 * range.limit, pageRecords);
      range = by ? { limit, by: { ...by, after: resume } } : { limit, after: records.at(-1)?.id };
    }
  }

  /** Loads the records that these paths lead through. */
  *load(entity: string, ids: readonly string[], paths: readonly string[]): Scanning<void> {
    yield* this.#follow(
      ids.flatMap((id) => this.record(entity, id) ?? []),
      paths,
    );
  }

  record(entity: string, id: Value | undefined): StoredRecord | undefined {
    return (typeof id === 'string' && this.#seen.get(recordKey(entity, id))) || undefined;
  }

  /** The loaded record that holds a path's last field, unless a reference on the way is unset or out of scope. */
  holderOf(record: StoredRecord | undefined, path: string): StoredRecord | undefined {
    const [first, rest] = split(path);
    if (!record || rest === undefined) return record;
    return this.holderOf(this.record(this.#targetOf(record.entity, first), own(record.data, first)), rest);
  }

  /** A scope on the entity's own fields that holds every record that meets the condition, and perhaps others. */
  *#narrow(entity: Entity, condition: Scope): Scanning<Scope> {
    const reference = soleReference(condition);
    if (reference !== undefined) return yield* this.#narrowBy(entity, reference, beyond(condition));
    if (typeof condition === 'boolean' || !('parts' in condition)) return condition;

    const parts: Scope[] = [];
    for (const part of condition.kind === 'all' ? grouped(conjunctsOf(condition)) : condition.parts)
      parts.push(yield* this.#narrow(entity, part));
    return condition.kind === 'all' ? intersect(parts) : parts.includes(true) || { kind: 'any', parts };
  }

  *#narrowBy(entity: Entity, reference: string, condition: Scope): Scanning<Scope> {
    // Such as `!has(…)`, which also holds where there is no record to follow.
    if (inScope(condition, { id: '', data: {} })) return true;
    const plan = yield* this.plan(this.#targetOf(entity.name, reference), condition);
    if (!plan.isKeyed && !plan.range) return true;
    const rows = yield* this.rows(plan, plan.range, pageRecords + 1);
    return (
      rows.length > pageRecords ||
      among(
        { field: reference, domain: 'text' },
        rows.map(({ id }) => id),
      )
    );
  }

  *#follow(records: readonly StoredRecord[], paths: readonly string[]): Scanning<Row[]> {
    const [first] = records;
    const further = paths.map(split).filter(([, rest]) => rest !== undefined);
    for (const reference of new Set(first ? further.map(([name]) => name) : [])) {
      const entity = this.#entity(this.#targetOf(first?.entity ?? '', reference));
      const ids = [...new Set(records.map(({ data }) => own(data, reference)))].filter(
        (id) => typeof id === 'string',
      );
      yield* this.#loadById(
        entity,
        ids.filter((id) => !this.#seen.has(recordKey(entity.name, id))),
      );
      yield* this.load(
        entity.name,
        ids,
        further.flatMap(([name, rest]) => (name === reference && rest ? [rest] : [])),
      );
    }
    return records.map((record) => {
      const values = paths.flatMap((path): [string, Value][] => {
        const value = own(this.holderOf(record, path)?.data ?? {}, lastOf(path));
        return value === undefined ? [] : [[path, value]];
      });
      return { id: record.id, data: Object.fromEntries(values) };
    });
  }

  *#loadById(entity: Entity, ids: readonly string[]): Scanning<void> {
    for (const id of ids) this.#seen.set(recordKey(entity.name, id), null);
    const scope = intersect([
      among({ field: 'id', domain: 'text' }, ids),
      scopeOf(this.actor, entity.name, this.now),
    ]);
    for (let after: string | undefined, hasMore = true; hasMore;) {
      const page = yield* this.#scan({ entity, scope, range: { after, limit: ids.length } });
      [after, hasMore] = [page.records.at(-1)?.id, page.hasMore];
    }
  }

  *#scan(scan: Scan): Scanning<Scanned> {
    const page = scan.scope === false ? { records: [], hasMore: false } : yield scan;
    for (const record of page.records) {
      this.#seen.set(recordKey(record.entity, record.id), record);
      this.#characters += charactersOf(record.data);
    }
    this.#records += page.records.length;
    if (this.#records > maxReadRecords || this.#characters > maxReadCharacters) throw new TooBroad();
    return page;
  }

  #entity(name: string): Entity {
    const entity = this.contract.entities.get(name);
    assert(entity, 'The compiler has checked every path.');
    return entity;
  }

  #targetOf(entity: string, reference: string): string {
    const shape = this.#entity(entity).fields.get(reference)?.shape;
    assert(shape?.type === 'reference', 'The compiler has checked every path.');
    return shape.entity;
  }
}

export function lastOf(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

function split(path: string): [first: string, rest: string | undefined] {
  const dot = path.indexOf('.');
  return dot < 0 ? [path, undefined] : [path.slice(0, dot), path.slice(dot + 1)];
}

function pathsIn(scope: Scope): string[] {
  if (typeof scope === 'boolean') return [];
  if ('parts' in scope) return scope.parts.flatMap(pathsIn);
  return [scope.kind === 'present' ? scope.field : scope.column.field];
}

/** The reference that every path in the scope starts with, if there is one. */
function soleReference(scope: Scope): string | undefined {
  const [only, ...others] = new Set(
    pathsIn(scope).map((path) => (path.includes('.') ? split(path)[0] : undefined)),
  );
  return others.length === 0 ? only : undefined;
}

/** The same scope, as one on the record that its paths first lead to. */
function beyond(scope: Scope): Scope {
  if (typeof scope === 'boolean') return scope;
  if ('parts' in scope) return { ...scope, parts: scope.parts.map(beyond) };
  const rest = (path: string): string => split(path)[1] ?? path;
  if (scope.kind === 'present') return { ...scope, field: rest(scope.field) };
  return { ...scope, column: { ...scope.column, field: rest(scope.column.field) } };
}

/** The conditions on one referred record are looked up together. */
function grouped(conjuncts: readonly Scope[]): Scope[] {
  const references = new Set(conjuncts.map(soleReference));
  return [...references].flatMap((reference) => {
    const parts = conjuncts.filter((part) => soleReference(part) === reference);
    return reference === undefined ? parts : [intersect(parts)];
  });
}

function hasKey(entity: Entity, scope: Scope): boolean {
  if (typeof scope === 'boolean') return !scope;
  if ('parts' in scope)
    return scope.parts[scope.kind === 'all' ? 'some' : 'every']((part) => hasKey(entity, part));
  if (scope.kind !== 'among' || scope.negated) return false;
  return scope.column.field === 'id' || entity.indexedFields.some(({ name }) => name === scope.column.field);
}

function isSorted({ indexedFields }: Entity, field: string): boolean {
  return indexedFields.some(({ name, sorted }) => name === field && sorted);
}
