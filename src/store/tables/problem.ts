import pg from 'pg';
import type { TableName } from '../../core/contract/contract.js';

/** Something that the contract needs of the database, and does not find there. */
export interface Problem {
  /** Stable, so tools may match on it. */
  readonly code: string;
  readonly entity: string;
  readonly field?: string;
  readonly message: string;
  /** What to do, with the SQL where some would mend it. */
  readonly hint: string;
  /** The actions that it makes unsafe or impossible. A check leaves them out if the entity cannot be used at all. */
  readonly actions?: readonly string[];
  /** It endangers no rule, so nothing is refused or suspended for it. */
  readonly isWarning?: true;
}

/** A name as a person would type it in SQL. Keywords are rare as names, but would not parse bare. */
export function showName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !reserved.has(name) ? name : pg.escapeIdentifier(name);
}

export function showTable({ schema, name }: TableName): string {
  return `${showName(schema)}.${showName(name)}`;
}

export function showNames(columns: readonly { readonly name: string }[]): string {
  return columns.map(({ name }) => showName(name)).join(', ');
}

const reserved = new Set(
  `all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation column
  concurrently constraint create cross current_catalog current_date current_role current_schema current_time
  current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign freeze from
  full grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit localtime
  localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references returning right
  select session_user similar some symmetric system_user table tablesample then to trailing true union unique user using
  variadic verbose when where window with`.split(/\s+/),
);
