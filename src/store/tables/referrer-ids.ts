import assert from 'node:assert';
import { prepared } from './application-session.js';
import { lockRowSql, partsSql, wantedSql, type KeyedRead } from './keyed-read.js';
import type { MappedField, MappedTable } from './mapped-table.js';
import { refusal } from './refusals.js';
import { keyOf, matchSql } from './row-key.js';

interface Listed {
  readonly ids: string[];
  readonly row_count: number;
}

/**
 * Lists the rows that refer to one, and keeps the list true until the commit. The row that they refer to is locked
 * FOR UPDATE first, so its foreign key admits no further one. Each of them is locked too, so none can leave.
 */
export function referrerIdsRead(
  table: MappedTable,
  { field, columns, target }: MappedField,
  limit: number,
): KeyedRead | ReturnType<typeof refusal> {
  if (!target) return refusal(`${table.entity.name}.${field.name} refers to no table that can be locked.`);
  const rows = `${table.rowsSql('r', matchSql(columns, 'r', partsSql(columns)))} LIMIT ${limit}`;
  const statements = [
    { text: `SELECT ${lockRowSql(target)} AS is_free FROM ${wantedSql} ORDER BY place`, columns: target.key },
    {
      text: `SELECT ARRAY(SELECT ${table.idSql('r')} FROM ${rows} FOR SHARE OF r SKIP LOCKED) AS ids,
        (SELECT count(*)::int FROM (SELECT FROM ${rows}) AS seen) AS row_count FROM ${wantedSql} ORDER BY place`,
      columns,
    },
  ];

  return {
    statements: (ids) =>
      statements.map((each) =>
        prepared(each.text, [ids, JSON.stringify(ids.map((id) => keyOf(each.columns, id) ?? null))]),
      ),
    open([lock, list], place) {
      assert(lock && list);
      const { ids, row_count } = list.rows[place] as Listed;
      const isFree = (lock.rows[place] as { is_free: boolean }).is_free && ids.length === row_count;
      return isFree ? { kind: 'found', value: ids } : { kind: 'locked' };
    },
  };
}
