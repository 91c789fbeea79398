import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { localMasterKey } from '../../../src/store/keys/master-key.js';

let folder;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'countersign-key-'));
  return () => rmSync(folder, { recursive: true });
});

test('callers that race get one key, in a private file', async () => {
  const dataDir = join(folder, 'data');
  const keys = await Promise.all(Array.from({ length: 8 }, () => localMasterKey(dataDir)));
  expect(new Set(keys.map((key) => key.toString('hex'))).size).toBe(1);
  expect(keys[0]).toHaveLength(32);
  expect(readdirSync(dataDir)).toEqual(['master.key']);
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);
  expect(statSync(join(dataDir, 'master.key')).mode & 0o777).toBe(0o600);
});

test('a lost or damaged key is not replaced', async () => {
  mkdirSync(join(folder, 'postgres'));
  await expect(localMasterKey(folder)).rejects.toMatchObject({ code: 'master_key_missing' });
  writeFileSync(join(folder, 'master.key'), '');
  await expect(localMasterKey(folder)).rejects.toMatchObject({ code: 'invalid_master_key' });
});

test('a file in place of the folder is named', async () => {
  writeFileSync(join(folder, 'file'), '');
  await expect(localMasterKey(join(folder, 'file'))).rejects.toMatchObject({ code: 'data_dir_unusable' });
});
