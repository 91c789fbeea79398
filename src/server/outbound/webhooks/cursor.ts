import { randomUUID } from 'node:crypto';
import type { Pool } from 'pg';
import { webhookTimeoutMs, type Endpoint } from './endpoint.js';

/** Outlasts one attempt. */
const leaseMs = webhookTimeoutMs + 5000;

export interface Place {
  /** The first entry that the endpoint has not been told of. */
  readonly position: number;
  /** In a row. */
  readonly failures: number;
}

/** An endpoint's stored place in the log. Only the replica that holds its lease may send. */
export class Cursor {
  readonly #holder = randomUUID();

  constructor(
    private readonly pool: Pool,
    private readonly endpoint: Endpoint,
    private readonly name: string,
  ) {}

  /** A new endpoint starts at the log's end. Resolves to false if this URL is disabled. */
  async open(): Promise<boolean> {
    const { rows } = await this.pool.query<{ gone: string | null }>(
      `INSERT INTO webhook_cursors (endpoint, position, failures, busy_until)
       SELECT $1, size, 0, 'epoch' FROM log_head
       ON CONFLICT (endpoint) DO UPDATE SET endpoint = excluded.endpoint RETURNING gone`,
      [this.name],
    );
    return rows[0]?.gone !== this.endpoint.urlHash;
  }

  /** Takes the lease, if it is free and the log has grown. Otherwise nothing is written. */
  async take(): Promise<Place | undefined> {
    const { rows } = await this.pool.query<{ position: string; failures: number }>(
      `UPDATE webhook_cursors SET holder = $2, busy_until = now() + $3 * interval '1 millisecond'
       WHERE endpoint = $1 AND busy_until <= now() AND gone IS DISTINCT FROM $4
         AND position < (SELECT size FROM log_head) RETURNING position, failures`,
      [this.name, this.#holder, leaseMs, this.endpoint.urlHash],
    );
    const [row] = rows;
    return row && { position: Number(row.position), failures: row.failures };
  }

  /** Stores the place and renews the lease. Resolves to false if the lease was lost. */
  renew(place: Place): Promise<boolean> {
    return this.#store(place, leaseMs, null);
  }

  /** No replica sends for `waitMs`. */
  async release(place: Place, waitMs = 0): Promise<void> {
    await this.#store(place, waitMs, null);
  }

  async disable(position: number): Promise<void> {
    await this.#store({ position, failures: 0 }, 0, this.endpoint.urlHash);
  }

  async #store({ position, failures }: Place, busyMs: number, gone: string | null): Promise<boolean> {
    const { rowCount } = await this.pool.query(
      `UPDATE webhook_cursors SET position = $3, failures = $4, gone = coalesce($6, gone),
         busy_until = date_trunc('milliseconds', now()) + $5 * interval '1 millisecond'
       WHERE endpoint = $1 AND holder = $2`,
      [this.name, this.#holder, position, failures, busyMs, gone],
    );
    return rowCount === 1;
  }
}
