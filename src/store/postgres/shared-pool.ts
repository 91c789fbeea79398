/** Connections that all tenants take turns on. A tenant only ever gets one whose search path is its own schema. */
import pg from 'pg';

/** A backend keeps plans and catalog entries for every schema that it has served, so it is replaced after this many. */
const maxSchemasPerConnection = 64;

/** Holds the tenant's name on each connection. An application's policies and triggers may read it too. */
export const tenantSetting = 'countersign.tenant';

interface Tenant {
  readonly schema: string;
  readonly name: string;
}

type Greeting = (client: pg.ClientBase) => Promise<void>;
type Connected = Parameters<pg.Pool['connect']>[0];

const enterSql = `SELECT set_config('search_path', quote_ident($1), false), set_config('${tenantSetting}', $2, false)`;

interface Visits {
  schema: string | undefined;
  /** The schemas that it has served, numbered in that order. */
  readonly ordinals: Map<string, number>;
}

interface Share {
  held: number;
  readonly waiting: (() => void)[];
}

export class SharedPool {
  readonly #visits = new WeakMap<pg.ClientBase, Visits>();
  /** By schema, while it holds a connection or waits for one. */
  readonly #shares = new Map<string, Share>();
  /** In the order of their turns. */
  readonly #line = new Set<Share>();
  #free: number;

  constructor(private readonly pool: pg.Pool) {
    this.#free = pool.options.max;
  }

  /** How many tenants wait for a connection. */
  get waitingCount(): number {
    return this.#line.size;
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
    client.release = (isBroken) => {
      release(Boolean(isBroken) || visits.ordinals.size >= maxSchemasPerConnection);
      leave();
    };
    try {
      if (visits.schema !== schema)
        await client.query({ name: 'enter', text: enterSql, values: [schema, name] });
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
    return this.pool.end();
  }

  /** Resolves to what gives the place back. */
  #takeTurn(schema: string): Promise<() => void> {
    const share = this.#shares.get(schema) ?? { held: 0, waiting: [] };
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
    });
  }

  /** A tenant gets another only while it holds fewer than are free. So one that stalls keeps at most half of what it found. */
  #serve(): void {
    for (const share of this.#line) {
      if (this.#free === 0) return;
      if (share.held >= this.#free) continue;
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
    return this.shared.waitingCount > 0;
  }

  /** PostgreSQL plans a statement again whenever the search path has changed, so each schema prepares its own. */
  statementPrefix(client: pg.ClientBase): string {
    return `${String(this.shared.ordinalOf(client, this.tenant.schema))}:`;
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.PoolClient> | undefined {
    const connecting = this.shared.connect(this.tenant, this.greet);
    if (!callback) return connecting;
    connecting.then(
      (client) => {
        callback(undefined, client, client.release.bind(client));
      },
      (error: unknown) => {
        callback(error as Error, undefined, () => undefined);
      },
    );
    return undefined;
  }
}
