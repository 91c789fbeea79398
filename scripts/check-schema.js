// Fails if prisma/schema.prisma and prisma/migrations describe different databases.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from '../dist/store/cluster/cluster.js';
import { openDatabase } from '../dist/store/postgres/database.js';
import { findDrift } from './schema-drift.js';

const schema = await readFile(new URL('../prisma/schema.prisma', import.meta.url), 'utf8');
const dataDir = await mkdtemp(join(tmpdir(), 'countersign-drift-'));
const cluster = await startCluster(dataDir);
try {
  const migrated = await openDatabase({ url: cluster.url });
  await migrated.pool.query('CREATE DATABASE declared');
  await migrated.close();

  const emptyUrl = Object.assign(new URL(cluster.url), { pathname: 'declared' }).href;
  const drift = await findDrift({ schema, emptyUrl, migratedUrl: cluster.url });
  console.log(drift.length === 0 ? 'The schema and the migrations agree.' : drift.join('\n'));
  process.exitCode = drift.length === 0 ? 0 : 1;
} finally {
  await cluster.stop();
  await rm(dataDir, { recursive: true });
}
