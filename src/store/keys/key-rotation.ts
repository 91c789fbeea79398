import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import type pg from 'pg';
import { CountersignError } from '../../core/error.js';
import { syncFolder } from '../data-dir.js';
import { withOwner, type DatabaseSettings } from '../postgres/database.js';
import { keysInUseLock } from '../postgres/key-fence.js';
import { createKeyFile, localMasterKey, masterKeyPath, readKeyFile } from './master-key.js';
import { keyBytes, masterKeyMismatch, newKeys, unwrapAll, wrap, type WrappedKey } from './stored-keys.js';

export interface Rotation {
  readonly next: Buffer;
  /** Also adds a version of the hash, encryption and signing keys. */
  readonly renew: boolean;
}

export interface Rotated {
  /** False: the database already had the new master key, and is as it was. */
  readonly changed: boolean;
  /** The newest version of the stored keys. */
  readonly version: number;
}

/** Wraps every stored key with the next master key, in one transaction. */
export function rotateMasterKey(
  database: DatabaseSettings,
  current: Buffer,
  rotation: Rotation,
): Promise<Rotated> {
  return oneAtATime(database, (client) => rewrap(client, current, rotation));
}

/** The same for the key in a data folder. At every moment, one of two files holds the key that fits. */
export function rotateLocalMasterKey(
  database: DatabaseSettings,
  dataDir: string,
  { next = randomBytes(keyBytes), renew }: Partial<Rotation>,
): Promise<Rotated> {
  return oneAtATime(database, async (client) => {
    await settle(client, dataDir);
    const current = await localMasterKey(dataDir);
    await createKeyFile(nextKeyPath(dataDir), next);
    try {
      return await rewrap(client, current, { next, renew: renew ?? false });
    } finally {
      // If the connection is lost this fails too, and the next start settles it.
      await settle(client, dataDir);
    }
  });
}

/** The data folder's key, after finishing or undoing a rotation that was cut short. */
export async function settledMasterKey(database: DatabaseSettings, dataDir: string): Promise<Buffer> {
  if (existsSync(nextKeyPath(dataDir))) await oneAtATime(database, (client) => settle(client, dataDir));
  return localMasterKey(dataDir);
}

/** The lock ends with the connection, so not before a commit that is under way has ended. */
function oneAtATime<T>(database: DatabaseSettings, work: (client: pg.Client) => Promise<T>): Promise<T> {
  return withOwner(database, async (client) => {
    await client.query("SELECT pg_advisory_lock(hashtext('countersign.rotate'))");
    return work(client);
  });
}

async function rewrap(client: pg.Client, current: Buffer, { next, renew }: Rotation): Promise<Rotated> {
  if (next.equals(current))
    throw new CountersignError('usage', 'The new master key is the same as the present one.');
  const stored = await readKeys(client);
  const version = Math.max(...stored.map((key) => key.version));
  const keys = unwrapAll(current, stored);
  if (!keys) {
    if (unwrapAll(next, stored)) return { changed: false, version };
    throw masterKeyMismatch();
  }
  if (renew) await requireNoService(client);
  const rows = [...keys.map((key) => wrap(next, key)), ...(renew ? newKeys(next, version + 1) : [])];
  await client.query(
    `INSERT INTO keys SELECT * FROM unnest($1::text[], $2::integer[], $3::bytea[])
     ON CONFLICT (purpose, version) DO UPDATE SET wrapped = excluded.wrapped`,
    [rows.map((row) => row.purpose), rows.map((row) => row.version), rows.map((row) => row.wrapped)],
  );
  return { changed: true, version: renew ? version + 1 : version };
}

async function requireNoService(client: pg.Client): Promise<void> {
  const { rowCount } = await client.query(`SELECT WHERE pg_try_advisory_lock(${keysInUseLock})`);
  if (rowCount === 1) return;
  throw new CountersignError(
    'service_running',
    'A service is using this database, and could not read what new keys seal. Stop every replica, or leave out --renew. Nothing was changed.',
  );
}

/** Keeps whichever of the two files fits the database. If neither does, it keeps both. */
async function settle(client: pg.Client, dataDir: string): Promise<void> {
  const path = nextKeyPath(dataDir);
  if (!existsSync(path)) return;
  const stored = await readKeys(client);
  if (unwrapAll(await readKeyFile(path), stored)) await rename(path, masterKeyPath(dataDir));
  else if (unwrapAll(await localMasterKey(dataDir), stored)) await rm(path);
  else throw masterKeyMismatch();
  await syncFolder(dataDir);
}

async function readKeys(client: pg.Client): Promise<WrappedKey[]> {
  const { rowCount } = await client.query("SELECT WHERE to_regclass('keys') IS NOT NULL");
  const stored =
    rowCount === 1 ? (await client.query<WrappedKey>('SELECT purpose, version, wrapped FROM keys')).rows : [];
  if (stored.length > 0) return stored;
  throw new CountersignError('no_keys', 'This database has no keys: no service has been started on it.');
}

function nextKeyPath(dataDir: string): string {
  return `${masterKeyPath(dataDir)}.next`;
}
