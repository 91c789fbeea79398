import assert from 'node:assert';
import { createHmac, createSecretKey, type KeyObject, randomBytes } from 'node:crypto';
import { CountersignError } from '../error.js';
import { decrypt, encrypt } from './cipher.js';
import type { Database } from './database.js';
import { LogSigner } from './log-signer.js';

const keyBytes = 32;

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
  readonly signer: LogSigner;
  readonly #hashKey: KeyObject;
  readonly #hashKeys: readonly VersionedKey[];
  readonly #encryptionKeys: readonly VersionedKey[];

  /** Each list is newest first. */
  constructor(
    hashKeys: readonly VersionedKey[],
    encryptionKeys: readonly VersionedKey[],
    signingKeys: readonly VersionedKey[],
  ) {
    const [newest] = hashKeys;
    assert(newest, 'A keyring needs a hash key.');
    this.hashKeyVersion = newest.version;
    this.#hashKey = newest.secret;
    this.#hashKeys = hashKeys;
    this.#encryptionKeys = encryptionKeys;
    this.signer = new LogSigner(signingKeys);
  }

  /** HMAC-SHA256 in hex. `domain` is a constant with no NUL; equal texts in two domains are unrelated. */
  hash(domain: string, text: string): string {
    return hmac(this.#hashKey, domain, text);
  }

  /** Every hash that `text` may have been stored under, newest key first. */
  hashesUnderAllKeys(domain: string, text: string): string[] {
    return this.#hashKeys.map(({ secret }) => hmac(secret, domain, text));
  }

  /** Encrypts text for the one place that `label` names, as `<key version>.<base64url>`. */
  seal(label: string, text: string): string {
    const [key] = this.#encryptionKeys;
    assert(key, 'A keyring needs an encryption key.');
    return `${key.version}.${encrypt(key.secret, label, Buffer.from(text)).toString('base64url')}`;
  }

  unseal(label: string, sealed: string): string {
    const [version, bytes = ''] = sealed.split('.');
    const key = this.#encryptionKeys.find((each) => String(each.version) === version);
    assert(key, 'The value was sealed with an unknown key.');
    return decrypt(key.secret, label, Buffer.from(bytes, 'base64url')).toString();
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
  return new Keyring(
    await loadKeys(database, masterKey, 'hash'),
    await loadKeys(database, masterKey, 'encryption'),
    await loadKeys(database, masterKey, 'signing'),
  );
}

async function loadKeys({ prisma }: Database, masterKey: Buffer, purpose: string): Promise<VersionedKey[]> {
  const first = { purpose, version: 1 };
  await prisma.key.createMany({
    data: { ...first, wrapped: encrypt(masterKey, label(first), randomBytes(keyBytes)) },
    skipDuplicates: true,
  });
  const rows = await prisma.key.findMany({ where: { purpose }, orderBy: { version: 'desc' } });
  return rows.map((row) => ({ version: row.version, secret: unwrap(masterKey, row, row.wrapped) }));
}

function hmac(key: KeyObject, domain: string, text: string): string {
  return createHmac('sha256', key).update(`${domain}\0${text}`).digest('hex');
}

/** Authenticated with the key, so that a wrapped key cannot be moved to another purpose or version. */
function label({ purpose, version }: KeyName): string {
  return `${purpose}/${version}`;
}

function unwrap(masterKey: Buffer, name: KeyName, wrapped: Uint8Array): KeyObject {
  try {
    return createSecretKey(decrypt(masterKey, label(name), wrapped));
  } catch {
    throw new CountersignError(
      'master_key_mismatch',
      'The master key does not match this database. Set COUNTERSIGN_MASTER_KEY to the key that the database was first started with.',
    );
  }
}
