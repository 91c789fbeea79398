import { createSecretKey, randomBytes, type KeyObject } from 'node:crypto';
import { CountersignError } from '../../core/error.js';
import { decrypt, encrypt } from './cipher.js';

export const keyBytes = 32;
const purposes = ['hash', 'encryption', 'signing'] as const;

interface KeyName {
  readonly purpose: string;
  readonly version: number;
}

/** A row of `keys`. */
export interface WrappedKey extends KeyName {
  readonly wrapped: Uint8Array<ArrayBuffer>;
}

export interface OpenKey extends KeyName {
  readonly secret: KeyObject;
}

/** A random key for each purpose. */
export function newKeys(masterKey: Buffer, version: number): WrappedKey[] {
  return purposes.map((purpose) =>
    wrap(masterKey, { purpose, version, secret: createSecretKey(randomBytes(keyBytes)) }),
  );
}

export function wrap(masterKey: Buffer, { secret, ...name }: OpenKey): WrappedKey {
  return { ...name, wrapped: encrypt(masterKey, label(name), secret.export()) };
}

/** Undefined unless this master key opens all of them. */
export function unwrapAll(masterKey: Buffer, rows: readonly WrappedKey[]): OpenKey[] | undefined {
  try {
    return rows.map(({ wrapped, ...name }) => ({
      ...name,
      secret: createSecretKey(decrypt(masterKey, label(name), wrapped)),
    }));
  } catch {
    return undefined;
  }
}

export function masterKeyMismatch(): CountersignError {
  return new CountersignError(
    'master_key_mismatch',
    'The master key does not match this database. Set COUNTERSIGN_MASTER_KEY to the key that the database was first started with, or last rotated to.',
  );
}

/** Authenticated with the key, so that a wrapped key cannot be moved to another purpose or version. */
function label({ purpose, version }: KeyName): string {
  return `${purpose}/${version}`;
}
