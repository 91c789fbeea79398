/**
 * What an application has drawn on an anchor by itself. Countersign's writes are in `totals`, and `row_draws` says
 * how much of each row that covers. The application's part is the rest of each row.
 */
import assert from 'node:assert';
import pg, { type QueryConfig, type QueryResult } from 'pg';
import type { Contract, Draw } from '../../core/contract/contract.js';
import type { Write } from '../../core/decision/decision.js';
import { accountKey, accountsOf, totalKey } from '../../core/decision/stages/totals.js';
import { addNumbers, isPlainDecimal } from '../../core/values/decimal.js';
import { own, type Values } from '../../core/values/value.js';
import type { SharedValue } from '../records/record-store.js';
import type { Commit } from '../transaction/commit.js';
import { prepared } from './application-session.js';
import { columnSql } from './column-values.js';
import type { MappedField, MappedTable } from './mapped-table.js';
import type { Mapping } from './mapping.js';
import { refusal } from './refusals.js';
import { keyOf, matchSql } from './row-key.js';
import { lockRowSql, partsSql, wantedSql, type KeyedRead } from './keyed-read.js';

interface DrawRow {
  readonly is_free: boolean;
  readonly drawn: string;
}

/**
 * First locks each anchor FOR UPDATE. A foreign key's check takes FOR KEY SHARE, so an uncommitted insert, or a row
 * that is being pointed here, shows as a lock that cannot be had. The rows are summed by later statements, whose
 * snapshots have all that was committed before that lock. They are locked too, since raising an amount checks no key.
 */
export function applicationDrawsRead(
  { contract, mapping, ourSchema }: { contract: Contract; mapping: Mapping; ourSchema: string },
  anchor: MappedTable,
  field: string,
): KeyedRead {
  const draws = anchor.entity.drawnBy.filter(({ anchorField }) => anchorField === field);
  assert(draws[0]);
  const accounts = accountsOf(contract, draws[0]);
  const ours = `${pg.escapeIdentifier(ourSchema)}.row_draws ours
    WHERE ours.total = ANY (ARRAY[${accounts.map((account) => `${pg.escapeLiteral(accountKey(account, ''))} || wanted.id`).join(', ')}])`;
  const lockSql = `SELECT ${lockRowSql(anchor)} AS is_free,
    (SELECT trim_scale(coalesce(sum(kept), 0))::text FROM ${ours}) AS drawn FROM ${wantedSql} ORDER BY place`;

  // Two entities may name one column, whose rows count once.
  const sources = new Map(
    draws.flatMap((draw) => {
      const table = mapping.tables.get(draw.entity);
      return table ? [[sourceOf(table, draw), { table, draw }] as const] : [];
    }),
  );
  const sums = [...sources].map(([source, { table, draw }]) => {
    const { columns } = mappedField(table, draw.reference);
    const [amount] = mappedField(table, draw.field).columns;
    const value =
      amount.type.kind === 'json' ? `(${columnSql(amount, 'r')} #>> '{}')` : columnSql(amount, 'r');
    const rows = table.rowsSql('r', matchSql(columns, 'r', partsSql(columns)));
    const locked = `SELECT ${table.idSql('r')} AS id, ${value}::numeric AS amount FROM ${rows} FOR SHARE OF r SKIP LOCKED`;
    // Grouping pairs each row with its count in one scan of each table. A join would search an index for each row.
    const text = `SELECT summed.row_count = (SELECT count(*) FROM ${rows}) AS is_free, trim_scale(summed.drawn)::text AS drawn
      FROM ${wantedSql}, LATERAL (
        SELECT coalesce(sum(row_count), 0) AS row_count, coalesce(sum(amount - counted) FILTER (WHERE amount > counted), 0) AS drawn
        FROM (
          SELECT count(amount)::int AS row_count, sum(amount) AS amount, coalesce(max(counted), 0) AS counted FROM (
            SELECT id, greatest(amount, 0) AS amount, NULL::numeric AS counted FROM (${locked}) AS locked
            UNION ALL SELECT id, NULL, counted FROM ${ours} AND ours.source = ${pg.escapeLiteral(source)}
          ) AS both_sides GROUP BY id
        ) AS paired
      ) AS summed ORDER BY place`;
    return { text, columns };
  });

  return {
    statements: (ids): QueryConfig[] =>
      [{ text: lockSql, columns: anchor.key }, ...sums].map(({ text, columns }) =>
        prepared(text, [ids, JSON.stringify(ids.map((id) => keyOf(columns, id) ?? null))]),
      ),
    open(results: readonly QueryResult[], place): SharedValue {
      const parts = results.map(({ rows }) => rows[place] as DrawRow);
      if (parts.some(({ is_free }) => !is_free)) return { kind: 'locked' };
      if (!parts.every(({ drawn }) => isPlainDecimal(drawn)))
        return refusal(`A stored amount that draws on ${anchor.entity.name}.${field} is no number.`);
      return { kind: 'found', value: parts.reduce((sum, { drawn }) => addNumbers(sum, drawn), '0') };
    },
  };
}

/** For all that a batch writes to one row, in order. The first write finds the row as the application left it. */
export function addRowDraws(
  rows: Commit,
  contract: Contract,
  table: MappedTable,
  writes: readonly [Write, ...Write[]],
): void {
  const [{ before = {}, id }] = writes;
  for (const draw of table.entity.draws) {
    // A row that is deleted and made again can have had several anchors.
    const lastByAnchor = new Map(writes.map((write) => [own(write.data, draw.reference), write]));
    for (const [anchorId, last] of lastByAnchor) {
      if (typeof anchorId !== 'string') continue;
      const kept = own(before, draw.reference) === anchorId ? amountIn(before, draw) : '0';
      const counted = last.operation === 'delete' ? '0' : amountIn(last.data, draw);
      rows.add('rowDraws', {
        total: totalKey(contract, draw, anchorId),
        source: sourceOf(table, draw),
        id,
        counted,
        kept,
      });
    }
  }
}

function amountIn(data: Values, { field }: Draw): string {
  const amount = own(data, field);
  return typeof amount === 'string' && !amount.startsWith('-') ? amount : '0';
}

/** It is stored. It names columns and not fields, so that a contract can rename those. */
function sourceOf(table: MappedTable, { field, reference }: Draw): string {
  const columns = [field, reference].flatMap((name) => mappedField(table, name).columns);
  return JSON.stringify([table.relation.schema, table.relation.name, ...columns.map(({ name }) => name)]);
}

function mappedField(table: MappedTable, name: string): MappedField {
  const field = table.fields.get(name);
  assert(field, 'A mapped table has all the fields of its entity.');
  return field;
}
