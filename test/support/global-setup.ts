import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from '../../src/store/cluster/cluster.js';

/** Starts the one cluster in which tests make their databases. */
export default async function setup(project) {
  const dataDir = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  const cluster = await startCluster(dataDir);
  project.provide('clusterUrl', cluster.url);
  return async () => {
    await cluster.stop();
    await rm(dataDir, { recursive: true });
  };
}
