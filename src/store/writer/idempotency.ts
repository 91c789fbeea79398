import pg from 'pg';
import type { Actor } from '../../core/decision/actor.js';
import type { Proposal } from '../../core/decision/decision.js';
import { canonicalJson } from '../../core/values/canonical.js';
import type { Database } from '../postgres/database.js';
import type { Keyring } from '../keys/keyring.js';

export const idempotencyLifetimeMs = 24 * 60 * 60 * 1000;
const sweepChunkRows = 5000;

export function idempotencyKeyOf(keyring: Keyring, { id, agent, kind }: Actor, key: string): string {
  return keyring.lastingHash('idempotency key', JSON.stringify([id, agent, kind, key]));
}

/** The same for bodies that differ only in spacing, key order or the spelling of a JSON number. Newest key first. */
export function payloadsOf(keyring: Keyring, { action, id, input, unset }: Proposal): string[] {
  return keyring.hashesUnderAllKeys('payload', canonicalJson([action, id ?? null, input, unset.toSorted()]));
}

/** A batch took a key for new, and the database had it. Nothing of that batch was committed. */
export function isKeyTaken(error: unknown): boolean {
  // On Citus, the name ends in the shard's number.
  return error instanceof pg.DatabaseError && error.constraint?.startsWith('idempotency_keys_pkey') === true;
}

/** It skips locked rows and works in chunks, so a batch never waits long for it. */
export async function sweepIdempotencyKeys({ prisma }: Database, stopping?: AbortSignal): Promise<void> {
  let deleted: number;
  do {
    deleted = await prisma.$executeRaw`DELETE FROM idempotency_keys WHERE key IN
      (SELECT key FROM idempotency_keys WHERE expires_at < now() LIMIT ${sweepChunkRows} FOR UPDATE SKIP LOCKED)`;
  } while (deleted === sweepChunkRows && !stopping?.aborted);
}
