import pg, { type PoolClient, type QueryConfig, type QueryResult, type QueryResultRow } from 'pg';
import { beginSql, isOnCitus, type Settings } from './citus.js';
import type { Database, PastClock } from './database.js';
import { TenantPool } from './shared-pool.js';

/** How long a replica may sit on the lock without a word before PostgreSQL ends its session. */
export const stallTimeoutMs = 5000;
/** Longer than a stall, so that those who wait behind one go on to succeed. */
export const lockTimeoutMs = 8000;
export const statementTimeoutMs = 10_000;
const lockNotAvailable = '55P03';

/** For the node that has the tables. */
const tableSettings: Settings = {
  idle_in_transaction_session_timeout: stallTimeoutMs,
  lock_timeout: lockTimeoutMs,
  // Every statement here finds rows by key. A plan cached while a table was small must not scan it.
  enable_seqscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

// Citus cannot plan an insert of many rows before it has their values.
const sessionSettings = (client: PoolClient): string => `
  ${Object.entries(tableSettings)
    .map(([name, value]) => `SET ${name} = ${value};`)
    .join(' ')}
  SET statement_timeout = ${statementTimeoutMs};
  SET default_transaction_isolation = 'read committed';
  SET plan_cache_mode = ${isOnCitus(client) ? 'auto' : 'force_generic_plan'};
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

export type Query = WriterConnection['query'];

export type Sender = Pick<WriterConnection, 'send'>;

const prepared = new WeakSet<PoolClient>();

/** A pipelined connection: statements sent without waiting share one round trip, and run in order. */
export class WriterConnection {
  readonly #client: PoolClient;
  /** Absent if the installation has no tenants. */
  readonly #pool: TenantPool | undefined;
  readonly #prefix: string | undefined;

  private constructor(
    client: PoolClient,
    pool: pg.Pool,
    readonly pastClock: PastClock | undefined,
  ) {
    this.#client = client;
    this.#pool = pool instanceof TenantPool ? pool : undefined;
    this.#prefix = this.#pool?.statementPrefix(client);
  }

  get begin(): QueryConfig {
    return { text: beginSql(this.#client, tableSettings) };
  }

  /** Another tenant waits for a connection. */
  get isWanted(): boolean {
    return this.#pool?.isContended ?? false;
  }

  static async open(database: Database): Promise<WriterConnection> {
    const client = await database.writerPool.connect();
    const connection = new WriterConnection(client, database.writerPool, database.pastClock);
    if (prepared.has(client)) return connection;
    // A broken connection also fails its statements, which is where it is handled.
    client.on('error', () => undefined);
    try {
      await connection.#answered(client.query(sessionSettings(client)));
    } catch (error) {
      connection.destroy();
      throw error;
    }
    prepared.add(client);
    return connection;
  }

  /** Sends the statements in one packet. Resolves only if all of them succeed. */
  send(...statements: QueryConfig[]): Promise<QueryResult[]> {
    const prefix = this.#prefix;
    const results = this.inOnePacket(() =>
      statements.map((statement) =>
        this.#client.query(
          prefix && statement.name ? { ...statement, name: prefix + statement.name } : statement,
        ),
      ),
    );
    return this.#answered(Promise.all(results));
  }

  inOnePacket<Sent>(send: () => Sent): Sent {
    const { stream } = this.#client.connection;
    stream.cork();
    try {
      return send();
    } finally {
      stream.uncork();
    }
  }

  /** For statements that may take as long as their tables are large. */
  async query<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.#client.query<Row>(text, values)).rows;
  }

  release(): void {
    this.#client.release();
  }

  /** Closing the socket rolls back whatever is open. */
  destroy(): void {
    this.#client.connection.stream.destroy();
    this.#client.release(true);
  }

  // The server's own time-outs cannot fire if the server, or the way to it, is what stalled.
  async #answered<T>(answer: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.#client.connection.stream.destroy(), statementTimeoutMs + 1000);
    try {
      return await answer;
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * PostgreSQL's time-outs do not end a session whose client falls silent in the middle of a statement.
 * So whoever has waited in vain for the lock ends such a holder, whose transaction rolls back.
 * A Citus worker needs no help: it sees such a transaction as idle, and ends it.
 */
export async function endStalledWriter(pool: pg.Pool, error: unknown): Promise<void> {
  if (!(error instanceof pg.DatabaseError) || error.code !== lockNotAvailable) return;
  await pool.query(
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity, log_head
     WHERE backend_xid = log_head.xmax AND usename = current_user
       AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
       AND query_start < statement_timestamp() - $1 * interval '1 millisecond'`,
    [stallTimeoutMs],
  );
}
