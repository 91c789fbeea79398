import assert from 'node:assert';
import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import { CountersignError } from '../error.js';
import type { Database } from './database.js';

const keyBytes = 32;
const nonceBytes = 12;
const tagBytes = 16;

interface KeyName {
  readonly purpose: string;
  readonly version: number;
}

export interface VersionedKey {
  readonly version: number;
  readonly secret: KeyObject;
}

export class Keyring {
  readonly hashKeyVersion: number;
  readonly #hashKey: KeyObject;
  readonly #hashKeys: readonly VersionedKey[];

  /** `hashKeys` are newest first. */
  constructor(hashKeys: readonly VersionedKey[]) {
    const [newest] = hashKeys;
    assert(newest, 'A keyring needs a hash key.');
    this.hashKeyVersion = newest.version;
    this.#hashKey = newest.secret;
    this.#hashKeys = hashKeys;
  }

  /** HMAC-SHA256 in hex. `domain` is a constant with no NUL; equal texts in two domains are unrelated. */
  hash(domain: string, text: string): string {
    return hmac(this.#hashKey, domain, text);
  }

  /** Every hash that `text` may have been stored under, newest key first. */
  hashesUnderAllKeys(domain: string, text: string): string[] {
    return this.#hashKeys.map(({ secret }) => hmac(secret, domain, text));
  }
}

/** Unwraps the stored keys, making them on first use. Replicas that race end up with the same ones. */
export async function openKeyring(database: Database, masterKey: Buffer): Promise<Keyring> {
  if (masterKey.length !== keyBytes) {
    throw new CountersignError(
      'invalid_master_key',
      'The master key must be 32 bytes. Make one with: openssl rand -base64 32',
    );
  }
  return new Keyring(await loadKeys(database, masterKey, 'hash'));
}

async function loadKeys({ prisma }: Database, masterKey: Buffer, purpose: string): Promise<VersionedKey[]> {
  const first = { purpose, version: 1 };
  await prisma.key.createMany({
    data: { ...first, wrapped: wrap(masterKey, first, randomBytes(keyBytes)) },
    skipDuplicates: true,
  });
  const rows = await prisma.key.findMany({ where: { purpose }, orderBy: { version: 'desc' } });
  return rows.map((row) => ({ version: row.version, secret: unwrap(masterKey, row, row.wrapped) }));
}

function hmac(key: KeyObject, domain: string, text: string): string {
  return createHmac('sha256', key).update(`${domain}\0${text}`).digest('hex');
}

/** Authenticated with the key, so that a wrapped key cannot be moved to another purpose or version. */
function label({ purpose, version }: KeyName): Buffer {
  return Buffer.from(`${purpose}/${version}`);
}

/** Returns nonce ‖ ciphertext ‖ tag. */
function wrap(masterKey: Buffer, name: KeyName, secret: Buffer): Uint8Array<ArrayBuffer> {
  const nonce = randomBytes(nonceBytes);
  const cipher = createCipheriv('aes-256-gcm', masterKey, nonce).setAAD(label(name));
  return Buffer.concat([nonce, cipher.update(secret), cipher.final(), cipher.getAuthTag()]);
}

function unwrap(masterKey: Buffer, name: KeyName, wrapped: Uint8Array): KeyObject {
  try {
    const decipher = createDecipheriv('aes-256-gcm', masterKey, wrapped.subarray(0, nonceBytes), {
      authTagLength: tagBytes,
    });
    decipher.setAAD(label(name)).setAuthTag(wrapped.subarray(-tagBytes));
    return createSecretKey(
      Buffer.concat([decipher.update(wrapped.subarray(nonceBytes, -tagBytes)), decipher.final()]),
    );
  } catch {
    throw new CountersignError(
      'master_key_mismatch',
      'The master key does not match this database. Set COUNTERSIGN_MASTER_KEY to the key that the database was first started with.',
    );
  }
}
