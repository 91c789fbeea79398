import { randomBytes } from 'node:crypto';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { keysCommand } from '../../../src/cli/commands/keys.js';
import { openCheckpoint } from '../../../src/core/log/checkpoint.js';
import { parseVerifierKey } from '../../../src/core/log/signed-note.js';
import { Database, openDatabase } from '../../../src/store/postgres/database.js';
import {
  rotateLocalMasterKey,
  rotateMasterKey,
  settledMasterKey,
} from '../../../src/store/keys/key-rotation.js';
import { openKeyring } from '../../../src/store/keys/keyring.js';
import { createKeyFile, localMasterKey } from '../../../src/store/keys/master-key.js';
import { person } from '../../server/api/approvals/office.js';
import { vault } from '../../server/api/audit/vault.js';
import { runCommand } from '../../support/command.js';
import { createTestDatabase, query } from '../../support/database.js';
import { startTestService, testMasterKey, type TestService } from '../../support/service.js';

afterEach(() => vi.unstubAllEnvs());

const newKey = () => randomBytes(32).toString('base64');

function rotate(url: string, current: string, next: string, ...args: string[]) {
  vi.stubEnv('DATABASE_URL', url)
    .stubEnv('COUNTERSIGN_MASTER_KEY', current)
    .stubEnv('COUNTERSIGN_NEW_MASTER_KEY', next);
  return runCommand(keysCommand(), 'rotate', ...args);
}

async function start(databaseUrl: string, key: string) {
  const service = await startTestService({
    contract: vault,
    databaseUrl,
    env: { COUNTERSIGN_MASTER_KEY: key },
  });
  onTestFinished(() => service.close());
  return service;
}

async function newFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-keys-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

/** What the keys make of one value, which only the same keys repeat. */
async function fingerprint(url: string, masterKey: Buffer) {
  const database = await openDatabase({ url });
  try {
    return (await openKeyring(database, masterKey)).hash('value', 'x');
  } finally {
    await database.close();
  }
}

const create = (service: TestService, label: string, key = label) =>
  service.call(
    service.agent('alice'),
    'POST',
    '/v1/proposals',
    { action: 'card.create', input: { label, pin: '4711' } },
    { 'idempotency-key': key },
  );
const audit = (service: TestService, path: string, body?: object) =>
  service.call(person(service, 'ada', 'auditor'), body ? 'POST' : 'GET', `/v1/${path}`, body);

test.each([false, true])('all that was kept before a rotation serves after it (renew: %s)', async (renew) => {
  const [{ url }, next] = [await createTestDatabase(), newKey()];
  const before = await start(url, testMasterKey);
  const [made, held] = [await create(before, 'mine'), await create(before, 'gold')];
  await create(before, 'far too long');
  const [oldKey, oldNote] = [
    (await audit(before, 'audit/key')).text,
    (await audit(before, 'audit/checkpoint')).text,
  ];

  if (renew) {
    await expect(rotate(url, testMasterKey, next, '--renew')).rejects.toMatchObject({
      code: 'service_running',
    });
    await before.close();
    // The server ends a session a moment after its client has gone.
    await vi.waitFor(() => rotate(url, testMasterKey, next, '--renew'));
  } else {
    expect(await rotate(url, testMasterKey, next)).toContain('is rotated');
    expect((await create(before, 'still')).body.outcome).toBe('allowed');
  }
  await expect(start(url, testMasterKey)).rejects.toMatchObject({ code: 'master_key_mismatch' });

  const after = await start(url, next);
  const owner = person(after, 'olga', 'owner');
  expect((await create(after, 'mine')).body.id).toBe(made.body.id);
  expect((await create(after, 'other', 'mine')).body.code).toBe('idempotency_key_reused');
  const approved = await after.call(owner, 'POST', `/v1/proposals/${held.body.id}/approve`);
  expect(approved.body.outcome).toBe('allowed');
  for (const { body } of [made, approved]) {
    expect(
      (await after.call(owner, 'GET', `/v1/records/card/${body.records[0].id}`)).body.data,
    ).toMatchObject({ pin: '4711' });
  }
  await create(after, 'far too long', 'again');
  const hashes = (await audit(after, 'denials/search', { value: 'far too long' })).body.items.map(
    (row) => row.value_hash,
  );
  expect([hashes.length, new Set(hashes).size]).toEqual([2, renew ? 2 : 1]);

  const keys = (await audit(after, 'audit/keys')).body.items.map(({ key }) => String(key));
  expect([new Set(keys).size, keys[0], keys.at(-1)]).toEqual([
    renew ? 2 : 1,
    (await audit(after, 'audit/key')).text,
    oldKey,
  ]);
  const old = openCheckpoint(oldNote, [parseVerifierKey(oldKey)]);
  expect(old?.size).toBe(4);
  const again = (await audit(after, 'audit/checkpoint?size=4')).text;
  for (const key of keys) expect(openCheckpoint(again, [parseVerifierKey(key)])).toEqual(old);
  const receipt = await audit(after, `proposals/${held.body.id}/receipt`);
  expect(receipt.body.entries).toHaveLength(2);
});

test('a rejection, its reason and a held proposal are still known once the keys are renewed', async () => {
  const [{ url }, next] = [await createTestDatabase(), newKey()];
  const propose = async (service: TestService, user: string) =>
    (await service.propose(service.agent(user), 'card.create', { label: 'gold', pin: '4711' })).body;
  const before = await start(url, testMasterKey);
  const [rejected, held] = [await propose(before, 'alice'), await propose(before, 'bob')];
  const reason = 'No gold for her.';
  await before.call(person(before, 'olga', 'owner'), 'POST', `/v1/proposals/${rejected.id}/reject`, {
    reason,
  });
  await before.close();
  await vi.waitFor(() => rotate(url, testMasterKey, next, '--renew'));

  const after = await start(url, next);
  expect(await propose(after, 'alice')).toMatchObject({
    outcome: 'denied',
    reason,
    findings: [{ rule: 'rejected' }],
  });
  expect(await propose(after, 'bob')).toMatchObject({ outcome: 'pending', id: held.id });
});

test('a replica that was cut off while the keys were renewed cannot come back', async () => {
  const [{ url }, current] = [await createTestDatabase(), randomBytes(32)];
  await fingerprint(url, current);
  const replica = new Database({ connectionString: url }, 'countersign');
  onTestFinished(() => replica.close());
  await openKeyring(replica, current);
  await query(
    url,
    'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
  );
  await rotateMasterKey({ url }, current, { next: randomBytes(32), renew: true });
  for (const pool of [replica.pool, replica.writerPool, replica.callPool]) {
    await expect(pool.query('SELECT')).rejects.toMatchObject({ code: 'keys_renewed' });
  }
});

test('a mistake changes nothing, and the command may be run twice', async () => {
  const [{ url }, current, next] = [await createTestDatabase(), newKey(), newKey()];
  await expect(rotate(url, current, next)).rejects.toMatchObject({ code: 'no_keys' });
  const print = await fingerprint(url, Buffer.from(current, 'base64'));
  await expect(rotate(url, newKey(), next)).rejects.toMatchObject({ code: 'master_key_mismatch' });
  await expect(rotate(url, current, current)).rejects.toThrow('the same');
  await expect(rotate(url, current, '')).rejects.toThrow('COUNTERSIGN_NEW_MASTER_KEY');
  await expect(rotate(url, current, 'short')).rejects.toThrow('32 bytes');

  const file = join(await newFolder(), 'new.key');
  await writeFile(file, `\ufeff${next}\r\n`);
  for (const changed of [true, false]) {
    expect(JSON.parse(await rotate(url, current, '', '--new-key-file', file, '--json'))).toEqual({
      changed,
      version: 1,
    });
  }
  expect(await fingerprint(url, Buffer.from(next, 'base64'))).toBe(print);
});

test("a data folder's key survives a rotation that ends at any point, or races another", async () => {
  const [{ url }, folder] = [await createTestDatabase(), await newFolder()];
  const first = await localMasterKey(folder);
  const print = await fingerprint(url, first);
  const next = randomBytes(32);

  await createKeyFile(join(folder, 'master.key.next'), next);
  expect(await settledMasterKey({ url }, folder)).toEqual(first);
  expect(await readdir(folder)).not.toContain('master.key.next');

  await createKeyFile(join(folder, 'master.key.next'), next);
  await rotateMasterKey({ url }, first, { next, renew: false });
  expect(await settledMasterKey({ url }, folder)).toEqual(next);

  await Promise.all([1, 2, 3].map(() => rotateLocalMasterKey({ url }, folder, {})));
  const last = await localMasterKey(folder);
  expect(last).not.toEqual(next);
  expect(await fingerprint(url, last)).toBe(print);
  expect(await readdir(folder)).not.toContain('master.key.next');
});
