import assert from 'node:assert';
import { hkdfSync, type KeyObject } from 'node:crypto';
import { CountersignError } from '../../core/error.js';
import { decrypt, encrypt } from './cipher.js';
import type { Database } from '../postgres/database.js';
import { Hmac } from './hmac.js';
import { LogSigner } from './log-signer.js';
import { keyBytes, masterKeyMismatch, newKeys, unwrapAll, type OpenKey } from './stored-keys.js';

export interface VersionedKey {
  readonly version: number;
  readonly secret: KeyObject;
}

export class Keyring {
  readonly hashKeyVersion: number;
  readonly signer: LogSigner;
  readonly #hashKey: Hmac;
  readonly #firstHashKey: Hmac;
  readonly #hashKeys: readonly Hmac[];
  readonly #encryptionKeys: readonly VersionedKey[];

  /** Each list is newest first. */
  constructor(
    hashKeys: readonly VersionedKey[],
    encryptionKeys: readonly VersionedKey[],
    signingKeys: readonly VersionedKey[],
  ) {
    this.#hashKeys = hashKeys.map(({ secret }) => new Hmac(secret));
    const [newest, first] = [this.#hashKeys[0], this.#hashKeys.at(-1)];
    assert(hashKeys[0] && newest && first, 'A keyring needs a hash key.');
    this.hashKeyVersion = hashKeys[0].version;
    this.#hashKey = newest;
    this.#firstHashKey = first;
    this.#encryptionKeys = encryptionKeys;
    this.signer = new LogSigner(signingKeys);
  }

  /** HMAC-SHA256 in hex. `domain` is a constant with no NUL; equal texts in two domains are unrelated. */
  hash(domain: string, text: string): string {
    return hmac(this.#hashKey, domain, text);
  }

  /** A hash that new versions of the key do not change, for finding a row by. */
  lastingHash(domain: string, text: string): string {
    return hmac(this.#firstHashKey, domain, text);
  }

  /** Every hash that `text` may have been stored under, newest key first. */
  hashesUnderAllKeys(domain: string, text: string): string[] {
    return this.#hashKeys.map((key) => hmac(key, domain, text));
  }

  /** What wraps a tenant's keys: one for each version of ours, newest first. So a new master key changes no tenant's. */
  wrappingKeys(tenantId: string): Map<number, Buffer> {
    return new Map(
      this.#encryptionKeys.map(({ version, secret }) => [
        version,
        Buffer.from(hkdfSync('sha256', secret, '', `tenant keys\0${tenantId}`, keyBytes)),
      ]),
    );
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
  const { key: table } = database.prisma;
  await table.createMany({ data: newKeys(masterKey, 1), skipDuplicates: true });
  const keys = unwrapAll(masterKey, await table.findMany({ orderBy: { version: 'desc' } }));
  if (!keys) throw masterKeyMismatch();
  database.keyFence.version = Math.max(...keys.map(({ version }) => version));
  return keyringOf(keys);
}

/** A tenant's own random keys. When the home tenant's have been renewed, it adds the same version of its own. */
export async function openTenantKeyring(
  database: Database,
  tenantId: string,
  home: Keyring,
): Promise<Keyring> {
  const wrappers = home.wrappingKeys(tenantId);
  const [newest] = wrappers;
  assert(newest, 'A keyring needs an encryption key.');
  const { key: table } = database.prisma;
  await table.createMany({ data: newKeys(newest[1], newest[0]), skipDuplicates: true });
  return keyringOf(
    (await table.findMany({ orderBy: { version: 'desc' } })).flatMap((row) => {
      const wrapper = wrappers.get(row.version);
      const keys = wrapper && unwrapAll(wrapper, [row]);
      if (!keys) throw masterKeyMismatch();
      return keys;
    }),
  );
}

function keyringOf(keys: readonly OpenKey[]): Keyring {
  const versionsOf = (wanted: string): VersionedKey[] => keys.filter(({ purpose }) => purpose === wanted);
  return new Keyring(versionsOf('hash'), versionsOf('encryption'), versionsOf('signing'));
}

function hmac(key: Hmac, domain: string, text: string): string {
  return key.hex(`${domain}\0${text}`);
}
