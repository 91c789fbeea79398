import { Injectable } from '@nestjs/common';
import { timingSafeEqual } from 'node:crypto';
import type { Message } from '../../store/conversations/conversation.js';
import { Cursors, invalidCursor, type Page, type PageRequest } from '../../server/platform/page.js';
import type { DocumentLeaf } from '../../core/log/leaf.js';
import { Keyring } from '../../store/keys/keyring.js';
import type { Flag } from '../flag.js';
import { normalise } from '../injection/normalise.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { type Chunk, DocumentStore, type ChunkState } from '../../store/documents/document-store.js';

const hexHash = /^[\da-f]{64}$/;

/** Signs retrieval chunks and keeps their quarantine. It stores keyed hashes, and no text. */
@Injectable()
export class Chunks {
  constructor(
    private readonly documents: DocumentStore,
    private readonly keyring: Keyring,
    private readonly cursors: Cursors,
  ) {}

  async sign(
    text: string,
    reference: string | null,
    cause: Flag | undefined,
  ): Promise<Chunk & { signature: string }> {
    const id = this.#idOf(text);
    await this.documents.add({
      id,
      likeness: this.#likenessOf(text),
      reference,
      score: cause?.score ?? 0,
      reason: cause?.reason ?? null,
      state: cause ? 'quarantined' : 'clear',
    });
    const chunk = await this.#find(id);
    return { ...chunk, signature: `${id}.${this.keyring.hash('chunk signature', id)}` };
  }

  /** A quarantine covers the text however it is spaced or cased. A release covers only the exact text. */
  async flagsOf({ source, text, signature }: Message): Promise<Flag[]> {
    if (source !== 'document' && source !== 'tool') return [];
    const id = this.#idOf(text);
    const signedId = signature === undefined ? id : this.#signedId(signature);
    const rows = await this.documents.states([id, signedId ?? id], this.#likenessOf(text));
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

  async set(id: string, state: DocumentLeaf['state'], actor: string): Promise<Chunk> {
    return this.documents.review(await this.#find(id), state, actor);
  }

  async list({ limit, cursor, state }: PageRequest & { state: ChunkState }): Promise<Page<Chunk>> {
    const after = this.cursors.read(cursor);
    if (after && !hexHash.test(after.join(' '))) throw invalidCursor();
    const rows = await this.documents.list(state, after?.[0], limit + 1);
    return this.cursors.pageOf(rows, limit, ({ id }) => [id]);
  }

  async #find(id: string): Promise<Chunk> {
    const chunk = hexHash.test(id) && (await this.documents.find(id));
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
