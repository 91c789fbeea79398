import pg from 'pg';
import { createMigratedDatabase, query } from '../../support/database.js';
import { startTestService } from '../../support/service.js';

/** A service on an application's schema, with that application's own sessions beside it. The schema may create a `role` for it. */
export async function startBeside(schema: string, contract: string, role?: string) {
  const { url } = await createMigratedDatabase();
  await query(url, `SET search_path = public; ${schema}`);
  const lesser = Object.assign(new URL(url), { username: role, password: 'secret' }).href;
  const env = role ? { DATABASE_URL: lesser, COUNTERSIGN_MIGRATION_URL: url } : undefined;
  const service = await startTestService({ contract, databaseUrl: url, env });
  const pool = new pg.Pool({ connectionString: url, options: '-c search_path=public' });
  const sql = async (text: string, values?: unknown[]) => (await pool.query(text, values)).rows;
  return {
    service,
    sql,
    /** Runs the statements in a transaction that stays open. */
    async begin(text: string) {
      const client = await pool.connect();
      await client.query(`BEGIN; ${text}`);
      const end = (last: string) => client.query(last).finally(() => client.release());
      return {
        query: (more: string) => client.query(more),
        commit: () => end('COMMIT'),
        rollback: () => end('ROLLBACK'),
      };
    },
    async close() {
      await service.close();
      await pool.end();
    },
  };
}
