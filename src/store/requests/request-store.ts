import type pg from 'pg';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import { decodeRequest, type KeptRequest } from './request-format.js';
import { openRun, positionsOf, runsSql, sealRun, type RunRow } from './request-runs.js';

const sweepChunkRows = 1000;

/** The requests of allowed and held proposals, by the position of their log entries. */
export class RequestStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Those of the entries' requests that are still kept. */
  at(positions: readonly number[]): Promise<Map<number, KeptRequest>> {
    return this.#read(this.database.auditPool, positions);
  }

  /** For a proposer's retry, which must not wait behind auditors' queries. */
  async one(position: number): Promise<KeptRequest | undefined> {
    return (await this.#read(this.database.lookupPool, [position])).get(position);
  }

  /** Others may change the same rows meanwhile, so it goes on until it finds none of these. */
  async erase(positions: readonly number[]): Promise<void> {
    const erased = new Set(positions);
    for (;;) {
      const found = await this.database.pool.query<RunRow>(runsSql, [positions]);
      const rows = found.rows.filter((row) => positionsOf(row).some((position) => erased.has(position)));
      if (rows.length === 0) return;
      await inTransaction(this.database.pool, (client) => this.#reseal(client, rows, erased));
    }
  }

  /** The log's time never runs backwards, so the oldest come first, and no index on the time is needed. */
  async eraseOlderThan(ageMs: number, stopping?: AbortSignal): Promise<void> {
    let erased: number;
    do {
      erased = await this.database.listPrisma.$executeRaw`DELETE FROM kept_requests
        WHERE position IN (SELECT position FROM kept_requests ORDER BY position LIMIT ${sweepChunkRows})
          AND at < now() - ${ageMs}::float8 * interval '1 millisecond'`;
    } while (erased === sweepChunkRows && !stopping?.aborted);
  }

  async #read(pool: pg.Pool, positions: readonly number[]): Promise<Map<number, KeptRequest>> {
    const wanted = new Set(positions);
    const { rows } = await pool.query<RunRow>(runsSql, [positions]);
    const texts = rows.flatMap((row) => openRun(this.keyring, row));
    return new Map(texts.flatMap(([at, text]) => (wanted.has(at) ? [[at, decodeRequest(text)]] : [])));
  }

  async #reseal(client: pg.ClientBase, found: readonly RunRow[], erased: ReadonlySet<number>): Promise<void> {
    const { rows } = await client.query<RunRow & { at: Date }>(
      'DELETE FROM kept_requests WHERE position = ANY ($1) RETURNING *',
      [found.map(({ position }) => position)],
    );
    const kept = rows.flatMap((row) => {
      const run = openRun(this.keyring, row).filter(([position]) => !erased.has(position));
      return run.length > 0 ? { at: row.at, ...sealRun(this.keyring, run) } : [];
    });
    await client.query(
      'INSERT INTO kept_requests SELECT * FROM json_populate_recordset(NULL::kept_requests, $1)',
      [JSON.stringify(kept)],
    );
  }
}
