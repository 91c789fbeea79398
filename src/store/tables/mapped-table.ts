import assert from 'node:assert';
import type { Entity, Field } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { unfitValue, type Value } from '../../core/values/value.js';
import { qualifiedSql, type Column, type Relation } from './catalog.js';
import { boundedTextSql, columnSql, compareSql, decodeValue, encodeValue } from './column-values.js';
import { idSql, isExact, keyOf, matchSql } from './row-key.js';
import { ownRowSql, type TenantColumn } from './tenant-column.js';

export interface MappedField {
  readonly field: Field;
  /** Several only for a reference to a composite key, in that key's order. */
  readonly columns: readonly [Column, ...Column[]];
  /** For a reference to an entity that has a table. */
  readonly target?: {
    readonly relation: Relation;
    readonly key: readonly Column[];
    readonly tenant?: TenantColumn;
  };
}

/** What `rowSql` selects: the id, and a text for each field. */
export type RowTexts = readonly (string | null)[];

/** An entity with the table that keeps its records. Its SQL names no column that the contract does not. */
export class MappedTable {
  /** The table's name, quoted. */
  readonly sql: string;

  constructor(
    readonly entity: Entity,
    readonly relation: Relation,
    readonly key: readonly Column[],
    readonly fields: ReadonlyMap<string, MappedField>,
    /** Present if the service has tenants. */
    readonly tenant?: TenantColumn,
  ) {
    this.sql = qualifiedSql(relation);
  }

  /** What follows FROM, for the tenant's rows that meet a condition. Every read of the table starts from it. */
  rowsSql(row: string, condition: string): string {
    return `${this.sql} ${row} WHERE ${ownRowSql(this.tenant, row)} AND ${condition}`;
  }

  /** SQL for the id of the row that has the alias `row`. */
  idSql(row: string): string {
    return idSql(this.key, row);
  }

  /** The key's parts as texts, or `undefined` if no row can have this id. The row that they find may have another id. */
  keyOf(id: string): string[] | undefined {
    return keyOf(this.key, id);
  }

  /** True for the row with this key. Each part is SQL for one of the texts from `keyOf`. */
  matchSql(row: string, parts: readonly string[]): string {
    return matchSql(this.key, row, parts);
  }

  /** SQL for the `text[]` that `decode` reads, in a SELECT or a RETURNING. No time zone or search path changes it. */
  rowSql(row: string): string {
    const texts = [this.idSql(row), ...[...this.fields.values()].map((each) => fieldSql(each, row))];
    return `ARRAY[${texts.map((text) => `(${text}) COLLATE "C"`).join(', ')}]`;
  }

  /** A value that breaks its field's type, and a NULL in a required field, become `unfitValue`. */
  decode([id, ...texts]: RowTexts): StoredRecord {
    const data: Record<string, Value> = {};
    let place = 0;
    for (const { field, columns } of this.fields.values()) {
      const text = texts[place++] ?? undefined;
      const value = text === undefined ? undefined : decodeValue(columns[0].type, field.shape, text);
      if (value !== undefined || !field.optional) data[field.name] = value ?? unfitValue;
    }
    return { entity: this.entity.name, id: id ?? '', version: 1, data };
  }

  /**
   * What to write to each of a field's columns, as a text for `castSql`. An absent value is NULL. The result is
   * `undefined` for a reference that its columns cannot hold.
   */
  encode(name: string, value: Value | undefined): { column: Column; text: string | null }[] | undefined {
    const mapped = this.fields.get(name);
    assert(mapped, `${this.entity.name} has no field ${name}.`);
    const { field, columns, target } = mapped;
    if (value === undefined) return columns.map((column) => ({ column, text: null }));
    if (!target) return [{ column: columns[0], text: encodeValue(columns[0].type, field.shape, value) }];
    const parts = typeof value === 'string' ? keyOf(columns, value) : undefined;
    return parts && columns.map((column, place) => ({ column, text: parts[place] ?? null }));
  }
}

/** SQL for the text of a field's value. */
export function fieldSql({ field, columns, target }: MappedField, row: string): string {
  if (!target) return boundedTextSql(columns[0].type, field.shape, columnSql(columns[0], row));
  const written = idSql(columns, row);
  if (target.key.every(isExact)) return written;
  // A foreign key lets `ANN` refer to the row `ann`, whose id the reference must be.
  const tests = target.key.map((column, place) =>
    compareSql(column, 'referred', '=', `${columnSql(columns[place] ?? column, row)}::${column.type.sql}`),
  );
  return `coalesce((SELECT ${idSql(target.key, 'referred')} FROM ${qualifiedSql(target.relation)} referred
    WHERE ${ownRowSql(target.tenant, 'referred')} AND ${tests.join(' AND ')} LIMIT 1), ${written})`;
}
