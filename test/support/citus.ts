import { execFile } from 'node:child_process';
import { appendFile, chown, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { inject } from 'vitest';
import { accountFor } from '../../src/store/cluster/account.js';
import { findBinaries } from '../../src/store/cluster/binaries.js';
import { query } from './database.js';

export async function isCitusInstalled() {
  return (
    (await query(inject('clusterUrl'), "SELECT FROM pg_available_extensions WHERE name = 'citus'")).length > 0
  );
}

export type CitusCluster = Awaited<ReturnType<typeof startCitus>>;

/** A coordinator and two workers, on sockets in a private folder. They are not joined until `join`. */
export async function startCitus() {
  const host = await mkdtemp('/tmp/countersign-citus-');
  const account = accountFor(host);
  if (account) await chown(host, account.uid, account.gid);
  const binaries = findBinaries(account);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(binaries, program), args, {
      ...account,
      cwd: '/',
      env: { LC_ALL: 'C', TZ: 'UTC' },
    });

  async function startNode(port: number) {
    const folder = join(host, String(port));
    const urlOf = (role: string) =>
      `postgres://${role}@localhost:${port}/postgres?host=${host}&sslmode=disable`;
    const node = {
      port,
      urlOf,
      sql: (text: string, values?: unknown[]) => query(urlOf('postgres'), text, values),
      log: () => readFile(`${folder}.log`, 'utf8'),
      start: () => run('pg_ctl', 'start', '-D', folder, '-l', `${folder}.log`),
      /** As in a crash. */
      stop: () => run('pg_ctl', 'stop', '-D', folder, '-m', 'immediate'),
    };
    await run('initdb', '-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync');
    await appendFile(
      join(folder, 'postgresql.conf'),
      `port = ${port}
       listen_addresses = ''
       unix_socket_directories = '${host}'
       citus.local_hostname = '${host}'
       shared_preload_libraries = citus
       wal_level = logical
       max_connections = 200
       fsync = off`,
    );
    await node.start();
    return node;
  }

  const nodes = await Promise.all([startNode(5432), startNode(5433), startNode(5434)]);
  const [coordinator, ...workers] = nodes;
  return {
    host,
    coordinator,
    workers,
    async join() {
      await Promise.all(nodes.map((node) => node.sql('CREATE EXTENSION citus')));
      await coordinator.sql('SELECT citus_set_coordinator_host($1, $2)', [host, coordinator.port]);
      for (const { port } of workers) await coordinator.sql('SELECT citus_add_node($1, $2)', [host, port]);
    },
    async close() {
      await Promise.allSettled(nodes.map((node) => node.stop()));
      await rm(host, { recursive: true });
    },
  };
}
