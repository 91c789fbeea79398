/**
 * All that differs in a database with Citus. Each tenant's schema is then one shard on one worker, and the home
 * schema stays on the coordinator. Statements are the same everywhere: docs/internals/citus.md says how to write one.
 */
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { headSql } from './log-head.js';

export type Settings = Readonly<Record<string, string | number>>;

/** A worker that does not answer must not keep connections that other workers' tenants need. */
const workerTimeoutSql = "SET citus.node_connection_timeout = '3s'";

/**
 * A condition that always holds, for an `INSERT … SELECT` that reads a table. Citus 13 sends its worker malformed SQL
 * for one that calls a stable function, but with a volatile one it selects first and inserts after.
 */
export const selectFirst = '(SELECT random()) >= 0';

const coordinatorConnections = new WeakSet<pg.ClientBase>();

export async function hasCitus(client: pg.ClientBase | pg.Pool): Promise<boolean> {
  const { rowCount } = await client.query("SELECT FROM pg_catalog.pg_extension WHERE extname = 'citus'");
  return rowCount === 1;
}

/** For each new connection of a pool. */
export async function noticeCitus(client: pg.ClientBase): Promise<void> {
  if (!(await hasCitus(client))) return;
  coordinatorConnections.add(client);
  await client.query(workerTimeoutSql);
}

export function isOnCitus(client: pg.ClientBase): boolean {
  return coordinatorConnections.has(client);
}

/**
 * Begins a transaction that stays on the node which has the schema's tables. A worker inherits nothing of the
 * session, so it is given `settings` by a query that names a table, and therefore runs there.
 */
export function beginSql(client: pg.ClientBase, settings: Settings): string {
  if (!isOnCitus(client)) return 'BEGIN';
  const calls = Object.entries(settings).map(([name, value]) => `set_config('${name}', '${value}', true)`);
  return `BEGIN; SELECT stay_on_node(); SELECT ${calls.join(', ')} FROM ${headSql}`;
}

/**
 * For a transaction that migrates. Tables are made on the coordinator alone, so no worker need be up for the home
 * schema. Without Citus these settings mean nothing.
 */
export function migrationSettingsSql(isDistributed: boolean): string {
  return `SET LOCAL citus.enable_ddl_propagation = ${isDistributed ? 'on' : 'off'};
    SET LOCAL citus.enable_schema_based_sharding = off; SET LOCAL citus.use_citus_managed_tables = off;
    SET LOCAL citus.multi_shard_modify_mode = sequential; SET LOCAL citus.enable_unsafe_triggers = on`;
}

export async function isDistributed(client: pg.ClientBase, schema: string): Promise<boolean> {
  const { rowCount } = await client.query(
    'SELECT FROM pg_dist_schema JOIN pg_namespace ON oid = schemaid WHERE nspname = $1',
    [schema],
  );
  return rowCount === 1;
}

/** Moves the schema, with its rows and triggers, to a worker that Citus chooses. */
export async function distribute(client: pg.ClientBase, schema: string): Promise<void> {
  // Citus moves a schema between workers by logical replication, which refuses unlogged tables.
  const { rows } = await client.query<{ name: string }>(
    `SELECT oid::regclass::text AS name FROM pg_class
     WHERE relnamespace = $1::regnamespace AND relkind = 'r' AND relpersistence = 'u'`,
    [pg.escapeIdentifier(schema)],
  );
  for (const { name } of rows) await client.query(`ALTER TABLE ${name} SET LOGGED`);
  await client.query(migrationSettingsSql(true));
  await client.query('SELECT citus_schema_distribute($1)', [pg.escapeIdentifier(schema)]);
}

const unsuitableSql = `SELECT concat_ws(', ',
  CASE WHEN current_setting('synchronous_commit') = 'off' THEN 'synchronous_commit = on' END,
  CASE WHEN current_setting('timezone') !~ '^(Etc/)?(UTC|GMT)$' THEN 'timezone = UTC' END,
  CASE WHEN current_setting('datestyle') NOT LIKE 'ISO%' THEN 'datestyle = ISO' END)`;

/** A statement outside a transaction has only a worker's own settings. One that is down does not stop the start. */
export async function assertSuitableWorkers(client: pg.ClientBase): Promise<void> {
  if (!(await hasCitus(client))) return;
  await client.query(workerTimeoutSql);
  const { rows } = await client.query<{ worker: string; needs: string }>(
    `SELECT nodename || ':' || nodeport AS worker, result AS needs FROM run_command_on_workers($1)
     WHERE success AND result <> '' ORDER BY 1`,
    [unsuitableSql],
  );
  if (rows.length === 0) return;
  throw new CountersignError(
    'unsupported_database',
    `${rows.map(({ worker, needs }) => `The Citus worker ${worker} needs ${needs}.`).join(' ')} Set that in its postgresql.conf, or for the role in DATABASE_URL with ALTER ROLE … SET.`,
  );
}
