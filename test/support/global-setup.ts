import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { startCluster } from '../../src/store/cluster/cluster.js';
import { openDatabase } from '../../src/store/postgres/database.js';

/** Starts the one cluster in which tests make their databases, with a migrated one for them to copy. */
export default async function setup(project) {
  const dataDir = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  const cluster = await startCluster(dataDir, { throwaway: true });
  const client = new pg.Client(cluster.url);
  await client.connect();
  await client.query('CREATE DATABASE migrated');
  await client.end();
  const url = Object.assign(new URL(cluster.url), { pathname: 'migrated' }).href;
  await (await openDatabase({ url })).close();
  project.provide('clusterUrl', cluster.url);
  return async () => {
    await cluster.stop();
    await rm(dataDir, { recursive: true });
  };
}
