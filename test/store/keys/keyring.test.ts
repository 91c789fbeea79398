import { createSecretKey, randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { Keyring, openKeyring } from '../../../src/store/keys/keyring.js';
import { createTestDatabase } from '../../support/database.js';

async function newDatabase() {
  const database = await openDatabase(await createTestDatabase());
  onTestFinished(() => database.close());
  return database;
}

test('replicas that start at once share one key, which no other database has', async () => {
  const [database, masterKey] = [await newDatabase(), randomBytes(32)];
  const keyrings = await Promise.all(Array.from({ length: 8 }, () => openKeyring(database, masterKey)));
  const hashes = new Set(keyrings.map((keyring) => keyring.hash('value', '50000')));
  expect([...hashes]).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);

  const other = await openKeyring(await newDatabase(), masterKey);
  expect(hashes).not.toContain(other.hash('value', '50000'));
});

test('a wrong master key, or a key moved to another version, stops start-up', async () => {
  const [database, masterKey] = [await newDatabase(), randomBytes(32)];
  await expect(openKeyring(database, randomBytes(16))).rejects.toMatchObject({ code: 'invalid_master_key' });
  await openKeyring(database, masterKey);
  await expect(openKeyring(database, randomBytes(32))).rejects.toMatchObject({ code: 'master_key_mismatch' });

  await database.pool.query('INSERT INTO keys SELECT purpose, 2, wrapped FROM keys');
  await expect(openKeyring(database, masterKey)).rejects.toMatchObject({ code: 'master_key_mismatch' });
});

test('hashes are separated by domain, and those of older keys can still be found', () => {
  const [newer, older] = [2, 1].map((version) => ({ version, secret: createSecretKey(randomBytes(32)) }));
  const keyring = new Keyring([newer, older], [], [older]);
  expect(keyring.hashKeyVersion).toBe(2);
  expect(keyring.hash('a', 'bc')).not.toBe(keyring.hash('ab', 'c'));
  expect(keyring.hash('a', 'c')).not.toBe(keyring.hash('b', 'c'));
  expect(keyring.hashesUnderAllKeys('a', 'x')).toEqual([
    keyring.hash('a', 'x'),
    new Keyring([older], [], [older]).hash('a', 'x'),
  ]);
});
