/** Turns a table's outline into the keys of an entity. */
import { whyReservedInEntity } from '../../../../core/contract/sections/names.js';
import { systemGrants } from '../../../../core/contract/sections/system-grants.js';
import { showName, showTable } from '../../../../store/tables/problem.js';
import type { Value } from '../contract-editor.js';
import { exactNamesFirst, freeName, snakeCase } from '../names.js';
import type { TableOutline } from './table-outline.js';

export type Keys = Readonly<Record<string, Value | undefined>>;

/** The name of each table's entity, by `showTable`. */
export type EntityNames = ReadonlyMap<string, string>;

export interface TableField {
  readonly columns: readonly string[];
  /** What it would be called if every name were free. */
  readonly wanted: string;
  readonly definition: Keys;
}

export function labelOf(columns: readonly string[]): string {
  return columns.map(showName).join(', ');
}

/** Names for new entities, which are added to `taken`. */
export function nameEntities(tables: readonly TableOutline[], taken: Set<string>): Map<string, string> {
  const isReserved = (name: string): boolean => systemGrants.some((grant) => grant.startsWith(`${name}.`));
  return new Map(
    exactNamesFirst(tables, ({ name }) => name).map((table) => [
      showTable(table),
      freeName(snakeCase(table.name, 'table'), 'table', taken, isReserved),
    ]),
  );
}

/**
 * The fields by `labelOf`, in the table's order. A foreign key is a reference if its target has an entity.
 * No column is in two fields, and a key of one column is the id and no field, unless it is a reference.
 */
export function fieldsOf(table: TableOutline, entities: EntityNames): Map<string, TableField> {
  const free = new Map(table.columns.map(({ name, definition }) => [name, definition]));
  const references = new Map<string | undefined, TableField>();
  for (const { columns, table: target } of table.references.toSorted(
    (a, b) => a.columns.length - b.columns.length,
  )) {
    const entity = entities.get(target);
    if (entity === undefined || !columns.every((name) => free.has(name))) continue;
    const parts = columns.map((name) => free.get(name));
    const own = columns.length === 1 ? snakeCase(columns.join(), entity).replace(/_id$/, '') : 'id';
    references.set(columns[0], {
      columns,
      wanted: own === 'id' ? entity : own,
      definition: {
        type: 'reference',
        entity,
        optional: parts.some((part) => part?.optional) || undefined,
        description: parts.length === 1 ? parts[0]?.description : undefined,
      },
    });
    for (const name of columns) free.delete(name);
  }
  const fields = table.columns.flatMap(({ name, definition }): TableField | [] => {
    const isPlain = free.has(name) && !(table.key.length === 1 && table.key[0] === name);
    return (
      references.get(name) ??
      (isPlain ? { columns: [name], wanted: snakeCase(name, 'column'), definition } : [])
    );
  });
  return new Map(fields.map((field) => [labelOf(field.columns), field]));
}

/** Each field as it is written, under a name that is then added to `taken`. */
export function nameFields(fields: readonly TableField[], taken: Set<string>): [string, Value][] {
  const isReserved = (name: string): boolean => whyReservedInEntity(name) !== undefined;
  const isExact = ({ columns, wanted }: TableField): boolean => columns.join() === wanted;
  const names = new Map<TableField, string>();
  for (const field of fields.toSorted((a, b) => Number(isExact(b)) - Number(isExact(a))))
    names.set(field, freeName(field.wanted, 'column', taken, isReserved));
  return fields.map((field) => {
    const name = names.get(field) ?? '';
    const column = field.columns.join() === name ? undefined : columnsValue(field.columns);
    const { type, description, ...options } = field.definition;
    const keys = { type, ...options, column, description };
    const isShort = Object.values(keys).filter((value) => value !== undefined).length === 1;
    return [name, isShort && type ? type : keys];
  });
}

/** The keys of its entity, but for `fields`. */
export function headOf(table: TableOutline): Keys {
  return {
    table: showTable(table),
    key: table.statesKey ? table.key.map(spelt) : undefined,
    description: table.description,
  };
}

export function entityOf(table: TableOutline, entities: EntityNames): Keys {
  const fields = nameFields([...fieldsOf(table, entities).values()], new Set());
  return { ...headOf(table), fields: Object.fromEntries(fields) };
}

function columnsValue(columns: readonly string[]): Value {
  return columns.length === 1 ? spelt(columns.join()) : columns.map(spelt);
}

/** A contract takes the quotes off a column's name, so one that has quotes of its own needs more. */
function spelt(column: string): string {
  return column.startsWith('"') ? showName(column) : column;
}
