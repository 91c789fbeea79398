/** Keeps a tenant to its own rows of a table that all tenants share. */
import type { Entity } from '../../core/contract/contract.js';
import { tenantSetting } from '../postgres/shared-pool.js';
import type { Catalog, Column, Relation } from './catalog.js';
import { castSql, columnSql, compareSql, textSql } from './column-values.js';
import { showName, showTable, type Problem } from './problem.js';
import { castableText, isExact } from './row-key.js';

/** The name comes from the connection, so it is in no statement's text. */
const nameSql = `current_setting('${tenantSetting}')`;

export interface TenantColumn {
  readonly column: Column;
  /** What a new row gets there. `undefined` if the column cannot hold this tenant's name, which then has no rows. */
  readonly text: string | undefined;
}

/**
 * True for the tenant's own rows. The first test lets an index serve. The second tells apart names that the column's
 * type takes for equal, such as `7` and `07`.
 */
export function ownRowSql(tenant: TenantColumn | undefined, row: string): string {
  if (!tenant) return 'true';
  const { column, text } = tenant;
  if (text === undefined) return 'false';
  const spelling = `${textSql(column.type, columnSql(column, row))} COLLATE "C"`;
  return `(${compareSql(column, row, '=', castSql(column.type, nameSql))} AND ${spelling} = ${nameSql})`;
}

/** The column, or what is wrong. `undefined` if there are no tenants, and the entity names none. */
export function findTenantColumn(
  { tenantColumn: name }: Entity,
  relation: Relation,
  { tenant, hasWorkers }: Catalog,
): TenantColumn | Omit<Problem, 'entity'> | undefined {
  const table = showTable(relation);
  if (hasWorkers) {
    return {
      code: 'tenants_on_workers',
      message: `Each tenant's log is on a Citus worker, so a write to ${table} could not commit with it on one node.`,
      hint: 'Remove `table`, and let Countersign store the entity or reach it through a connector.',
    };
  }
  if (name === undefined) {
    if (tenant === undefined) return undefined;
    return {
      code: 'no_tenant_column',
      message: `All tenants share ${table}, and nothing says whose each row is.`,
      hint: "Name the column that holds the tenant's name, as in `tenant_column: org_id`.",
    };
  }
  if (tenant === undefined) {
    return {
      code: 'no_tenants',
      message: `${table} has a \`tenant_column\`, but this service has no tenants, so every caller would reach every row.`,
      hint: 'Set COUNTERSIGN_TENANT_CLAIM, or remove `tenant_column`.',
    };
  }
  const column = relation.columns.find((each) => each.name === name);
  if (!column)
    return {
      code: 'no_such_column',
      message: `${table} has no column ${showName(name)}.`,
      hint: 'Write it as the database spells it.',
    };
  if (['text', 'char', 'integer', 'uuid', 'enum'].includes(column.type.kind) && isExact(column))
    return { column, text: castableText(column.type, tenant) };
  return {
    code: 'column_type',
    message: `${table}.${showName(name)} is of type ${column.declared}, which cannot keep the names of tenants apart.`,
    hint: 'Name a column of text that compares exactly, or of integers, UUIDs or an enum.',
  };
}
