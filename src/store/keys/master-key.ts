import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CountersignError } from '../../core/error.js';
import { clusterDirOf, prepareDataDir, createSecretFile } from '../data-dir.js';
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

export function createKeyFile(path: string, key: Buffer): Promise<void> {
  return createSecretFile(path, `${key.toString('base64')}\n`);
}
