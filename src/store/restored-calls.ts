import pg from 'pg';
import { jobSchemaOf } from './job-schema.js';

/**
 * A call that a dump shows as waiting may have been sent since. So after a restore each one is marked as
 * begun, and treated like one whose sender died. A dump carries the table's comment, which names where
 * the table was, to a table that is somewhere else.
 */
export async function doubtRestoredCalls(client: pg.Client, schema: string): Promise<void> {
  const { rows } = await client.query<{ place: string }>(
    `SELECT place FROM pg_control_system(), pg_database,
       concat_ws('/', system_identifier, pg_database.oid, 'calls'::regclass::oid) AS place
     WHERE datname = current_database() AND place IS DISTINCT FROM obj_description('calls'::regclass, 'pg_class')`,
  );
  const [moved] = rows;
  if (!moved) return;
  await client.query(`
    UPDATE calls SET job = jobs.id FROM ${pg.escapeIdentifier(jobSchemaOf(schema))}._private_jobs AS jobs
    WHERE state = 'queued' AND job IS NULL AND jobs.payload->>'id' = calls.id::text;
    COMMENT ON TABLE calls IS ${pg.escapeLiteral(moved.place)}`);
}
