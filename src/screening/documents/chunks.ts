import assert from 'node:assert';
import { timingSafeEqual } from 'node:crypto';
import type { Message } from '../../server/api/conversations/conversation.js';
import { invalidCursor, pageOf, type Page, type PageRequest } from '../../server/platform/page.js';
import { leafFormat, type DocumentLeaf } from '../../core/log/leaf.js';
import type { Database } from '../../store/postgres/database.js';
import type { Keyring } from '../../store/keys/keyring.js';
import { LogTransaction } from '../../store/transaction/log-transaction.js';
import type { Flag } from '../flag.js';
import { normalise } from '../injection/normalise.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';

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

const columns = 'id, reference, score, reason, state, changed_by, changed_at';
const hexHash = /^[\da-f]{64}$/;

/** Signs retrieval chunks and keeps their quarantine. It stores keyed hashes, and no text. */
export class Chunks {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Signing a chunk again may quarantine it, but never undoes a quarantine or a person's release. */
  async sign(
    text: string,
    reference: string | null,
    cause: Flag | undefined,
  ): Promise<Chunk & { signature: string }> {
    const id = this.#idOf(text);
    const state: ChunkState = cause ? 'quarantined' : 'clear';
    await this.database.pool.query(
      `INSERT INTO document_chunks AS old (id, likeness, reference, score, reason, state, changed_at)
       VALUES ($1, $2, $3, $4, $5, $6, now()) ON CONFLICT (id) DO UPDATE
       SET score = $4, reason = $5, state = $6, changed_at = now() WHERE old.state = 'clear' AND $6 <> 'clear'`,
      [id, this.#likenessOf(text), reference, cause?.score ?? 0, cause?.reason, state],
    );
    const chunk = await this.#find(id);
    return { ...chunk, signature: `${id}.${this.keyring.hash('chunk signature', id)}` };
  }

  /** A quarantine covers the text however it is spaced or cased. A release covers only the exact text. */
  async flagsOf({ source, text, signature }: Message): Promise<Flag[]> {
    if (source !== 'document' && source !== 'tool') return [];
    const id = this.#idOf(text);
    const signedId = signature === undefined ? id : this.#signedId(signature);
    const { rows } = await this.database.pool.query<Pick<Chunk, 'id' | 'state'>>(
      `SELECT id, state FROM document_chunks WHERE id IN ($1, $2)
       UNION ALL (SELECT id, state FROM document_chunks WHERE likeness = $3 AND state = 'quarantined' LIMIT 1)`,
      [id, signedId, this.#likenessOf(text)],
    );
    const isReleased = rows.some((row) => row.id === id && row.state === 'released');
    const flags: Flag[] = [];
    if (signedId !== id) {
      const reason = signedId
        ? 'differs from the chunk that was signed'
        : 'has a signature that is not valid';
      flags.push({ name: 'document_changed', score: 1, reason });
    }
    if (rows.some((row) => row.state === 'quarantined' && (!isReleased || row.id === signedId)))
      flags.push({ name: 'document_quarantined', score: 1, reason: 'is in quarantine' });
    return flags;
  }

  /** A reviewer's verdict and its entry in the log are stored together. */
  async set(id: string, state: DocumentLeaf['state'], actor: string): Promise<Chunk> {
    const chunk = await this.#find(id);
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

  async list({ limit, cursor, filters }: PageRequest): Promise<Page<Chunk>> {
    if (cursor && !hexHash.test(cursor.join(' '))) throw invalidCursor();
    const state = chunkStates.find((known) => known === (filters.get('state') ?? 'quarantined'));
    if (!state) throw new ServiceError('invalid_query', `"state" must be one of: ${chunkStates.join(', ')}.`);
    const { rows } = await this.database.pool.query<Chunk>(
      `SELECT ${columns} FROM document_chunks WHERE state = $1 AND id > $2 ORDER BY id LIMIT $3`,
      [state, cursor?.[0] ?? '', limit + 1],
    );
    return pageOf(
      rows,
      limit,
      ({ id }) => [id],
      (row) => row,
    );
  }

  async #find(id: string): Promise<Chunk> {
    const sql = `SELECT ${columns} FROM document_chunks WHERE id = $1`;
    const chunk = hexHash.test(id) && (await this.database.pool.query<Chunk>(sql, [id])).rows[0];
    if (!chunk) throw new ServiceError('not_found', 'No chunk with this id has been signed.');
    return chunk;
  }

  /** Undefined unless some version of the key made it. */
  #signedId(signature: string): string | undefined {
    const [, id, mac] = /^([\da-f]{64})\.([\da-f]{64})$/.exec(signature) ?? [];
    if (id === undefined || mac === undefined) return undefined;
    const macs = this.keyring.hashesUnderAllKeys('chunk signature', id);
    return macs.some((known) => timingSafeEqual(Buffer.from(known), Buffer.from(mac))) ? id : undefined;
  }

  #idOf(text: string): string {
    return this.keyring.lastingHash('chunk', text);
  }

  #likenessOf(text: string): string {
    return this.keyring.lastingHash(
      'chunk likeness',
      normalise(text).replace(/[^\p{L}\p{N}]+/gu, '') || text,
    );
  }
}
