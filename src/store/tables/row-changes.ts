/** Turns writes into statements on an application's table, and the rows that come back into writes as stored. */
import type { QueryConfig, QueryResult } from 'pg';
import pg from 'pg';
import { changedFields } from '../../core/decision/approval/outcome.js';
import type { RowColumns, StoredRecord, Write } from '../../core/decision/decision.js';
import { own } from '../../core/values/value.js';
import { Hindered, prepared } from './application-session.js';
import type { Column } from './catalog.js';
import { castSql, columnSql } from './column-values.js';
import type { MappedTable, RowTexts } from './mapped-table.js';
import { refusal } from './refusals.js';
import { ownRowSql } from './tenant-column.js';
import { castableText } from './row-key.js';
import { unmappedSql } from './unmapped-columns.js';

export interface RowChange {
  readonly table: MappedTable;
  readonly write: Write;
  /** The write's id only stands in for the one that the row gets. */
  readonly isIdOpen: boolean;
  /** Only these are written: on a create the rest get their defaults, and on an update they stay. */
  readonly columns: ReadonlyMap<Column, string | null>;
}

/** `columns` is all of a row that was deleted, if that can be kept. Of one that was created, it is `unmappedSql`. */
export type ReturnedRow = StoredRecord & { readonly columns?: RowColumns };

/** A deleted row that is larger is not kept, so it cannot be restored. */
const maxKeptRowBytes = 1024 * 1024;

export function rowChangeOf(table: MappedTable, write: Write, isIdOpen: boolean): RowChange {
  const columns = new Map<Column, string | null>();
  const unsuited = (name: string): Hindered =>
    new Hindered(refusal(`The table cannot hold this ${write.entity}.${name}.`));
  if (write.operation === 'create' && !isIdOpen) {
    const parts = table.keyOf(write.id);
    if (!parts) throw unsuited('id');
    table.key.forEach((column, place) => columns.set(column, parts[place] ?? null));
  } else if (write.operation === 'create') {
    // A key with no default is the application's to make, and a UUID suits these.
    const [column, ...others] = table.key.filter((part) => part !== table.tenant?.column);
    const takesUuid =
      column?.type.kind === 'uuid' ||
      (column !== undefined &&
        ['text', 'char', 'citext'].includes(column.type.kind) &&
        (column.type.length ?? Infinity) >= write.id.length);
    if (takesUuid && !column.hasDefault && others.length === 0) columns.set(column, write.id);
  }
  const kept = write.operation === 'create' ? write.columns : undefined;
  for (const column of kept ? table.relation.columns : []) {
    const text = own(kept ?? {}, column.name);
    if (text !== undefined && !column.isGenerated) columns.set(column, text);
  }
  const changed = kept ? [] : changedFields(write);
  for (const [name, mapped] of table.fields) {
    // An undo restores a generated column by restoring those that it is made of.
    if (!changed.includes(name) || (write.restores && mapped.columns[0].isGenerated)) continue;
    const encoded = table.encode(name, own(write.data, name));
    if (!encoded) throw unsuited(name);
    for (const { column, text } of encoded) columns.set(column, text);
  }
  if (table.tenant) {
    const { column, text } = table.tenant;
    // The key or a field may lie on that column too. Emptying a composite reference leaves the row where it is.
    const given = columns.get(column);
    if (text === undefined || (typeof given === 'string' && castableText(column.type, given) !== text))
      throw new Hindered(refusal(`This ${write.entity} would not be a row of this tenant.`));
    if (write.operation === 'create') columns.set(column, text);
    else columns.delete(column);
  }
  return { table, write, isIdOpen, columns };
}

/** Changes that have the same form can share a statement. */
export function formOf({ write, columns }: RowChange): string {
  return JSON.stringify([write.entity, write.operation, ...[...columns.keys()].map(({ name }) => name)]);
}

/** For changes of one form, each to another row. An update that changes nothing only reads its row. */
export function statementOf(changes: readonly [RowChange, ...RowChange[]]): QueryConfig {
  const [
    {
      table,
      write: { operation, restores },
      columns,
    },
  ] = changes;
  const written = [...columns.keys()];
  const key = operation === 'create' ? [] : table.key;
  const keys = changes.map(({ write }) => (key.length > 0 ? table.keyOf(write.id) : undefined));
  const arrays = [
    changes.map((_, place) => String(place)),
    ...written.map((column) => changes.map((change) => change.columns.get(column))),
    ...key.map((_, part) => keys.map((parts) => parts?.[part])),
  ];
  const given = `unnest(${arrays.map((_, at) => `$${at + 1}::text[]`).join(', ')}) AS given (${arrays.map((_, at) => `c${at}`).join(', ')})`;
  const names = written.map(({ name }) => pg.escapeIdentifier(name));
  const values = written.map(({ type }, at) => castSql(type, `given.c${at + 1}`));
  const isOwn = ownRowSql(table.tenant, 'r');
  const parts = key.map((_, at) => `given.c${written.length + at + 1}`);
  const matches = `${isOwn} AND ${table.matchSql('r', parts)}`;
  const texts = `to_json(${table.rowSql('r')}) AS texts, ${isOwn} AS is_own`;
  const returned = `given.c0::int AS place, ${texts}`;

  if (operation === 'create') {
    const list = names.length > 0 ? `(${names.join(', ')})` : '';
    const overriding = restores ? 'OVERRIDING SYSTEM VALUE' : '';
    return prepared(
      `INSERT INTO ${table.sql} AS r ${list} ${overriding} SELECT ${values.join(', ')} FROM ${given}
       RETURNING ${texts}, ${unmappedSql(table)} AS columns`,
      arrays,
    );
  }
  if (operation === 'delete')
    return prepared(
      `DELETE FROM ${table.sql} r USING ${given} WHERE ${matches} RETURNING ${returned}, ${wholeRowSql(table)} AS columns`,
      arrays,
    );
  if (written.length === 0)
    return prepared(`SELECT ${returned} FROM ${table.sql} r, ${given} WHERE ${matches}`, arrays);
  const assignments = values.map((value, at) => [names[at], value].join(' = ')).join(', ');
  return prepared(
    `UPDATE ${table.sql} r SET ${assignments} FROM ${given} WHERE ${matches} RETURNING ${returned}`,
    arrays,
  );
}

/** SQL for the `RowColumns` of the row `r`, as `castSql` reads them. NULL unless the role may read them all. */
function wholeRowSql({ relation }: MappedTable): string {
  if (!relation.columns.every(({ may }) => may.select)) return 'NULL';
  const names = relation.columns.map(({ name }) => pg.escapeLiteral(name));
  const texts = relation.columns.map((column) => {
    const { kind, element } = column.type;
    const via = kind === 'money' ? '::numeric' : element?.kind === 'money' ? '::numeric[]' : '';
    return `${columnSql(column, 'r')}${via}::text COLLATE "C"`;
  });
  return `(SELECT whole FROM json_object(ARRAY[${names.join(', ')}], ARRAY[${texts.join(', ')}]) AS whole
    WHERE octet_length(whole::text) <= ${maxKeptRowBytes})`;
}

/** Each change's row. An insert returns its rows in the order in which it was given them. */
export function rowsOf(changes: readonly RowChange[], result: QueryResult | undefined): ReturnedRow[] {
  const rows = (result?.rows ?? []) as {
    place?: number;
    texts: RowTexts;
    is_own: boolean | null;
    columns?: RowColumns | null;
  }[];
  if (rows.length !== changes.length)
    throw new Hindered(
      refusal('The database refused it: a trigger or a row-level security policy skipped the write.'),
    );
  if (!rows.every(({ is_own }) => is_own))
    throw new Hindered(refusal("A trigger or the column's type would give the row to another tenant."));
  rows.sort((a, b) => (a.place ?? 0) - (b.place ?? 0));
  return changes.map(({ table }, at) => ({
    ...table.decode(rows[at]?.texts ?? []),
    columns: rows[at]?.columns ?? undefined,
  }));
}
