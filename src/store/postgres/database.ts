import assert from 'node:assert';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { PrismaClient } from '../generated/client.js';
import { WorkClock } from '../work-clock.js';
import { chargePool, type PoolUse } from './charged-pool.js';
import { assertSuitableWorkers, noticeCitus } from './citus.js';
import { sessionSettingsSql, statementTimeoutMs, survive, withClient } from './connection.js';
import { locate, type SearchPath } from './installation.js';
import { KeyFence } from './key-fence.js';
import { migrate, type Roles } from './migrate.js';
import { Arrivals } from '../arrivals.js';
import { SharedPool, TenantPool } from './shared-pool.js';
import { SharedPrisma } from './shared-prisma.js';
import { tenantSchema, tenantSchemas, upgradeTenants } from './tenant-schemas.js';
import { storeRetention, type RetentionAges } from './retention-ages.js';

const oldestMajorVersion = 15;
/** A server that has vanished reports no time-out of its own, so the client gives up a little later. */
const silenceTimeoutMs = statementTimeoutMs + 5_000;
/** For a log that has the pools to itself, and for all tenants together. */
const maxConnections = {
  read: { alone: 6, shared: 8 },
  lookup: { alone: 5, shared: 8 },
  audit: { alone: 3, shared: 4 },
  writer: { alone: 2, shared: 12 },
  call: { alone: 4, shared: 6 },
};
type PoolName = keyof typeof maxConnections;
const uses: Record<PoolName, PoolUse> = {
  read: 'paced',
  lookup: 'charged',
  audit: 'paced',
  writer: 'shared',
  call: 'shared',
};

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
  /** Absent if the installation has no tenants. */
  readonly homeTenant?: string | undefined;
  /** Absent: as it is stored. */
  readonly retention?: RetentionAges | undefined;
}

/** What the home tenant opens, and all tenants use. */
interface Shared {
  readonly pools: Map<PoolName, SharedPool>;
  readonly prisma: SharedPrisma;
  readonly clock: WorkClock;
  readonly arrivals: Arrivals;
}

interface Tenancy {
  readonly name: string;
  readonly settings: DatabaseSettings;
  readonly roles: Roles;
  /** Absent for the home tenant. */
  readonly shared?: Shared | undefined;
}

interface Session {
  readonly majorVersion: number;
  readonly encoding: string;
  readonly database: string;
  readonly searchPath: SearchPath;
  readonly role: string;
}

/** One log's schema. Every connection that it hands out has that schema as its whole search path. */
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
  /** These two are the same for all tenants. */
  readonly clock: WorkClock;
  readonly arrivals: Arrivals;
  readonly keyFence = new KeyFence();
  /** Runs on each new connection of the writer, which after a failover leads to another server. */
  beforeWriting: ((client: pg.ClientBase) => Promise<void>) | undefined;
  #closed: Promise<void> | undefined;
  readonly #shared: Shared | undefined;

  constructor(
    private readonly config: pg.ClientConfig,
    readonly schema: string,
    readonly pastClock?: PastClock,
    private readonly tenancy?: Tenancy,
  ) {
    const greetWriter = async (client: pg.ClientBase): Promise<void> => this.beforeWriting?.(client);
    const clock = (this.clock = tenancy?.shared?.clock ?? new WorkClock());
    const arrivals = (this.arrivals = tenancy?.shared?.arrivals ?? new Arrivals());
    const shared =
      tenancy &&
      (tenancy.shared ?? {
        pools: new Map<PoolName, SharedPool>(),
        prisma: new SharedPrisma(),
        clock,
        arrivals,
      });
    const poolFor = (name: PoolName, options: pg.PoolConfig, greet?: typeof greetWriter): pg.Pool => {
      const onConnect = async (client: pg.ClientBase): Promise<void> => {
        await client.query(`${sessionSettingsSql}; ${useOnlySql(schema)}`);
        await noticeCitus(client);
        await this.keyFence.admit(client);
        if (!shared) await greet?.(client);
      };
      const max = maxConnections[name][shared ? 'shared' : 'alone'];
      const connection = { ...config, ...options, onConnect };
      const create = (): pg.Pool => createPool({ ...connection, max });
      if (!tenancy || !shared) return chargePool(create(), clock, uses[name], max);
      const pool = shared.pools.get(name) ?? new SharedPool(create());
      shared.pools.set(name, pool);
      const ofTenant = new TenantPool(pool, { schema, name: tenancy.name }, greet);
      // A tenant gets at most half of a shared pool.
      return chargePool(ofTenant, clock, uses[name], max / 2);
    };
    const patient = { query_timeout: silenceTimeoutMs };
    this.pool = poolFor('read', patient);
    this.auditPool = poolFor('audit', patient);
    this.lookupPool = poolFor('lookup', patient);
    this.writerPool = poolFor(
      'writer',
      { pipeline: true, ...(!shared && { idleTimeoutMillis: 0 }) },
      greetWriter,
    );
    this.callPool = poolFor('call', patient);
    const prismaOn = (pool: pg.Pool): PrismaClient =>
      shared ? shared.prisma.on(pool) : new PrismaClient({ adapter: new PrismaPg(pool, { schema }) });
    this.prisma = prismaOn(this.lookupPool);
    this.listPrisma = prismaOn(this.pool);
    this.auditPrisma = prismaOn(this.auditPool);
    this.#shared = shared;
  }

  get hasTenants(): boolean {
    return this.tenancy !== undefined;
  }

  /** The name of the tenant whose log this is. Absent if the installation has no tenants. */
  get tenant(): string | undefined {
    return this.tenancy?.name;
  }

  /** Another tenant's schema, on the home tenant's connections. It holds nothing, and is not closed. */
  ofTenant({ id, name }: { readonly id: string; readonly name: string }): Database {
    assert(this.tenancy && !this.tenancy.shared, 'Tenants are reached from the home tenant.');
    const tenancy = { ...this.tenancy, name, shared: this.#shared };
    return new Database(this.config, tenantSchema(this.schema, id), this.pastClock, tenancy);
  }

  /** Lends a connection that may make and drop the schemas of tenants. */
  asOwner<T>(use: (client: pg.Client, roles: Roles) => Promise<T>): Promise<T> {
    assert(this.tenancy, 'Only tenants need an owner once the service has started.');
    const { settings, roles } = this.tenancy;
    return withClient(
      ownerSettingOf(settings.migrationUrl),
      settings.migrationUrl ?? settings.url,
      (client) => use(client, roles),
    );
  }

  /** Waits for connections that are in use. May be called more than once. */
  close(): Promise<void> {
    const shared = this.#shared;
    const clients = [this.prisma, this.listPrisma, this.auditPrisma];
    const own = [this.pool, this.auditPool, this.lookupPool, this.writerPool, this.callPool];
    const end = async (): Promise<void> => {
      await (shared ? shared.prisma.close() : Promise.all(clients.map((client) => client.$disconnect())));
      await Promise.all([...(shared?.pools.values() ?? own)].map((pool) => pool.end()));
    };
    return (this.#closed ??= end());
  }
}

/** Checks the server and migrates it, with every tenant. Any number of replicas may do so at once. */
export async function openDatabase(settings: DatabaseSettings): Promise<Database> {
  const { url, migrationUrl, pastClock, homeTenant } = settings;
  const [service, config] = await withClient('DATABASE_URL', url, async (client, config) => {
    if (homeTenant !== undefined) await assertSuitableWorkers(client);
    return [await describeSession(client), config] as const;
  });
  assertSupported(service);

  const { schema, roles } = await withClient(
    ownerSettingOf(migrationUrl),
    migrationUrl ?? url,
    async (client) => {
      const owner = await describeOwner(client, service);
      const roles = { serviceRole: service.role, migratingRole: owner.role };
      const schema = await migrate(client, {
        schema: settings.schema,
        searchPath: service.searchPath,
        ...roles,
      });
      await upgradeTenants(client, schema, roles);
      if (settings.retention)
        await storeRetention(client, schema, settings.retention, () => tenantSchemas(client, schema));
      return { schema, roles };
    },
  );

  const tenancy = homeTenant === undefined ? undefined : { name: homeTenant, settings, roles };
  return new Database(config, schema, pastClock, tenancy);
}

/** Lends a connection of the role that owns the service's tables, whose commits are durable. It migrates nothing. */
export async function withOwner<T>(
  { url, migrationUrl, schema }: DatabaseSettings,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const service = await withClient('DATABASE_URL', url, describeSession);
  assertSupported(service);
  return withClient(ownerSettingOf(migrationUrl), migrationUrl ?? url, async (client) => {
    await describeOwner(client, service);
    const location = await locate(client, schema, service.searchPath);
    await client.query(useOnlySql(location.foundIn ?? location.schema));
    return use(client);
  });
}

/** With no other schema on the path, an application's table or function is never taken for one of ours. */
function useOnlySql(schema: string): string {
  return `SET search_path = ${pg.escapeIdentifier(schema)}`;
}

function ownerSettingOf(migrationUrl: string | undefined): string {
  return migrationUrl === undefined ? 'DATABASE_URL' : 'COUNTERSIGN_MIGRATION_URL';
}

async function describeOwner(client: pg.Client, service: Session): Promise<Session> {
  const owner = await describeSession(client);
  if (owner.database === service.database) return owner;
  throw unsupported('COUNTERSIGN_MIGRATION_URL and DATABASE_URL must name the same database.');
}

function createPool(config: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool(config);
  pool.on('error', survive);
  pool.on('connect', (client) => client.on('error', survive));
  return pool;
}

async function describeSession(client: pg.Client): Promise<Session> {
  const { rows } = await client.query<Session>(`
    SELECT current_setting('server_version_num')::int / 10000 AS "majorVersion",
           current_setting('server_encoding') AS encoding,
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
