import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CountersignError } from '../../core/error.js';
import { clusterDirOf, prepareDataDir, syncFolder } from '../data-dir.js';
import { keyBytes } from './stored-keys.js';

export function masterKeyPath(dataDir: string): string {
  return join(dataDir, 'master.key');
}

/** The master key kept in `dataDir`. It is made once, before the cluster whose keys it wraps. */
export async function localMasterKey(dataDir: string): Promise<Buffer> {
  await prepareDataDir(dataDir);
  const path = masterKeyPath(dataDir);
  // In this order: another service may make the key and then the cluster between the two looks.
  const hasCluster = existsSync(clusterDirOf(dataDir));
  if (!existsSync(path)) {
    if (hasCluster) {
      throw new CountersignError(
        'master_key_missing',
        `${path} is missing, and the database beside it needs that key. Restore the file, or set COUNTERSIGN_MASTER_KEY.`,
      );
    }
    await createKeyFile(path, randomBytes(keyBytes));
  }
  return readKeyFile(path);
}

export async function readKeyFile(path: string): Promise<Buffer> {
  const key = Buffer.from(await readFile(path, 'utf8'), 'base64');
  if (key.length !== keyBytes) {
    throw new CountersignError('invalid_master_key', `${path} does not hold 32 bytes in base64. Restore it.`);
  }
  return key;
}

/** The file appears whole and durable or not at all, and the first of several writers wins. */
export async function createKeyFile(path: string, key: Buffer): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, `${key.toString('base64')}\n`, { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(dirname(path));
}
