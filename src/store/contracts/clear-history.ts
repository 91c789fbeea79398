import type { WriterConnection } from '../postgres/writer-connection.js';

const chunkEntries = 20_000n;

/** Some records of which a version, from this log position on, holds one of these fields unencrypted. */
export async function findInTheClear(
  query: WriterConnection['query'],
  { entity, fields }: { entity: string; fields: readonly string[] },
  position: bigint,
  limit: number,
): Promise<{ id: string; field: string }[]> {
  const [last] = await query<{ position: string }>(
    `SELECT position FROM changes WHERE (SELECT id FROM changes WHERE entity = $1 ORDER BY id LIMIT 1) IS NOT NULL
     ORDER BY position DESC LIMIT 1`,
    [entity],
  );
  // A stretch of the log at a time, so that no statement outlasts its time-out.
  for (let start = position; last && start <= BigInt(last.position); start += chunkEntries) {
    const rows = await query<{ id: string; field: string }>(
      `WITH part AS MATERIALIZED (SELECT entity, id, data FROM changes WHERE position >= $1 AND position < $2)
       SELECT DISTINCT id, field FROM part, unnest($4::text[]) AS field
       WHERE entity = $3 AND data ? field ORDER BY id, field LIMIT $5`,
      [start, start + chunkEntries, entity, fields, limit],
    );
    if (rows.length > 0) return rows;
  }
  return [];
}
