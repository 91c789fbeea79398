import type { QueryConfig, QueryResult } from 'pg';
import type { SharedValue } from '../records/record-store.js';
import { qualifiedSql } from './catalog.js';
import type { MappedTable } from './mapped-table.js';
import { matchSql } from './row-key.js';
import { ownRowSql } from './tenant-column.js';

/** Reads one kind of value for any number of ids. Each statement gives a row for each id, in order. */
export interface KeyedRead {
  statements(ids: readonly string[]): QueryConfig[];
  open(results: readonly QueryResult[], place: number, id: string): SharedValue;
}

/** `$1` is the ids, and `$2` a JSON list with the parts of each one's key, or null if no row can have it. */
export const wantedSql = `ROWS FROM (unnest($1::text[]), json_array_elements($2::json)) WITH ORDINALITY AS wanted (id, parts, place)`;

export function partsSql(columns: readonly unknown[]): string[] {
  return columns.map((_, place) => `wanted.parts ->> ${place}`);
}

/** Locks the wanted row FOR UPDATE, which also holds back new rows that refer to it. False if another has it locked. */
export function lockRowSql({
  relation,
  key,
  tenant,
}: Pick<MappedTable, 'relation' | 'key' | 'tenant'>): string {
  const row = `${qualifiedSql(relation)} r WHERE ${ownRowSql(tenant, 'r')} AND ${matchSql(key, 'r', partsSql(key))}`;
  return `coalesce((SELECT true FROM ${row} FOR UPDATE SKIP LOCKED), NOT EXISTS (SELECT FROM ${row}))`;
}
