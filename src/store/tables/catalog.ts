/** What PostgreSQL's catalog says about an application's tables, as the connected role sees them. */
import assert from 'node:assert';
import pg from 'pg';
import type { TableName } from '../../core/contract/contract.js';
import { relationsSql, typesSql } from './catalog-sql.js';

export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

export interface Relation extends TableName {
  readonly oid: number;
  readonly kind: 'table' | 'partitioned' | 'view' | 'materialized' | 'foreign';
  readonly comment: string | null;
  readonly isPartition: boolean;
  /** The tables that it is a partition or a child of, at any depth. */
  readonly ancestors: readonly number[];
  /** Other tables inherit from it. Its keys and foreign keys do not cover their rows. */
  readonly hasChildren: boolean;
  /** For a view: the relations that it reads, at any depth, with the columns that it names. */
  readonly sources: readonly ViewSource[];
  readonly columns: readonly Column[];
  readonly primaryKey: readonly string[] | null;
  readonly indexes: readonly Index[];
  readonly foreignKeys: readonly ForeignKey[];
  /** The foreign keys that point at its rows, also through a partition or a parent. */
  readonly referencedBy: readonly ForeignKey[];
  /** The application's own, on it and on its partitions. */
  readonly triggers: readonly Trigger[];
  /** The commands that a `CREATE RULE` rewrites. */
  readonly rewritten: readonly Command[];
  /** Row-level security may keep rows from the role: from its reads, or from its row locks. */
  readonly hidesRows: Readonly<Record<'fromReads' | 'fromLocks' | 'allFromLocks', boolean>>;
  readonly may: { readonly useSchema: boolean; readonly lock: boolean; readonly delete: boolean };
}

export type Command = 'insert' | 'update' | 'delete';

export interface ViewSource extends TableName {
  readonly oid: number;
  readonly ancestors: readonly number[];
  /** `null`: the whole row. */
  readonly columns: readonly string[] | null;
}

export interface Column {
  readonly name: string;
  readonly comment: string | null;
  readonly type: ColumnType;
  /** The type as `\d` shows it. */
  readonly declared: string;
  /** By the column or its domain. */
  readonly notNull: boolean;
  /** An insert that leaves it out gets a value: from a default, its domain's, an identity or a generation. */
  readonly hasDefault: boolean;
  readonly identity: 'always' | 'default' | null;
  readonly isGenerated: boolean;
  readonly generatedFrom: readonly string[];
  /** False under a collation by which different texts can be equal. */
  readonly isDeterministic: boolean;
  readonly may: { readonly select: boolean; readonly insert: boolean; readonly update: boolean };
  /** The sequences that its default draws from and the role may not use. */
  readonly deniedSequences: readonly string[];
}

export type TypeKind =
  | 'integer'
  | 'numeric'
  | 'money'
  | 'float'
  | 'text'
  | 'char'
  | 'citext'
  | 'uuid'
  | 'boolean'
  | 'date'
  | 'timestamp'
  | 'timestamptz'
  | 'enum'
  | 'json'
  | 'array'
  /** Such as `inet` or `time`: it is read and written as its text. */
  | 'other';

/** A column's type, with its domains taken off. */
export interface ColumnType extends TableName {
  readonly kind: TypeKind;
  /** For a cast. It has no length, since a cast to `varchar(n)` cuts text short where an assignment fails. */
  readonly sql: string;
  readonly length?: number;
  readonly precision?: number;
  readonly scale?: number;
  readonly labels?: readonly string[];
  readonly element?: ColumnType;
}

/** Only valid indexes are listed. */
export interface Index {
  readonly name: string;
  readonly method: string;
  /** `null` for an expression. */
  readonly columns: readonly (string | null)[];
  readonly isUnique: boolean;
  readonly isPartial: boolean;
  readonly isDeferrable: boolean;
}

export type ReferentialAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';

export interface ForeignKey {
  readonly name: string;
  readonly table: TableName;
  readonly columns: readonly string[];
  readonly target: TableName;
  readonly targetColumns: readonly string[];
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  readonly isDeferrable: boolean;
  readonly isValid: boolean;
  /** None of the triggers that enforce it, on any partition, is disabled. */
  readonly isEnabled: boolean;
}

export interface Trigger {
  readonly name: string;
  readonly timing: 'before' | 'after' | 'instead';
  readonly on: readonly Command[];
  readonly isEnabled: boolean;
  readonly isDeferrable: boolean;
}

export interface Catalog {
  readonly role: string;
  /** Countersign's own schema, where the caller knows it. */
  readonly ownSchema?: string;
  /** Whose rows are to be reached, if the service has tenants. It counts only beside `ownSchema`. */
  readonly tenant?: string | undefined;
  /** Tenants' logs are on Citus workers. */
  readonly hasWorkers?: boolean;
  /** By schema and name. One that was asked for and does not exist is left out. */
  readonly relations: readonly Relation[];
}

interface TypeRow extends TableName {
  readonly oid: number;
  readonly base: number | null;
  readonly modifier: number;
  readonly element: number | null;
  readonly labels: string[] | null;
  readonly notNull: boolean;
  readonly hasDefault: boolean;
}

type ColumnRow = Omit<Column, 'type'> & { readonly type: number; readonly modifier: number };
type RelationRow = Omit<Relation, 'columns'> & { readonly columns: readonly ColumnRow[] };

const builtInKinds = new Map<string, TypeKind>(
  Object.entries({
    int2: 'integer',
    int4: 'integer',
    int8: 'integer',
    numeric: 'numeric',
    money: 'money',
    float4: 'float',
    float8: 'float',
    text: 'text',
    varchar: 'text',
    bpchar: 'char',
    uuid: 'uuid',
    bool: 'boolean',
    date: 'date',
    timestamp: 'timestamp',
    timestamptz: 'timestamptz',
    json: 'json',
    jsonb: 'json',
  } as const),
);

/** Reads the named relations, and all those of the named schemas. It needs no privilege. */
export async function readCatalog(
  client: Queryable,
  { tables = [], schemas = [] }: { tables?: readonly TableName[]; schemas?: readonly string[] },
): Promise<Catalog> {
  const { rows } = await client.query(relationsSql, [JSON.stringify(tables), schemas]);
  const [found] = rows as { role: string; relations: RelationRow[] }[];
  assert(found);
  const used = new Set(found.relations.flatMap(({ columns }) => columns.map(({ type }) => type)));
  const typeRows = (await client.query(typesSql, [[...used]])).rows as TypeRow[];
  const types = new Map(typeRows.map((row) => [row.oid, row]));
  return {
    role: found.role,
    relations: found.relations.map((row) => ({
      ...row,
      columns: row.columns.map((column) => columnOf(column, types)),
    })),
  };
}

export function isSameTable(a: TableName, b: TableName): boolean {
  return a.schema === b.schema && a.name === b.name;
}

export function isView({ kind }: Relation): boolean {
  return kind === 'view' || kind === 'materialized';
}

export function qualifiedSql({ schema, name }: TableName): string {
  return `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(name)}`;
}

function columnOf({ modifier, ...column }: ColumnRow, types: ReadonlyMap<number, TypeRow>): Column {
  let { notNull, hasDefault } = column;
  for (let row = types.get(column.type); row?.base; row = types.get(row.base)) {
    notNull ||= row.notNull;
    hasDefault ||= row.hasDefault;
  }
  return { ...column, notNull, hasDefault, type: typeOf(column.type, modifier, types) };
}

function typeOf(oid: number, modifier: number, types: ReadonlyMap<number, TypeRow>): ColumnType {
  const row = types.get(oid);
  assert(row, 'A type was dropped while the catalog was read.');
  if (row.base) return typeOf(row.base, row.modifier, types);
  const named = { schema: row.schema, name: row.name, sql: qualifiedSql(row) };
  if (row.labels) return { ...named, kind: 'enum', labels: row.labels };
  if (row.element) {
    const element = typeOf(row.element, modifier, types);
    return { ...named, kind: 'array', sql: `${element.sql}[]`, element };
  }
  if (row.name === 'citext') return { ...named, kind: 'citext' };
  const kind = (row.schema === 'pg_catalog' && builtInKinds.get(row.name)) || 'other';
  // A modifier counts four bytes of header. A numeric's holds the precision above a signed scale of 11 bits.
  const size = modifier - 4;
  if (size < 0) return { ...named, kind };
  if (kind === 'numeric')
    return { ...named, kind, precision: size >> 16, scale: ((size & 0x7ff) ^ 0x400) - 0x400 };
  return { ...named, kind, ...((kind === 'text' || kind === 'char') && { length: size }) };
}
