import assert from 'node:assert';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { PrismaClient } from '../generated/client.js';
import { locate, type SearchPath } from './installation.js';
import { KeyFence } from './key-fence.js';
import { migrate } from './migrate.js';

const oldestMajorVersion = 15;
const connectTimeoutMs = 5_000;
const statementTimeoutMs = 15_000;
/** A server that has vanished reports no time-out of its own, so the client gives up a little later. */
const silenceTimeoutMs = statementTimeoutMs + 5_000;
const maxReadConnections = 6;
const maxLookupConnections = 5;
const maxAuditConnections = 3;
const maxWriterConnections = 2;
const maxCallConnections = 4;

/** What the code relies on, whatever the defaults of the server, the role or the URL. */
const sessionSettings = [
  'datestyle=ISO',
  'default_transaction_isolation=read\\ committed',
  // On a large table, compiling a query takes far longer than the few rows that it reads.
  'jit=off',
];

/**
 * Lets the demo fill a new log with days gone by; undefined is the present. No setting or option of `serve`
 * leads to it, and the log's time still runs neither backwards nor ahead of the database's.
 */
export type PastClock = () => Date | undefined;

export interface DatabaseSettings {
  readonly pastClock?: PastClock | undefined;
  readonly url: string;
  /** An owner role for migrations. The role in `url` is then granted only what the service needs. */
  readonly migrationUrl?: string | undefined;
  /** Absent: see `locate`. */
  readonly schema?: string | undefined;
}

interface Session {
  readonly majorVersion: number;
  readonly encoding: string;
  readonly database: string;
  readonly searchPath: SearchPath;
  readonly role: string;
  readonly synchronousCommit: string;
}

export class Database {
  /** For lists and background work. No proposal waits for it. */
  readonly pool: pg.Pool;
  /** For the auditor's queries and exports, so that only a few of them run at once. */
  readonly auditPool: pg.Pool;
  /** For short, indexed reads, such as the active contract or a repeated decision. Proposals wait for it. */
  readonly lookupPool: pg.Pool;
  /** Runs on `lookupPool`. */
  readonly prisma: PrismaClient;
  /** Runs on `pool`. */
  readonly listPrisma: PrismaClient;
  /** Runs on `auditPool`. */
  readonly auditPrisma: PrismaClient;
  /** Pipelined, and kept for the batch writer so that slow reads cannot starve it. */
  readonly writerPool: pg.Pool;
  /** For the queue of calls, whose transactions are all short. */
  readonly callPool: pg.Pool;
  readonly keyFence = new KeyFence();
  /** Runs on each new connection of the writer, which after a failover leads to another server. */
  beforeWriting: ((client: pg.ClientBase) => Promise<void>) | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    config: pg.ClientConfig,
    readonly schema: string,
    readonly pastClock?: PastClock,
  ) {
    const connection = { ...config, onConnect: this.#admit };
    this.pool = createPool({ ...connection, max: maxReadConnections, query_timeout: silenceTimeoutMs });
    this.auditPool = createPool({ ...connection, max: maxAuditConnections, query_timeout: silenceTimeoutMs });
    this.lookupPool = createPool({
      ...connection,
      max: maxLookupConnections,
      query_timeout: silenceTimeoutMs,
    });
    const writing = { ...config, onConnect: this.#admitWriter };
    this.writerPool = createPool({
      ...writing,
      max: maxWriterConnections,
      pipeline: true,
      idleTimeoutMillis: 0,
    });
    this.callPool = createPool({ ...connection, max: maxCallConnections, query_timeout: silenceTimeoutMs });
    const prismaOn = (pool: pg.Pool): PrismaClient =>
      new PrismaClient({ adapter: new PrismaPg(pool, { schema }) });
    this.prisma = prismaOn(this.lookupPool);
    this.listPrisma = prismaOn(this.pool);
    this.auditPrisma = prismaOn(this.auditPool);
  }

  readonly #admit = async (client: pg.ClientBase): Promise<void> => {
    await useOnly(client, this.schema);
    await this.keyFence.admit(client);
  };

  readonly #admitWriter = async (client: pg.ClientBase): Promise<void> => {
    await this.#admit(client);
    await this.beforeWriting?.(client);
  };

  /** Waits for connections that are in use. May be called more than once. */
  close(): Promise<void> {
    const clients = [this.prisma, this.listPrisma, this.auditPrisma];
    return (this.#closed ??= Promise.all(clients.map((client) => client.$disconnect())).then(async () => {
      const pools = [this.pool, this.auditPool, this.lookupPool, this.writerPool, this.callPool];
      await Promise.all(pools.map((pool) => pool.end()));
    }));
  }
}

/** Checks the server and migrates it. Any number of replicas may do so at once. */
export async function openDatabase(settings: DatabaseSettings): Promise<Database> {
  const { url, migrationUrl, pastClock } = settings;
  const service = await withClient('DATABASE_URL', url, describeSession);
  assertSupported(service);

  const schema = await withClient(ownerSettingOf(migrationUrl), migrationUrl ?? url, async (client) => {
    const owner = await describeOwner(client, service);
    return migrate(client, {
      schema: settings.schema,
      searchPath: service.searchPath,
      serviceRole: service.role,
      migratingRole: owner.role,
    });
  });

  // A reply promises that its commit is on disk. Settings stricter than `on` are left as they are.
  const durability = service.synchronousCommit === 'off' ? ['synchronous_commit=on'] : [];
  return new Database(connectionConfig('DATABASE_URL', url, durability), schema, pastClock);
}

/** Lends a connection of the role that owns the service's tables, whose commits are durable. It migrates nothing. */
export async function withOwner<T>(
  { url, migrationUrl, schema }: DatabaseSettings,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const service = await withClient('DATABASE_URL', url, describeSession);
  assertSupported(service);
  return withClient(ownerSettingOf(migrationUrl), migrationUrl ?? url, async (client) => {
    const owner = await describeOwner(client, service);
    const location = await locate(client, schema, service.searchPath);
    await useOnly(client, location.foundIn ?? location.schema);
    if (owner.synchronousCommit === 'off') await client.query('SET synchronous_commit = on');
    return use(client);
  });
}

/**
 * With no other schema on the path, an application's table or function is never taken for one of ours. The time zone
 * is set here and not on connecting, so that the session's default stays the one that an application's triggers expect.
 */
async function useOnly(client: pg.ClientBase, schema: string): Promise<void> {
  await client.query(`SET search_path = ${pg.escapeIdentifier(schema)}; SET timezone = 'UTC'`);
}

function ownerSettingOf(migrationUrl: string | undefined): string {
  return migrationUrl === undefined ? 'DATABASE_URL' : 'COUNTERSIGN_MIGRATION_URL';
}

async function describeOwner(client: pg.Client, service: Session): Promise<Session> {
  const owner = await describeSession(client);
  if (owner.database === service.database) return owner;
  throw unsupported('COUNTERSIGN_MIGRATION_URL and DATABASE_URL must name the same database.');
}

function connectionConfig(setting: string, url: string, extraSettings: string[] = []): pg.ClientConfig {
  // URL refuses `user@/database`, the usual way to write a socket URL, unless it is given a host.
  const parsed = URL.parse(url) ?? URL.parse(url.replace('@/', '@localhost/'));
  if (parsed === null || !['postgres:', 'postgresql:'].includes(parsed.protocol)) {
    throw new CountersignError(
      'invalid_database_url',
      `${setting} must look like postgres://user:password@host:5432/database, with special characters in the password percent-encoded.`,
    );
  }
  // pg lets the URL's options replace those given beside it, so ours are appended there: the last one wins.
  const options = [...sessionSettings, ...extraSettings].map((assignment) => `-c ${assignment}`);
  parsed.searchParams.set('options', [...parsed.searchParams.getAll('options'), ...options].join(' '));
  return {
    connectionString: parsed.href,
    fallback_application_name: 'countersign',
    connectionTimeoutMillis: connectTimeoutMs,
    statement_timeout: statementTimeoutMs,
    keepAlive: true,
  };
}

function createPool(config: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool(config);
  pool.on('error', survive);
  pool.on('connect', (client) => client.on('error', survive));
  return pool;
}

function survive(): void {
  // An unheard `error` event ends the process. Queries on the lost connection fail, and the pool replaces it.
}

export async function withClient<T>(
  setting: string,
  url: string,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  let client: pg.Client | undefined;
  try {
    client = new pg.Client(connectionConfig(setting, url)).on('error', survive);
    await client.connect();
    await client.query("SET timezone = 'UTC'");
    return await use(client);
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

function cause(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return error.errors.map(cause).join('; ');
  if (error instanceof pg.DatabaseError && error.code === '42501') {
    return `${error.message}. Migrations and key rotation need a role that owns the schema, or may create it in the database: see COUNTERSIGN_MIGRATION_URL.`;
  }
  return error instanceof Error ? error.message : String(error);
}

async function describeSession(client: pg.Client): Promise<Session> {
  const { rows } = await client.query<Session>(`
    SELECT current_setting('server_version_num')::int / 10000 AS "majorVersion",
           current_setting('server_encoding') AS encoding,
           current_setting('synchronous_commit') AS "synchronousCommit",
           current_database() AS database, current_user AS role,
           json_build_object('schemas', current_schemas(false), 'isChosen', source = 'client') AS "searchPath"
    FROM pg_settings WHERE name = 'search_path'`);
  const [session] = rows;
  assert(session);
  return session;
}

function assertSupported(session: Session): void {
  if (session.majorVersion < oldestMajorVersion) {
    throw unsupported(
      `Countersign needs PostgreSQL ${oldestMajorVersion} or later; the server runs ${session.majorVersion}.`,
    );
  }
  if (session.encoding !== 'UTF8') {
    throw unsupported(`The database's encoding is ${session.encoding}. Create it with ENCODING 'UTF8'.`);
  }
}

function unsupported(message: string): CountersignError {
  return new CountersignError('unsupported_database', message);
}
