import assert from 'node:assert';
import { leafFormat, type DocumentLeaf } from '../../core/log/leaf.js';
import type { Database } from '../postgres/database.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import type { DocumentChunk } from '../generated/client.js';

export const chunkStates = ['clear', 'quarantined', 'released'] as const;
export type ChunkState = (typeof chunkStates)[number];

export interface Chunk {
  readonly id: string;
  /** The owner's name for it, since its text is not kept. */
  readonly reference: string | null;
  readonly score: number;
  readonly reason: string | null;
  readonly state: ChunkState;
  readonly changed_by: string | null;
  readonly changed_at: Date;
}

interface NewChunk extends Pick<Chunk, 'id' | 'reference' | 'score' | 'reason'> {
  /** A keyed hash that is the same however the text is spaced or cased. */
  readonly likeness: string;
  readonly state: 'clear' | 'quarantined';
}

/** The retrieval chunks that were signed, as keyed hashes. Their text is not kept. */
export class DocumentStore {
  constructor(private readonly database: Database) {}

  /** Adding a chunk again may quarantine it, but never undoes a quarantine or a person's release. */
  async add(chunk: NewChunk): Promise<void> {
    const { id, score, reason, state } = chunk;
    const { documentChunk } = this.database.listPrisma;
    const changedAt = new Date();
    const { count } = await documentChunk.createMany({ data: { ...chunk, changedAt }, skipDuplicates: true });
    if (count === 0 && state !== 'clear')
      await documentChunk.updateMany({
        where: { id, state: 'clear' },
        data: { score, reason, state, changedAt },
      });
  }

  async find(id: string): Promise<Chunk | undefined> {
    const row = await this.database.listPrisma.documentChunk.findUnique({ where: { id } });
    return row ? chunkOf(row) : undefined;
  }

  async list(state: ChunkState, after: string | undefined, limit: number): Promise<Chunk[]> {
    const rows = await this.database.listPrisma.documentChunk.findMany({
      where: { state, id: { gt: after } },
      orderBy: { id: 'asc' },
      take: limit,
    });
    return rows.map(chunkOf);
  }

  /** The states of these chunks, and of one quarantined chunk with this likeness, at one moment. */
  async states(ids: readonly string[], likeness: string): Promise<Pick<Chunk, 'id' | 'state'>[]> {
    const { rows } = await this.database.pool.query<Pick<Chunk, 'id' | 'state'>>(
      `SELECT id, state FROM document_chunks WHERE id = ANY ($1::text[])
       UNION ALL (SELECT id, state FROM document_chunks WHERE likeness = $2 AND state = 'quarantined' LIMIT 1)`,
      [ids, likeness],
    );
    return rows;
  }

  /** A reviewer's verdict and its entry in the log are stored together. */
  async review(chunk: Chunk, state: DocumentLeaf['state'], actor: string): Promise<Chunk> {
    const { id } = chunk;
    return LogTransaction.run(this.database, async (transaction) => {
      const { at, contractId: contract } = transaction;
      assert(contract !== null, 'A service that answers has a contract.');
      await transaction.connection.query(
        'UPDATE document_chunks SET state = $2, changed_by = $3, changed_at = $4 WHERE id = $1',
        [id, state, actor, at],
      );
      transaction.append({ format: leafFormat, type: 'document', at, contract, document: id, state, actor });
      return { ...chunk, state, changed_by: actor, changed_at: new Date(at) };
    });
  }
}

function chunkOf({ id, reference, score, reason, state, changedBy, changedAt }: DocumentChunk): Chunk {
  return {
    id,
    reference,
    score,
    reason,
    state: state as ChunkState,
    changed_by: changedBy,
    changed_at: changedAt,
  };
}
