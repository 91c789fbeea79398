import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createLocalJWKSet, exportJWK } from 'jose';
import { CountersignError } from '../../../core/error.js';
import { prepareDataDir, createSecretFile } from '../../../store/data-dir.js';
import type { KeySet, SigningKeys } from './signing-keys.js';

export const localIssuer = 'urn:countersign:local';
export const localAudience = 'countersign';

export function hasLocalKey(dataDir: string): boolean {
  return existsSync(keyPath(dataDir));
}

/** The folder's private signing key, made on first use. Processes that race all get the same one. */
export async function openLocalKey(dataDir: string): Promise<KeyObject> {
  const path = keyPath(dataDir);
  if (!hasLocalKey(dataDir)) {
    await prepareDataDir(dataDir);
    const { privateKey } = generateKeyPairSync('ed25519');
    await createSecretFile(path, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }
  try {
    return createPrivateKey(await readFile(path));
  } catch (error) {
    throw new CountersignError(
      'invalid_local_key',
      `Cannot read a private key from ${path} (${(error as Error).message}). Run as its owner, or delete it to have a new one made; earlier tokens then stop working.`,
    );
  }
}

export async function localKeys(dataDir: string): Promise<SigningKeys> {
  const keyFor = createLocalJWKSet({ keys: [await exportJWK(createPublicKey(await openLocalKey(dataDir)))] });
  const keys = { keyFor, fetchedAtMs: 0, expiresAtMs: Infinity };
  const current = (): Promise<KeySet> => Promise.resolve(keys);
  return { issuer: localIssuer, audience: localAudience, current, latest: current };
}

function keyPath(dataDir: string): string {
  return join(dataDir, 'token-key.pem');
}
