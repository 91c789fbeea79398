/** From a URL to a session that the code can rely on, directly or through a pooler. */
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { lacksTls, takeTlsChoices, tlsAdvice } from './tls.js';

export const connectTimeoutMs = 5_000;
export const statementTimeoutMs = 15_000;
const loginRefused = /^(28000|08P01)$/;
const poolerProbeRounds = 4;

/**
 * What the code relies on, whatever the defaults of the server, the role or the URL. They are set after connecting,
 * since a pooler refuses them as start-up options. That also leaves the session's default time zone as the one that
 * an application's triggers expect. JIT is off because compiling a query on a large table takes far longer than
 * reading its few rows. A reply promises that its commit is on disk, and settings stricter than `on` are left alone.
 */
export const sessionSettingsSql = `
  SET datestyle = ISO; SET timezone = 'UTC'; SET jit = off;
  SET default_transaction_isolation = 'read committed'; SET statement_timeout = ${statementTimeoutMs};
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

/** Lends a session whose commits are durable. `config` opens more in the same way, which then need `sessionSettingsSql`. */
export async function withClient<T>(
  setting: string,
  url: string,
  use: (client: pg.Client, config: pg.ClientConfig) => Promise<T>,
): Promise<T> {
  let client: pg.Client | undefined;
  try {
    let config: pg.ClientConfig;
    [client, config] = await connectByFirst(configsOf(setting, url));
    // Before anything is set, which in a shared session would reach other programs.
    await requireOwnSession(setting, client, config);
    await client.query(sessionSettingsSql);
    return await use(client, config);
  } catch (error) {
    if (error instanceof CountersignError) throw error;
    throw new CountersignError(
      'database_unavailable',
      `Cannot use the database in ${setting}: ${cause(error)}`,
    );
  } finally {
    await client?.end();
  }
}

export function survive(): void {
  // An unheard `error` event ends the process. Queries on the lost connection fail, and the pool replaces it.
}

function configsOf(setting: string, url: string): pg.ClientConfig[] {
  // URL refuses `user@/database`, the usual way to write a socket URL, unless it is given a host.
  const parsed = URL.parse(url) ?? URL.parse(url.replace('@/', '@localhost/'));
  if (parsed === null || !['postgres:', 'postgresql:'].includes(parsed.protocol)) {
    throw new CountersignError(
      'invalid_database_url',
      `${setting} must look like postgres://user:password@host:5432/database, with special characters in the password percent-encoded.`,
    );
  }
  return takeTlsChoices(setting, parsed).map((ssl) => ({
    connectionString: parsed.href,
    ssl,
    fallback_application_name: 'countersign',
    connectionTimeoutMillis: connectTimeoutMs,
    keepAlive: true,
  }));
}

async function connect(config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client(config).on('error', survive);
  try {
    await client.connect();
    return client;
  } catch (error) {
    await client.end();
    throw error;
  }
}

/** Goes on to the next way only if the server has turned this one down. */
async function connectByFirst(configs: readonly pg.ClientConfig[]): Promise<[pg.Client, pg.ClientConfig]> {
  const failures: unknown[] = [];
  for (const config of configs) {
    try {
      return [await connect(config), config];
    } catch (error) {
      if (configs.length === 1 || !lacksTls(error)) failures.push(error);
      if (!lacksTls(error) && !(error instanceof pg.DatabaseError && loginRefused.test(error.code ?? '')))
        break;
    }
  }
  throw new AggregateError(failures);
}

/**
 * A pooler in transaction mode hands each statement to any of its sessions. Two clients that take turns then share
 * one, or do not keep theirs. Search paths, prepared statements and advisory locks would all go astray.
 */
async function requireOwnSession(setting: string, client: pg.Client, config: pg.ClientConfig): Promise<void> {
  const backendOf = async (each: pg.Client): Promise<number | undefined> =>
    (await each.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
  const ours = await backendOf(client);
  // Only a pooler greets its client with an id that is not the backend's.
  if (ours === (client as pg.Client & { processID: number }).processID) return;
  const other = await connect(config);
  try {
    const theirs = await backendOf(other);
    let isOwn = theirs !== ours;
    for (let round = 0; isOwn && round < poolerProbeRounds; round++)
      for (const each of [client, client, other])
        isOwn &&= (await backendOf(each)) === (each === client ? ours : theirs);
    if (isOwn) return;
  } finally {
    await other.end();
  }
  throw new CountersignError(
    'unsupported_database',
    `${setting} leads to a pooler in transaction mode or statement mode, and Countersign needs sessions of its own. Use your host's direct or session-mode address, or in PgBouncer, set pool_mode = session for this database or user.`,
  );
}

function cause(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return [...new Set(error.errors.map(cause))].join('; ');
  if (!(error instanceof Error)) return String(error);
  const advice =
    error instanceof pg.DatabaseError && error.code === '42501'
      ? 'Migrations and key rotation need a role that owns the schema, or may create it in the database: see COUNTERSIGN_MIGRATION_URL.'
      : error.message === 'unsupported startup parameter: options'
        ? 'The pooler takes no `options` in the URL. Name the schema in COUNTERSIGN_SCHEMA, and give other settings to the role.'
        : tlsAdvice(error);
  return advice ? `${error.message}. ${advice}` : error.message;
}
