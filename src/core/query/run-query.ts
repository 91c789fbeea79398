import { maxReadRecords } from '../contract/bounds.js';
import type { Contract } from '../contract/contract.js';
import { leadingOrder, type Query } from '../contract/query.js';
import type { Column } from '../contract/read-condition.js';
import type { Actor } from '../decision/actor.js';
import { presentRecord, type PresentedRecord } from '../decision/present.js';
import type { StoredRecord } from '../decision/proposal.js';
import { inspectValue } from '../contract/field-value.js';
import { scopeWhere, storedText } from '../decision/state/scope.js';
import { compareNumbers, compareText } from '../expression/compare.js';
import type { Context } from '../expression/expression.js';
import type { JsonObject } from '../values/json.js';
import { isValues, own, type Values } from '../values/value.js';
import { lastOf, pageRecords, Search, TooBroad, type Plan, type Row, type Scanning } from './search.js';

export interface QueryAnswer {
  /** Each has the query's `fields` as its `data`, by path. */
  readonly items: readonly PresentedRecord[];
  /** More records match than the query's `limit`. */
  readonly has_more: boolean;
}

export const queryRefusals = ['forbidden', 'invalid_arguments', 'query_too_broad'] as const;

export interface QueryRefusal {
  readonly refusal: (typeof queryRefusals)[number];
  readonly message: string;
}

/** Whether one of the actor's roles grants the query now. */
export function mayQuery(actor: Actor, { name }: Query, now: string): boolean {
  return actor.roles.some(({ grants }) => {
    const grant = grants.get(name);
    return grant !== undefined && (!grant.when || grant.when.evaluate(contextOf(actor, now, {})) === true);
  });
}

/** Yields each scan that it needs, and is given its page. */
export function* runQuery(
  contract: Contract,
  actor: Actor,
  name: string,
  given: JsonObject,
  now: string,
): Scanning<QueryAnswer | QueryRefusal> {
  const query = contract.queries.get(name);
  if (!query || !mayQuery(actor, query, now))
    return { refusal: 'forbidden', message: `This ${actor.kind} token may run no query of that name.` };
  const { value: input, misfits } = inspectValue({ type: 'object', fields: query.input }, given);
  if (misfits.length > 0 || !isValues(input)) {
    const faults = misfits.map(({ path, advice }) => `${path.slice(1) || 'The input'} ${advice}.`);
    return { refusal: 'invalid_arguments', message: faults.slice(0, 10).join(' ') };
  }
  const condition = query.where ? scopeWhere(query.where, contextOf(actor, now, input)) : true;
  if (condition === undefined)
    return {
      refusal: 'invalid_arguments',
      message: `The condition of ${name} could not be evaluated for this input.`,
    };

  const search = new Search(contract, actor, now);
  try {
    const plan = yield* search.plan(
      query.entity,
      condition,
      query.order.map(({ field }) => field),
    );
    const rows = yield* candidates(search, plan, query);
    const ids = (query.order.length > 0 ? rows.sort(byOrder(query.order)) : rows)
      .slice(0, query.limit)
      .map(({ id }) => id);
    yield* search.load(query.entity, ids, query.fields);
    const records = ids.flatMap((id) => search.record(query.entity, id) ?? []);
    return {
      items: records.map((record) => present(contract, actor, query, record, search)),
      has_more: rows.length > query.limit,
    };
  } catch (error) {
    if (!(error instanceof TooBroad)) throw error;
    const message = `This would read more than one query may, which is at most ${maxReadRecords} records. Ask for less.`;
    return { refusal: 'query_too_broad', message };
  }
}

function contextOf(actor: Actor, now: string, input: Values): Context {
  return {
    variable: (name) => (name === 'actor' ? actor.values : name === 'now' ? now : own(input, name)),
    record: () => undefined,
  };
}

/** Rows among which are the first `limit`, and one more if there is one. */
function* candidates(search: Search, plan: Plan, query: Query): Scanning<Row[]> {
  const { order, limit } = query;
  const [first] = order;
  if (!first) return yield* search.rows(plan, plan.range, limit + 1);
  if (!leadingOrder(query)) return yield* search.rows(plan, plan.range, Infinity);

  // Few matches are quickest to sort. Many are soon met along the index of the order.
  if (plan.isKeyed || (plan.range && plan.range.field !== first.field)) {
    const rows = yield* search.rows(plan, plan.range, pageRecords + 1);
    if (rows.length <= pageRecords) return rows;
  }
  return yield* search.rows(plan, first, limit + 1, (rows) => {
    const [last, later] = [rows[limit - 1], rows.length > limit ? rows.at(-1) : undefined];
    // Further keys can bring forward any row that ties with the last on the first key.
    return !!last && !!later && (order.length === 1 || byOrder([first])(last, later) !== 0);
  });
}

/** A row that lacks a value comes last, in either direction. */
function byOrder(order: readonly (Column & { descending: boolean })[]): (a: Row, b: Row) => number {
  return (a, b) => {
    for (const key of order) {
      const [left, right] = [storedText(key, a), storedText(key, b)];
      if (left === right) continue;
      if (left === undefined || right === undefined) return left === undefined ? 1 : -1;
      const difference = (key.domain === 'number' ? compareNumbers : compareText)(left, right);
      if (difference !== 0) return key.descending ? -difference : difference;
    }
    return 0;
  };
}

/** Each value is shown, and marked as untrusted, just as a read of its own record would. */
function present(
  contract: Contract,
  actor: Actor,
  { fields }: Query,
  record: StoredRecord,
  search: Search,
): PresentedRecord {
  const parts = fields.flatMap((path) => {
    const holder = search.holderOf(record, path);
    return holder ? [{ path, holder }] : [];
  });
  const shown = new Map(
    [...new Set(parts.map(({ holder }) => holder))].map((each) => [
      each,
      presentRecord(contract, each, actor.kind),
    ]),
  );
  const chosen = <Item>(
    of: (record: PresentedRecord) => Readonly<Record<string, Item>> | undefined,
  ): Record<string, Item> | undefined => {
    const entries = parts.flatMap(({ path, holder }): [string, Item][] => {
      const whole = shown.get(holder);
      const item = own((whole && of(whole)) ?? {}, lastOf(path));
      return item === undefined ? [] : [[path, item]];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };

  const [untrusted, plain] = [chosen((each) => each.untrusted), chosen((each) => each.plain)];
  const unfit = parts.filter(({ path, holder }) => shown.get(holder)?.unfit?.includes(lastOf(path)));
  return {
    entity: record.entity,
    id: record.id,
    version: record.version,
    data: chosen((each) => each.data) ?? {},
    ...(untrusted && { untrusted }),
    ...(plain && { plain }),
    ...(unfit.length > 0 && { unfit: unfit.map(({ path }) => path) }),
  };
}
