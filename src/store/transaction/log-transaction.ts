import type { Leaf } from '../../core/log/leaf.js';
import { Frontier } from '../../core/log/merkle.js';
import { Commit } from './commit.js';
import { EntryRows, type EntrySource } from './entry-rows.js';
import type { Database } from '../postgres/database.js';
import { WriterConnection } from '../postgres/writer-connection.js';
import { selectHeadSql } from '../postgres/log-head.js';

/** By group of cached state: a text that the head keeps for as long as nothing in the group changes. */
export type Stamps = ReadonlyMap<string, string>;

const noStamps: Stamps = new Map();

interface HeadRow {
  readonly size: string;
  readonly frontier: Buffer;
  readonly contract: string | null;
  readonly activation: string | null;
  readonly stamps: Record<string, string> | null;
  readonly at: Date;
  readonly now: Date;
  readonly clock_ms: number;
}

// The clock is read in the outer query, which runs once the lock is held.
const lockSql = (clock: string): string =>
  `WITH head AS MATERIALIZED (${selectHeadSql} FOR UPDATE)
    SELECT size, frontier, contract_id AS contract, activation, stamps, at, date_part('epoch', clock_timestamp()) * 1000 AS clock_ms,
      set_config('countersign.now', greatest(at, date_trunc('milliseconds', ${clock}))::text, true)::timestamptz AS now
    FROM head`;
const lockHead = { name: 'lock', text: lockSql('clock_timestamp()') };
const lockHeadInPast = { name: 'lock in past', text: lockSql('least($1, clock_timestamp())') };

/** `nowMs` in SQL, for the reads that travel with the lock. With `OFFSET`, a Citus coordinator, which lacks the setting, does not read it to plan. */
export const transactionTime = `(SELECT current_setting('countersign.now')::timestamptz OFFSET 0)`;

/**
 * The only way to write. It takes the log head's lock before anything is read, so across all
 * replicas the log's order is the order of decisions.
 */
export class LogTransaction {
  readonly rows = new Commit();
  /** The database's time, which all replicas share, and never earlier than the last entry's. */
  readonly nowMs: number;
  readonly at: string;
  /** The last entry has the same time, so rows keyed by it may exist already. */
  readonly repeatsTime: boolean;
  /** When work that should start at once is due: earlier than `nowMs` if the clock was set back. */
  readonly dueMs: number;
  /** The database's clock itself, by which leases run out. */
  readonly clockMs: number;
  /** The log position of the active contract's activation, as it was when the lock was taken. */
  readonly activation: string | null;
  readonly #frontier: Frontier;
  readonly #entries: EntryRows;
  #contract: string | null;
  #stamps: Stamps;
  #appended = false;
  #keepsUnlogged = false;
  #sentAhead: Promise<unknown> | undefined;

  private constructor(
    readonly connection: WriterConnection,
    head: HeadRow,
  ) {
    this.nowMs = head.now.getTime();
    this.clockMs = Math.floor(head.clock_ms);
    this.dueMs = Math.min(this.nowMs, this.clockMs);
    this.repeatsTime = this.nowMs === head.at.getTime();
    this.at = head.now.toISOString();
    this.#frontier = new Frontier(Number(head.size), head.frontier);
    this.#entries = new EntryRows(this.rows, this.#frontier);
    this.#contract = head.contract;
    this.activation = head.activation;
    this.#stamps = head.stamps ? new Map(Object.entries(head.stamps)) : noStamps;
  }

  /** Its statements are sent before it returns, so whatever is sent next runs under the lock. */
  static async begin(connection: WriterConnection): Promise<LogTransaction> {
    const past = connection.pastClock?.();
    const lock = past ? { ...lockHeadInPast, values: [past] } : lockHead;
    const [, head] = await connection.send(connection.begin, lock);
    return new LogTransaction(connection, head?.rows[0] as HeadRow);
  }

  /** For a write that is no part of a batch. Commits what `work` did, unless it throws. */
  static async run<T>(database: Database, work: (transaction: LogTransaction) => Promise<T>): Promise<T> {
    const connection = await WriterConnection.open(database);
    try {
      const transaction = await LogTransaction.begin(connection);
      const result = await work(transaction);
      await transaction.commit();
      connection.release();
      return result;
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }

  get contractId(): string | null {
    return this.#contract;
  }

  /** The position of the next entry. */
  get size(): number {
    return this.#frontier.size;
  }

  /** Names the whole log as it stands. */
  get head(): string {
    return `${this.#frontier.size}/${this.#frontier.toBytes().toString('base64')}`;
  }

  /** The head's: as they were found, and after the commit as they were left. */
  get stamps(): Stamps {
    return this.#stamps;
  }

  /** Returns the entry's position. */
  append(leaf: Leaf, source?: EntrySource): number {
    const position = this.#entries.append(leaf, this.at, source);
    this.#contract = leaf.contract;
    this.#appended = true;
    return position;
  }

  /** Has it commit even with no log entry, for statements that change nothing that a replica could have cached. */
  keepUnlogged(): void {
    this.#keepsUnlogged = true;
  }

  /** Has the database start on the rows so far, once. An entry must follow, and `commit` reports any failure. */
  sendAhead(): void {
    if (this.rows.isEmpty) return;
    this.#sentAhead = this.connection.send(this.rows.statement());
    // If the batch fails before its commit, nobody awaits it.
    this.#sentAhead.catch(() => undefined);
  }

  /**
   * When this resolves, all of it is durable. Of `rows`, only an idempotency key is written without a log entry.
   * Unless it is given `stamps`, it is taken to have changed everything.
   */
  async commit(stamps = noStamps): Promise<void> {
    if (!this.#appended) {
      if (this.rows.has('idempotency')) await this.connection.send(this.rows.statement(), { text: 'COMMIT' });
      else await this.connection.send({ text: this.#keepsUnlogged ? 'COMMIT' : 'ROLLBACK' });
      return;
    }
    this.#stamps = stamps;
    this.rows.add('head', {
      size: this.#frontier.size,
      frontier: this.#frontier.toBytes(),
      at: this.at,
      contract_id: this.#contract,
      stamps: stamps.size > 0 ? Object.fromEntries(stamps) : null,
    });
    await Promise.all([this.#sentAhead, this.connection.send(this.rows.statement(), { text: 'COMMIT' })]);
  }
}
