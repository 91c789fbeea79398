/** Saves a data folder's database to a file, and makes a new one from such a file. Neither leaves a half-made result. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { CountersignError } from '../../core/error.js';
import { clusterDirOf, prepareDataDir, syncFolder } from '../data-dir.js';
import { openKeyring } from '../keys/keyring.js';
import { withClient } from '../postgres/connection.js';
import { openDatabase } from '../postgres/database.js';
import { backUp, restore } from './backup.js';
import { startCluster } from './cluster.js';
import { Server } from './server.js';

/** An earlier file at `path` is replaced only by a whole one. */
export async function saveBackup(dataDir: string, path: string, signal: AbortSignal): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await onCluster(dataDir, (url) =>
      withClient('the data folder', url, async (client) => {
        try {
          const file = createWriteStream(draft, { mode: 0o600, flush: true });
          await pipeline(backUp(client), createGzip(), file, { signal });
          await rename(draft, path);
          await syncFolder(dirname(path));
        } catch (error) {
          if (error instanceof CountersignError) throw error;
          throw new CountersignError('usage', `Cannot write ${path}: ${(error as Error).message}.`);
        }
      }),
    );
  } finally {
    await rm(draft, { force: true });
  }
}

/** The cluster appears in `dataDir` once it is migrated and `masterKey` fits it. Resolves to its major version. */
export async function restoreBackup(
  dataDir: string,
  path: string,
  masterKey: Buffer,
  signal: AbortSignal,
): Promise<number> {
  await prepareDataDir(dataDir);
  const draft = await mkdtemp(join(dataDir, 'restoring-'));
  try {
    await onCluster(draft, async (url) => {
      await withClient('the data folder', url, (client) => restore(client, path, signal));
      const database = await openDatabase({ url });
      await openKeyring(database, masterKey).finally(() => database.close());
    });
    await rename(clusterDirOf(draft), clusterDirOf(dataDir));
    await syncFolder(dataDir);
    return new Server(dataDir).majorVersion;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function onCluster(dataDir: string, use: (url: string) => Promise<void>): Promise<void> {
  const cluster = await startCluster(dataDir);
  await use(cluster.url).finally(() => cluster.stop());
}
