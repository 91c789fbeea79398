import { randomUUID } from 'node:crypto';
import type { Database } from '../postgres/database.js';
import { logSizeSql } from '../postgres/log-head.js';

export interface CursorOptions {
  readonly name: string;
  /** Of the endpoint's URL. A 410 disables that URL, and not the name. */
  readonly urlHash: string;
  readonly leaseMs: number;
}

export class WebhookStore {
  constructor(private readonly database: Database) {}

  cursor(options: CursorOptions): WebhookCursor {
    return new WebhookCursor(this.database, options);
  }
}

export interface Progress {
  /** The first entry that the endpoint has not been told of. */
  readonly position: number;
  /** In a row. */
  readonly failures: number;
}

/** How far an endpoint has been told of the log. Only the replica that holds its lease may send. */
export class WebhookCursor {
  readonly #holder = randomUUID();

  constructor(
    private readonly database: Database,
    private readonly options: CursorOptions,
  ) {}

  /** A new endpoint starts at the log's end. Resolves to false if this URL is disabled. */
  async open(): Promise<boolean> {
    const { rows } = await this.database.pool.query<{ gone: string | null }>(
      `INSERT INTO webhook_cursors (endpoint, position, failures, busy_until)
       SELECT $1, max(size), 0, 'epoch' FROM log_head
       ON CONFLICT (endpoint) DO UPDATE SET endpoint = excluded.endpoint RETURNING gone`,
      [this.options.name],
    );
    return rows[0]?.gone !== this.options.urlHash;
  }

  /** Takes the lease, if it is free and the log has grown. Otherwise nothing is written. */
  async take(): Promise<Progress | undefined> {
    const { rows } = await this.database.pool.query<{ position: string; failures: number }>(
      `UPDATE webhook_cursors SET holder = $2, busy_until = now() + $3 * interval '1 millisecond'
       WHERE endpoint = $1 AND busy_until <= now() AND gone IS DISTINCT FROM $4
         AND position < ${logSizeSql} RETURNING position, failures`,
      [this.options.name, this.#holder, this.options.leaseMs, this.options.urlHash],
    );
    const [row] = rows;
    return row && { position: Number(row.position), failures: row.failures };
  }

  /** How long until there is something to send. `undefined` if the endpoint has been told of the whole log. */
  async dueInMs(): Promise<number | undefined> {
    const { rows } = await this.database.pool.query<{ ms: number }>(
      `SELECT 1000 * date_part('epoch', greatest(busy_until, now()) - now()) AS ms FROM webhook_cursors
       WHERE endpoint = $1 AND gone IS DISTINCT FROM $2 AND position < ${logSizeSql}`,
      [this.options.name, this.options.urlHash],
    );
    return rows[0]?.ms;
  }

  /** Stores the progress and renews the lease. Resolves to false if the lease was lost. */
  renew(progress: Progress): Promise<boolean> {
    return this.#store(progress, this.options.leaseMs, null);
  }

  /** No replica sends for `waitMs`. */
  async release(progress: Progress, waitMs = 0): Promise<void> {
    await this.#store(progress, waitMs, null);
  }

  async disable(position: number): Promise<void> {
    await this.#store({ position, failures: 0 }, 0, this.options.urlHash);
  }

  async #store({ position, failures }: Progress, busyMs: number, gone: string | null): Promise<boolean> {
    const { rowCount } = await this.database.pool.query(
      `UPDATE webhook_cursors SET position = $3, failures = $4, gone = coalesce($6, gone),
         busy_until = date_trunc('milliseconds', now()) + $5 * interval '1 millisecond'
       WHERE endpoint = $1 AND holder = $2`,
      [this.options.name, this.#holder, position, failures, busyMs, gone],
    );
    return rowCount === 1;
  }
}
