/** The owner stores how long history is kept, and the function that prunes goes by that alone. */
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { historyKinds, type HistoryKind } from '../../core/log/leaf.js';

/** In milliseconds. What is absent is kept for ever. */
export type RetentionAges = Readonly<Partial<Record<HistoryKind, number>>>;

/** `otherSchemas` is asked only if the ages have changed. All of the schemas change together. */
export async function storeRetention(
  client: pg.ClientBase,
  homeSchema: string,
  ages: RetentionAges,
  otherSchemas: () => Promise<string[]>,
): Promise<void> {
  const table = tableIn(homeSchema);
  const { rows } = await client.query<{ kind: HistoryKind; ms: number | null; may_set: boolean }>(
    `SELECT kind, kept_ms::float8 AS ms, has_table_privilege($1, 'UPDATE') AS may_set FROM ${table}`,
    [table],
  );
  if (rows.every(({ kind, ms }) => ms === (ages[kind] ?? null))) return;
  if (!rows[0]?.may_set) {
    throw new CountersignError(
      'invalid_setting',
      "COUNTERSIGN_RETAIN_LOG, _DENIALS or _CHANGES is not what the database's owner has set. Run `countersign migrate` with the same settings and the owner's COUNTERSIGN_MIGRATION_URL.",
    );
  }
  await client.query('BEGIN');
  await client.query(
    `UPDATE ${table} SET kept_ms = given.ms FROM unnest($1::text[], $2::bigint[]) AS given (kind, ms)
     WHERE retention.kind = given.kind`,
    [historyKinds, historyKinds.map((kind) => ages[kind] ?? null)],
  );
  for (const schema of await otherSchemas()) await copyRetention(client, homeSchema, schema);
  await client.query('COMMIT');
}

export async function copyRetention(
  client: pg.ClientBase,
  homeSchema: string,
  schema: string,
): Promise<void> {
  await client.query(
    `UPDATE ${tableIn(schema)} AS own SET kept_ms = home.kept_ms FROM ${tableIn(homeSchema)} AS home WHERE own.kind = home.kind`,
  );
}

function tableIn(schema: string): string {
  return `${pg.escapeIdentifier(schema)}.retention`;
}
