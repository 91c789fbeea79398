/** Matches a contract's entities and fields with the tables and columns of a catalog. */
import type { Contract, Entity, Field } from '../../core/contract/contract.js';
import { suggestion } from '../../core/expression/suggest.js';
import { isSameTable, isView, type Catalog, type Column, type Relation } from './catalog.js';
import { canHold } from './column-values.js';
import { MappedTable, type MappedField } from './mapped-table.js';
import { showName, showNames, showTable, type Problem } from './problem.js';
import { canBeKey } from './row-key.js';
import { findTenantColumn } from './tenant-column.js';
import { homeSchemaOf } from '../postgres/tenant-schemas.js';

export interface Mapping {
  /** By entity. One that has a `table` and is not here cannot be read or written, and a problem says why. */
  readonly tables: ReadonlyMap<string, MappedTable>;
  readonly problems: readonly Problem[];
}

type Keyed = NonNullable<MappedField['target']>;
type Report = (problem: Omit<Problem, 'entity'>) => void;

export function resolveMapping(contract: Contract, catalog: Catalog): Mapping {
  const problems: Problem[] = [];
  const reporterOf =
    ({ name }: Entity): Report =>
    (problem) =>
      problems.push({ entity: name, ...problem });

  const keyed = new Map<string, Keyed>();
  for (const entity of contract.entities.values()) {
    const relation = findRelation(entity, catalog, reporterOf(entity));
    const key = relation && findKey(entity, relation, reporterOf(entity));
    if (!key) continue;
    // A command that only reads the catalog does not know whether the service has tenants.
    const tenant = catalog.ownSchema === undefined ? undefined : findTenantColumn(entity, relation, catalog);
    if (tenant && 'code' in tenant) reporterOf(entity)(tenant);
    else keyed.set(entity.name, { relation, key, tenant });
  }

  const tables = new Map<string, MappedTable>();
  for (const entity of contract.entities.values()) {
    const found = keyed.get(entity.name);
    if (!found) continue;
    const fields = new Map<string, MappedField>();
    for (const field of entity.fields.values()) {
      const report: Report = (problem) => {
        reporterOf(entity)({ ...problem, field: field.name });
      };
      const target = field.shape.type === 'reference' ? keyed.get(field.shape.entity) : undefined;
      const mapped = mapField(field, found.relation, target, report);
      if (mapped) fields.set(field.name, mapped);
    }
    if (fields.size === entity.fields.size)
      tables.set(entity.name, new MappedTable(entity, found.relation, found.key, fields, found.tenant));
  }
  return { tables, problems };
}

function findRelation(
  { table }: Entity,
  { relations, ownSchema }: Catalog,
  report: Report,
): Relation | undefined {
  if (!table) return undefined;
  const relation = relations.find((each) => isSameTable(each, table));
  if (
    [table, ...(relation?.sources ?? [])].some(({ schema }) =>
      [schema, homeSchemaOf(schema)].includes(homeSchemaOf(ownSchema ?? '')),
    )
  ) {
    report({
      code: 'invalid_table',
      message: `${showTable(table)} is in Countersign's own schema, or reads from it.`,
      hint: "Name one of the application's tables.",
    });
  } else if (!relation) {
    report({
      code: 'no_such_table',
      message: `The database has no table or view ${showTable(table)}.`,
      hint: 'Write its schema and name as the database spells them, capitals included. DATABASE_URL must name the database that has it.',
    });
  } else if (relation.kind === 'foreign' || relation.hasChildren) {
    report({
      code: 'unsupported_table',
      message: `${showTable(table)} ${relation.hasChildren ? 'has tables that inherit from it' : 'is a foreign table'}, so no key or lock covers all of its rows.`,
      hint: 'Name a plain or partitioned table, or read this one through a view.',
    });
  } else return relation;
  return undefined;
}

function findKey(entity: Entity, relation: Relation, report: Report): Column[] | undefined {
  const table = showTable(relation);
  const hasIdColumn = isView(relation) && relation.columns.some(({ name }) => name === 'id');
  const names = entity.key ?? relation.primaryKey ?? (hasIdColumn ? ['id'] : undefined);
  if (!names) {
    report({
      code: 'no_key',
      message: `${table} has no primary key, so its rows have no ids.`,
      hint: `Name the columns that tell its rows apart, as in \`key: [number]\`${isView(relation) ? '' : `, or run: ALTER TABLE ${table} ADD PRIMARY KEY (…);`}`,
    });
    return undefined;
  }
  const key = findColumns(names, relation, report);
  if (!key) return undefined;
  const unsuited = key.find((column) => !canBeKey(column));
  if (unsuited) {
    report({
      code: 'unsupported_key',
      message: `${table}.${showName(unsuited.name)} is of type ${unsuited.declared}, which cannot be part of an id.`,
      hint: 'Name other unique columns with `key`: integers, numerics, text, UUIDs, enums, dates or times.',
    });
    return undefined;
  }
  const isUnique = relation.indexes.some(
    ({ isUnique, isPartial, columns }) =>
      isUnique && !isPartial && columns.every((name) => name !== null && names.includes(name)),
  );
  if (isUnique || isView(relation)) return key;
  report({
    code: 'key_not_unique',
    message: `Nothing keeps two rows of ${table} from having the same ${showNames(key)}.`,
    hint: `Run: CREATE UNIQUE INDEX ON ${table} (${showNames(key)});`,
  });
  return undefined;
}

function mapField(
  field: Field,
  relation: Relation,
  target: Keyed | undefined,
  report: Report,
): MappedField | undefined {
  const [first, ...others] = findColumns(field.columns ?? [], relation, report) ?? [];
  if (!first) return undefined;
  const columns = [first, ...others] as const;
  const misfit = columns.find(({ type }) => !canHold(type, field.shape));
  if (misfit) {
    const place = `${showTable(relation)}.${showName(misfit.name)}`;
    report({
      code: 'column_type',
      message: `${place} is of type ${misfit.declared}, which cannot hold a field of type ${field.shape.type}.`,
      hint:
        misfit.type.kind === 'float' && field.shape.type === 'currency'
          ? `Floating-point numbers are not exact, so they cannot be money. Run: ALTER TABLE ${showTable(relation)} ALTER ${showName(misfit.name)} TYPE numeric;`
          : "Give the field the column's type. `countersign connect postgres` writes it for you.",
    });
    return undefined;
  }
  if (!target && others.length > 0) {
    report({
      code: 'reference_columns',
      message: `${showNames(columns)} of ${showTable(relation)} refer to an entity that has no composite key.`,
      hint: 'Name one column, or give that entity its `table`.',
    });
    return undefined;
  }
  const mismatch = target && keyMismatch(columns, relation, target);
  if (!mismatch) return { field, columns, target };
  report({
    code: 'reference_columns',
    message: `${showNames(columns)} of ${showTable(relation)} ${mismatch}, but the id of a row of ${showTable(target.relation)} is its ${showNames(target.key)}.`,
    hint: "Give `column` one column for each of that key's, in its order, or give that entity another `key`.",
  });
  return undefined;
}

/** Were a reference to hold anything but its target's key, rules would read one row and the application another. */
function keyMismatch(columns: readonly Column[], relation: Relation, target: Keyed): string | undefined {
  if (columns.length !== target.key.length) return 'has another number of columns';
  const declared = relation.foreignKeys.filter(
    (key) =>
      isSameTable(key.target, target.relation) &&
      key.columns.length === columns.length &&
      columns.every(({ name }) => key.columns.includes(name)),
  );
  const agrees = declared.some((key) =>
    columns.every(
      ({ name }, place) => key.targetColumns[key.columns.indexOf(name)] === target.key[place]?.name,
    ),
  );
  return declared[0] && !agrees ? `refers to other columns by ${showName(declared[0].name)}` : undefined;
}

function findColumns(names: readonly string[], relation: Relation, report: Report): Column[] | undefined {
  const known = new Map(relation.columns.map((column) => [column.name, column]));
  for (const name of names.filter((each) => !known.has(each))) {
    report({
      code: 'no_such_column',
      message: `${showTable(relation)} has no column ${showName(name)}.`,
      hint: suggestion(name, known.keys()),
    });
  }
  const columns = names.flatMap((name) => known.get(name) ?? []);
  return columns.length === names.length ? columns : undefined;
}
