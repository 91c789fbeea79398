/** Connections that all tenants take turns on. A tenant only ever gets one whose search path is its own schema. */
import pg from 'pg';
import { answerWith } from './charged-pool.js';
import { endLockWaits } from './lock-waits.js';

/** A backend keeps plans and catalog entries for every schema that it has served, so it is replaced after this many. */
const maxSchemasPerConnection = 64;
/** A tenant is stalled if it waits this long for a lock, or loses a connection that it has held this long. */
const stallMs = 500;
/** How long it then counts as stalled. This outlasts the time-out of any statement, so it lasts while the stall does. */
const stalledForMs = 30_000;

/** Holds the tenant's name on each connection. An application's policies and triggers may read it too. */
export const tenantSetting = 'countersign.tenant';

interface Tenant {
  readonly schema: string;
  readonly name: string;
}

type Greeting = (client: pg.ClientBase) => Promise<void>;
type Connected = Parameters<pg.Pool['connect']>[0];

const enterSql = `SELECT set_config('search_path', quote_ident($1), false), set_config('${tenantSetting}', $2, false), pg_backend_pid() AS pid`;

interface Visits {
  schema: string | undefined;
  /** As the server knows it. The one that the client is told may be a pooler's. */
  pid?: number;
  /** The schemas that it has served, numbered in that order. */
  readonly ordinals: Map<string, number>;
}

interface Share {
  readonly schema: string;
  held: number;
  readonly waiting: (() => void)[];
}

export class SharedPool {
  readonly #visits = new WeakMap<pg.ClientBase, Visits>();
  /** By schema, while it holds a connection or waits for one. */
  readonly #shares = new Map<string, Share>();
  /** In the order of their turns. */
  readonly #line = new Set<Share>();
  /** The connections that are lent out, and since when. */
  readonly #loans = new Map<Visits, number>();
  /** By schema, until when it counts as stalled. */
  readonly #stalled = new Map<string, number>();
  /** What stalled tenants may hold together. */
  readonly #stalledMax: number;
  #watch: NodeJS.Timeout | undefined;
  #free: number;

  constructor(private readonly pool: pg.Pool) {
    this.#free = pool.options.max;
    this.#stalledMax = Math.ceil(pool.options.max / 2);
  }

  /** A tenant waits for a connection. */
  get isContended(): boolean {
    return this.#line.size > 0;
  }

  /** `greet` runs the first time that a connection serves this schema. */
  async connect({ schema, name }: Tenant, greet?: Greeting): Promise<pg.PoolClient> {
    const leave = await this.#takeTurn(schema);
    const client = await this.pool.connect().catch((error: unknown) => {
      leave();
      throw error;
    });
    const visits = this.#visits.get(client) ?? { schema: undefined, ordinals: new Map<string, number>() };
    this.#visits.set(client, visits);
    const release = client.release.bind(client);
    const sinceMs = performance.now();
    this.#loans.set(visits, sinceMs);
    client.release = (isBroken) => {
      this.#loans.delete(visits);
      if (isBroken && performance.now() - sinceMs >= stallMs) this.#markStalled(schema);
      release(Boolean(isBroken) || visits.ordinals.size >= maxSchemasPerConnection);
      leave();
    };
    try {
      if (visits.schema !== schema) {
        const entering = { name: 'enter', text: enterSql, values: [schema, name] };
        visits.pid = (await client.query<{ pid: number }>(entering)).rows[0]?.pid;
      }
      visits.schema = schema;
      if (!visits.ordinals.has(schema)) await greet?.(client);
    } catch (error) {
      client.release(true);
      throw error;
    }
    if (!visits.ordinals.has(schema)) visits.ordinals.set(schema, visits.ordinals.size);
    return client;
  }

  ordinalOf(client: pg.ClientBase, schema: string): number | undefined {
    return this.#visits.get(client)?.ordinals.get(schema);
  }

  end(): Promise<void> {
    clearTimeout(this.#watch);
    return this.pool.end();
  }

  /** Resolves to what gives the place back. */
  #takeTurn(schema: string): Promise<() => void> {
    const share = this.#shares.get(schema) ?? { schema, held: 0, waiting: [] };
    this.#shares.set(schema, share);
    const tidy = (): void => {
      if (share.waiting.length > 0) return;
      this.#line.delete(share);
      if (share.held === 0) this.#shares.delete(schema);
    };
    const leave = (): void => {
      share.held--;
      this.#free++;
      tidy();
      this.#serve();
    };
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        share.waiting.splice(share.waiting.indexOf(enter), 1);
        tidy();
        reject(new Error('timeout exceeded when trying to connect'));
      }, this.pool.options.connectionTimeoutMillis);
      const enter = (): void => {
        clearTimeout(timer);
        resolve(leave);
      };
      share.waiting.push(enter);
      this.#line.add(share);
      this.#serve();
      this.#watchLine();
    });
  }

  #watchLine(): void {
    if (this.#watch || this.#line.size === 0) return;
    this.#watch = setTimeout(() => {
      // If the database cannot be reached, the pool is not what holds anybody up.
      void this.#makeRoom()
        .catch(() => undefined)
        .then(() => {
          this.#watch = undefined;
          this.#serve();
          this.#watchLine();
        });
    }, stallMs / 4).unref();
  }

  /** Tenants that stall at the same moment can take every connection before they are known as stalled. Those beyond their half lose theirs. */
  async #makeRoom(): Promise<void> {
    const isStarved = ({ schema, held }: Share): boolean => held === 0 && !this.#isStalled(schema);
    if (this.#free > 0 || ![...this.#line].some(isStarved)) return;
    const schemaByPid = new Map<number, string>();
    for (const [{ pid, schema }, sinceMs] of this.#loans)
      if (pid && schema && performance.now() - sinceMs >= stallMs) schemaByPid.set(pid, schema);
    if (schemaByPid.size <= this.#stalledMax) return;
    const limits = { afterMs: stallMs, spared: this.#stalledMax };
    const waiting = await endLockWaits(this.pool.options, [...schemaByPid.keys()], limits);
    for (const [pid, schema] of schemaByPid) if (waiting.includes(pid)) this.#markStalled(schema);
  }

  #markStalled(schema: string): void {
    this.#stalled.set(schema, performance.now() + stalledForMs);
  }

  #isStalled(schema: string): boolean {
    const untilMs = this.#stalled.get(schema);
    if (untilMs !== undefined && untilMs < performance.now()) this.#stalled.delete(schema);
    return this.#stalled.has(schema);
  }

  #heldByStalled(): number {
    let count = 0;
    for (const { schema, held } of this.#shares.values())
      if (held > 0 && this.#isStalled(schema)) count += held;
    return count;
  }

  /** A tenant gets another only while it holds fewer than are free. So one that stalls keeps at most half of what it found. */
  #serve(): void {
    for (const share of this.#line) {
      if (this.#free === 0) return;
      if (share.held >= this.#free) continue;
      if (this.#isStalled(share.schema) && this.#heldByStalled() >= this.#stalledMax) continue;
      share.held++;
      this.#free--;
      share.waiting.shift()?.();
      this.#line.delete(share);
      if (share.waiting.length > 0) this.#line.add(share);
    }
  }
}

/** One schema's view of a shared pool. It has no connections of its own: `query` too goes through `connect`. */
export class TenantPool extends pg.Pool {
  constructor(
    private readonly shared: SharedPool,
    private readonly tenant: Tenant,
    private readonly greet?: Greeting,
  ) {
    super();
  }

  get isContended(): boolean {
    return this.shared.isContended;
  }

  /** PostgreSQL plans a statement again whenever the search path has changed, so each schema prepares its own. */
  statementPrefix(client: pg.ClientBase): string {
    return `${String(this.shared.ordinalOf(client, this.tenant.schema))}:`;
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.PoolClient> | undefined {
    const connecting = this.shared.connect(this.tenant, this.greet);
    return callback ? void answerWith(connecting, callback) : connecting;
  }
}
