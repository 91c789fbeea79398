import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { inject } from 'vitest';

/** A new, empty database. It goes away with the cluster when the run ends. */
export async function createTestDatabase(clauses = ''): Promise<{ url: string }> {
  const url = new URL(inject('clusterUrl'));
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(url.href, `CREATE DATABASE ${name} ${clauses}`);
  url.pathname = name;
  return { url: url.href };
}

/** A new database that has the service's tables already. */
export const createMigratedDatabase = () => createTestDatabase('TEMPLATE migrated STRATEGY file_copy');

/** Finds the service's tables under any role, unless the URL has options of its own. */
export const connectionTo = (url: string) => ({
  connectionString: url,
  options: '-c search_path=countersign,public',
});

/** Runs one statement on a connection of its own, and returns the rows. */
export async function query(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client(connectionTo(url));
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
