/**
 * Lists a table's rows in key order, or by one column and then the key. The SQL compares by each column's own type, so that its indexes serve. That
 * can match more than the scope does, as `citext` or a value that does not fit may, so `inScope` has the last word.
 */
import type { Column as ScopeColumn, Ordering } from '../../core/contract/read-condition.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { inScope, type Scope } from '../../core/decision/state/scope.js';
import { recordKey } from '../../core/decision/state/state.js';
import { withinPageSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import type { RecordPage, RecordRange } from '../records/record-store.js';
import { Parameters, storable } from '../records/scope-sql.js';
import type { Column } from './catalog.js';
import { castSql, columnSql, compareSql } from './column-values.js';
import { fieldSql, type MappedField, type MappedTable, type RowTexts } from './mapped-table.js';
import { castableText, isExact, keyOf } from './row-key.js';
import { noteSql, withNote, type RowNote } from './row-notes.js';

const row = 'listed';
/** Read at a time once some rows have turned out not to be in scope. */
const laterChunkRows = 1000;

interface ListedRow {
  /** The parts of the order as PostgreSQL prints them. Unlike an id, every row has these. */
  readonly parts: string[];
  /** `null` past a page's bytes. */
  readonly texts: RowTexts | null;
  readonly note: RowNote;
}

export async function listRows(
  { pool, schema }: Pick<Database, 'pool' | 'schema'>,
  table: MappedTable,
  scope: Scope,
  { after, limit, by }: RecordRange,
): Promise<RecordPage> {
  const records: StoredRecord[] = [];
  let start = after === undefined ? by?.after : table.keyOf(after);
  let resume: readonly string[] | undefined;
  if (after !== undefined && !start) return { records, hasMore: false };
  for (let chunk = limit + 1; ; chunk = laterChunkRows) {
    const { rows } = await pool.query<ListedRow>(listQuery(schema, table, scope, start, chunk, by));
    for (const { parts, texts, note } of rows) {
      if (!texts && records.length > 0) return { records, hasMore: true, resume };
      if (!texts) break;
      start = parts;
      const record = withNote(table.decode(texts), note);
      if (!table.keyOf(record.id) || !inScope(scope, record)) continue;
      if (records.length === limit) return { records, hasMore: true, resume };
      records.push(record);
      resume = by && parts;
    }
    if (rows.length < chunk && rows.every(({ texts }) => texts)) return { records, hasMore: false };
  }
}

export function listQuery(
  ourSchema: string,
  table: MappedTable,
  scope: Scope,
  after: readonly string[] | undefined,
  limit: number,
  by?: RecordRange['by'],
): { text: string; values: unknown[] } {
  const parameters = new Parameters();
  const columns = [...((by && table.fields.get(by.field)?.columns) ?? []), ...table.key];
  const key = columns.map((column) => columnSql(column, row));
  const conditions = [
    ...key.map((part) => `${part} IS NOT NULL`),
    ...(after ? [afterSql(columns, after, by?.descending ? '<' : '>', parameters)] : []),
    new ScopeSql(table, parameters).of(scope),
  ];
  const text = `
    SELECT parts, ${noteSql(ourSchema, `${parameters.add(recordKey(table.entity.name, ''), 'text')} || texts[1]`)} AS note,
      ${withinPageSql('texts', { size: 'pg_column_size(texts)', order: 'place' })} AS texts FROM (
      SELECT *, row_number() OVER () AS place FROM (
        SELECT ARRAY[${key.map((part) => `${part}::text COLLATE "C"`).join()}] AS parts, ${table.rowSql(row)} AS texts
        FROM ${table.rowsSql(row, conditions.join(' AND '))}
        ORDER BY ${key.map((part) => (by?.descending ? `${part} DESC` : part)).join()} LIMIT ${parameters.add(limit, 'int')}
      ) AS found
    ) AS page ORDER BY place`;
  return { text, values: parameters.values };
}

/** A row comparison has one operator for all its columns, which `citext` beside another type does not. */
function afterSql(
  [column, ...rest]: readonly Column[],
  parts: readonly string[],
  operator: '<' | '>',
  parameters: Parameters,
): string {
  if (!column) return 'false';
  const bound = castSql(column.type, parameters.add(parts[0] ?? '', 'text'));
  const beyond = compareSql(column, row, operator, bound);
  if (rest.length === 0) return beyond;
  return `${compareSql(column, row, `${operator}=`, bound)} AND (${beyond} OR ${afterSql(rest, parts.slice(1), operator, parameters)})`;
}

/** Conditions that hold for every row in a scope, and for few others. */
class ScopeSql {
  constructor(
    private readonly table: MappedTable,
    private readonly parameters: Parameters,
  ) {}

  of(scope: Scope): string {
    if (typeof scope === 'boolean') return String(scope);
    switch (scope.kind) {
      case 'all':
      case 'any':
        return `(${scope.parts.map((part) => this.of(part)).join(scope.kind === 'all' ? ' AND ' : ' OR ')})`;
      case 'present': {
        const mapped = this.table.fields.get(scope.field);
        if (!mapped || mapped.columns[0].type.kind === 'json') return 'true';
        const count = `num_nulls(${mapped.columns.map((column) => columnSql(column, row)).join()})`;
        return `${count} ${scope.negated ? '>' : '='} 0`;
      }
      case 'among':
        return this.#among(scope.column, storable(scope.values), scope.negated);
      case 'order':
        return this.#order(scope.column, scope.operator, scope.bound);
    }
  }

  #among({ field, domain }: ScopeColumn, values: string[], negated: boolean): string {
    const byText = (text: string): string =>
      `(${text}) COLLATE "C" ${negated ? '<> ALL' : '= ANY'} (${this.parameters.add(values, 'text[]')})`;
    const mapped = this.table.fields.get(field);
    if (!mapped) return negated ? byText(this.table.idSql(row)) : this.#keys(this.table.key, values);

    const [column] = mapped.columns;
    const { kind } = column.type;
    if (kind === 'json') return domain === 'text' ? byText(`${columnSql(column, row)} #>> '{}'`) : 'true';
    if (kind === 'float') return 'true';
    if (domain === 'text' && (negated || kind === 'other' || isRespelt(mapped)))
      return byText(fieldSql(mapped, row));
    if (mapped.target) return this.#keys(mapped.columns, values);
    // A column keeps microseconds, and a cast would round a finer time to one that it may hold.
    const held = domain === 'datetime' ? values.filter((value) => value.endsWith('000Z')) : values;
    const test =
      kind === 'money'
        ? `${columnSql(column, row)}::numeric = ANY (${this.parameters.add(held, 'numeric[]')})`
        : this.#oneOf(
            column,
            held.flatMap((value) => castableText(column.type, value) ?? []),
          );
    return negated ? `NOT (${test})` : test;
  }

  #keys(columns: readonly Column[], ids: readonly string[]): string {
    const keys = ids.map((id) => keyOf(columns, id)).filter((key) => key !== undefined);
    const tests = columns.map((column, place) =>
      this.#oneOf(
        column,
        keys.flatMap((key) => key[place] ?? []),
      ),
    );
    return `(${tests.join(' AND ')})`;
  }

  /** Only with `=` does an index on the column and the key give the rows in key order. */
  #oneOf(column: Column, texts: readonly string[]): string {
    const [only] = texts;
    const other =
      only !== undefined && texts.length === 1
        ? castSql(column.type, this.parameters.add(only, 'text'))
        : `ANY (${this.parameters.add(texts, `${column.type.sql}[]`)})`;
    return compareSql(column, row, '=', other);
  }

  #order({ field, domain }: ScopeColumn, operator: Ordering, bound: string): string {
    const column = this.table.fields.get(field)?.columns[0];
    if (!column || column.type.kind === 'json' || column.type.kind === 'float') return 'true';
    const text = column.type.kind === 'money' ? undefined : castableText(column.type, bound);
    // The cast may round a time.
    const lenient = domain === 'datetime' ? `${operator.charAt(0)}=` : operator;
    if (text !== undefined)
      return compareSql(column, row, lenient, castSql(column.type, this.parameters.add(text, 'text')));
    if (domain !== 'number') return 'true';
    return `${columnSql(column, row)}::numeric ${operator} ${this.parameters.add(bound, 'numeric')}`;
  }
}

/** The reference is spelt as its target's key is, which its own columns do not take for equal. */
function isRespelt({ columns, target }: MappedField): boolean {
  return target !== undefined && !target.key.every(isExact) && columns.every(isExact);
}
