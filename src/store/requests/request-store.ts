import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import type { KeptRequest } from './request-format.js';
import { openRequest } from './request-rows.js';

const sweepChunkRows = 5000;

/** The requests of allowed and held proposals, by the position of their log entries. */
export class RequestStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Those of the entries' requests that are still kept. */
  async at(positions: readonly number[]): Promise<Map<number, KeptRequest>> {
    const rows = await this.database.auditPrisma.keptRequest.findMany({
      where: { position: { in: [...positions] } },
    });
    return new Map(
      rows.map((row) => [Number(row.position), openRequest(this.keyring, Number(row.position), row.sealed)]),
    );
  }

  /** For a proposer's retry, which must not wait behind auditors' queries. */
  async one(position: number): Promise<KeptRequest | undefined> {
    const row = await this.database.prisma.keptRequest.findUnique({ where: { position } });
    return row ? openRequest(this.keyring, position, row.sealed) : undefined;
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
}
