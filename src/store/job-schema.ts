import { createRequire } from 'node:module';
import pg from 'pg';

export const deliverTask = 'deliver';
/** Only faults of the service use these up. A call's own attempts are counted in its row. */
const maxJobRuns = 1000;
const jobTables = ['_private_jobs', '_private_job_queues', '_private_tasks'];

const { version } = createRequire(import.meta.url)('graphile-worker/package.json') as { version: string };
const installedNote = `graphile-worker ${version}`;

/** Each service has its own, so that those in one database never take each other's jobs. */
export function jobSchemaOf(schema: string): string {
  return `${schema}_jobs`;
}

/**
 * Installs graphile-worker's schema and `queue_calls`, our way into it. `client` holds the migration
 * lock. The library commits each of its steps, so it is given a connection of its own.
 */
export async function installJobSchema(
  client: pg.Client,
  schema: string,
  owner: pg.ClientConfig,
): Promise<void> {
  const jobs = pg.escapeIdentifier(jobSchemaOf(schema));
  const queueCalls = `${pg.escapeIdentifier(schema)}.queue_calls(json)`;
  const { rowCount } = await client.query(
    `SELECT WHERE obj_description(to_regprocedure($1), 'pg_proc') = $2 AND to_regnamespace($3) IS NOT NULL`,
    [queueCalls, installedNote, jobs],
  );
  if (rowCount === 1) return;

  const { Logger, runMigrations } = await import('graphile-worker');
  const ignore = (): undefined => undefined;
  const pgPool = new pg.Pool({ ...owner, statement_timeout: 0, max: 1 });
  pgPool.on('error', ignore).on('connect', (connection) => connection.on('error', ignore));
  try {
    await runMigrations({ pgPool, schema: jobSchemaOf(schema), logger: new Logger(() => ignore) });
  } finally {
    await pgPool.end();
  }
  const body = `SELECT count(*) FROM ${jobs}.add_jobs(ARRAY(
    SELECT ('${deliverTask}', json_build_object('id', id), NULL, due_at, ${maxJobRuns}, NULL, NULL, NULL)::${jobs}.job_spec
    FROM json_to_recordset($1) AS due (id uuid, due_at timestamptz)))`;
  await client.query(`
    CREATE OR REPLACE FUNCTION ${queueCalls} RETURNS bigint LANGUAGE sql AS ${pg.escapeLiteral(body)};
    COMMENT ON FUNCTION ${queueCalls} IS ${pg.escapeLiteral(installedNote)};
    -- Each add_jobs draws a 32-bit task id that it does not use.
    ALTER TABLE ${jobs}._private_tasks ALTER id SET CYCLE;
    -- The library admits only the owner. Here grants decide.
    ${jobTables.map((table) => `ALTER TABLE ${jobs}.${table} DISABLE ROW LEVEL SECURITY`).join(';')}`);
}

export async function grantJobPrivileges(client: pg.Client, schema: string, role: string): Promise<void> {
  const jobs = pg.escapeIdentifier(jobSchemaOf(schema));
  const grantee = pg.escapeIdentifier(role);
  await client.query(`
    GRANT USAGE ON SCHEMA ${jobs} TO ${grantee};
    GRANT SELECT, INSERT, UPDATE, DELETE ON ${jobTables.map((table) => `${jobs}.${table}`).join()} TO ${grantee};
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA ${jobs} TO ${grantee};
    GRANT EXECUTE ON FUNCTION ${pg.escapeIdentifier(schema)}.queue_calls(json) TO ${grantee}`);
}
