import { withinBytesSql } from './byte-budget.js';

/** How one kind of value is read by key. The lookups of a round become the columns of one statement. */
export interface Lookup<Value> {
  /** Orders the columns, so that the same lookups always make the same prepared statement. */
  readonly name: string;
  /** True if the value may be kept between batches. That is safe only if nothing changes it without a log entry. */
  readonly isCacheable: boolean;
  /** Selects a JSON array with an item for each key, in order. `keys` is a JSON array; both arguments are SQL. */
  sql(keys: string, maxBytes: string): string;
  /** `undefined` if the value was left out, and must be asked for again. */
  open(item: unknown, key: string): Found<Value> | undefined;
}

export interface Found<Value> {
  readonly value: Value;
  /** What it takes of the load's budget. */
  readonly bytes?: number;
  /** When the passing of time alone makes it wrong. */
  readonly expiresMs?: number;
}

const wantedSql = (keys: string): string =>
  `json_array_elements_text(${keys}) WITH ORDINALITY AS wanted (key, place)`;

/** For small values. `select` finds the JSON value of `wanted.key`; with no row, the value is `absent`. */
export function smallLookup<Value>(
  name: string,
  { select, absent, isCacheable }: { select: string; absent: Value; isCacheable: boolean },
): Lookup<Value> {
  return {
    name,
    isCacheable,
    sql: (keys) => `SELECT json_agg((${select}) ORDER BY place) FROM ${wantedSql(keys)}`,
    open: (item) => ({ value: (item ?? absent) as Value }),
  };
}

interface LargeValues<Stored, Value> {
  /** SQL that joins the row of `wanted.key`. */
  readonly row: string;
  /** SQL for that row's bytes. */
  readonly size: string;
  /** SQL for its JSON value. */
  readonly value: string;
  readonly open: (stored: Stored, key: string) => Value;
  readonly isCacheable: boolean;
}

/** For values that can be large: each is left out once those before it take `maxBytes`. */
export function largeLookup<Stored, Value>(
  name: string,
  { row, size, value, open, isCacheable }: LargeValues<Stored, Value>,
): Lookup<Value | null> {
  return {
    name,
    isCacheable,
    sql: (keys, maxBytes) => `SELECT json_agg(json_build_array(size, value) ORDER BY place) FROM (
      SELECT place, ${size} AS size, ${withinBytesSql(value, { size, order: 'place', maxBytes })} AS value
      FROM ${wantedSql(keys)} LEFT JOIN ${row}) AS found`,
    open(item, key) {
      const [bytes, stored] = item as [number | null, Stored | null];
      if (bytes === null) return { value: null };
      return stored === null ? undefined : { value: open(stored, key), bytes };
    },
  };
}
