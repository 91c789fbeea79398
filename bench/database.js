import pg from 'pg';
import { startCluster } from '../dist/store/cluster/cluster.js';

/** One private cluster for all contenders. Refuses to go on unless its commits are durable. */
export async function startDatabase(folder, cleanUp) {
  const cluster = await startCluster(folder);
  cleanUp(() => cluster.stop());
  const client = new pg.Client(cluster.url);
  await client.connect();
  cleanUp(() => client.end());

  const one = async (sql) => (await client.query(sql)).rows[0];
  for (const setting of ['fsync', 'synchronous_commit']) {
    const value = (await one(`SHOW ${setting}`))[setting];
    if (value !== 'on') throw new Error(`Commits are not durable: ${setting} is ${value}.`);
  }
  const { version, pid } = await one(`
    SELECT current_setting('server_version') AS version,
           split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::int AS pid`);
  return { url: cluster.url, version, pid, one, query: (sql, values) => client.query(sql, values) };
}

export function urlOfSchema(databaseUrl, schema) {
  const url = new URL(databaseUrl);
  url.searchParams.set('options', `-csearch_path=${schema}`);
  return url.href;
}

/** Gives `use` a connection of its own. */
export async function withClient(url, use) {
  // If the cluster is stopped under it, its query fails, which says enough.
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}
