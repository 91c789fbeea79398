import type pg from 'pg';
import { inTransaction } from './in-transaction.js';
import { timelineRetentionDays } from './limits.js';

const sweepChunkConversations = 50;

/** Ends them, and leaves only their timelines. The caller holds their rows' locks, so no post is under way. */
export async function eraseSecrets(client: pg.PoolClient, ids: readonly string[]): Promise<void> {
  await client.query(
    `WITH texts AS (
       UPDATE conversation_messages SET sealed = NULL, post_key = NULL, post_payload = NULL
       WHERE conversation = ANY ($1::uuid[]) AND sealed IS NOT NULL)
     UPDATE conversations SET sealed = NULL, expires_at = least(expires_at, now()),
       sweep_at = least(expires_at, now()) + make_interval(days => $2)
     WHERE id = ANY ($1::uuid[])`,
    [ids, timelineRetentionDays],
  );
}

/** Erases the secrets of expired conversations, and the timelines that are past keeping. Replicas may do so at once. */
export async function sweepConversations(pool: pg.Pool, stopping?: AbortSignal): Promise<void> {
  let swept: number;
  do swept = await inTransaction(pool, sweepChunk);
  while (swept === sweepChunkConversations && !stopping?.aborted);
}

async function sweepChunk(client: pg.PoolClient): Promise<number> {
  const { rows } = await client.query<{ id: string; erased: boolean }>(
    `SELECT id, sealed IS NULL AS erased FROM conversations WHERE sweep_at <= now()
     ORDER BY sweep_at LIMIT $1 FOR UPDATE SKIP LOCKED`,
    [sweepChunkConversations],
  );
  const expired = rows.filter(({ erased }) => !erased).map(({ id }) => id);
  const old = rows.filter(({ erased }) => erased).map(({ id }) => id);
  if (expired.length > 0) await eraseSecrets(client, expired);
  if (old.length > 0) {
    await client.query(
      `WITH messages AS (DELETE FROM conversation_messages WHERE conversation = ANY ($1::uuid[])),
         entries AS (DELETE FROM conversation_entries WHERE conversation = ANY ($1::uuid[]))
       DELETE FROM conversations WHERE id = ANY ($1::uuid[])`,
      [old],
    );
  }
  return rows.length;
}
