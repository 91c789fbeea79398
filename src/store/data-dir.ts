import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, constants, mkdir, open, link, rm, writeFile } from 'node:fs/promises';
import { resolve, dirname } from 'node:path';
import { CountersignError } from '../core/error.js';

export const defaultDataDir = '.countersign';

export function clusterDirOf(dataDir: string): string {
  return resolve(dataDir, 'postgres');
}

/** Makes `dataDir`, private to this user. The permissions of a folder that exists are left alone. */
export async function prepareDataDir(dataDir: string): Promise<void> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await access(dataDir, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    throw new CountersignError(
      'data_dir_unusable',
      `Cannot keep data in ${dataDir} (${(error as Error).message}). Choose another folder with --data.`,
    );
  }
}

/** Makes the names in a folder survive a power cut. */
export async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  try {
    await folder.sync();
  } finally {
    await folder.close();
  }
}

/** The file appears whole and durable or not at all, and the first of several writers wins. */
export async function createSecretFile(path: string, content: string | Buffer): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(dirname(path));
}
