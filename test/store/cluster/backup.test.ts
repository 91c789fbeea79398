import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { backUp, restore } from '../../../src/store/cluster/backup.js';
import { restoreBackup } from '../../../src/store/cluster/backup-file.js';
import { withClient } from '../../../src/store/postgres/connection.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { migrateSchema } from '../../../src/store/postgres/migrate.js';
import { releasedDatabase } from '../../released/release.js';
import { createMigratedDatabase, createTestDatabase, query } from '../../support/database.js';

const folder = mkdtempSync(join(tmpdir(), 'countersign-backup-'));
const { signal } = new AbortController();
const file = join(folder, 'backup');
let released;

const contentOf = (url) =>
  withClient('url', url, async (client) => {
    const chunks = [];
    for await (const chunk of backUp(client)) chunks.push(Buffer.from(chunk));
    return Buffer.concat(chunks);
  });

async function restored(bytes) {
  const { url } = await createTestDatabase();
  writeFileSync(file, bytes);
  await withClient('url', url, (client) => restore(client, file, signal));
  return url;
}

beforeAll(async () => {
  released = await contentOf(await releasedDatabase());
});
afterAll(() => rmSync(folder, { recursive: true }));

test('every schema comes back byte for byte, whatever its text', async () => {
  const { url } = await createMigratedDatabase();
  const roles = { serviceRole: 'countersign', migratingRole: 'countersign' };
  await withClient('url', url, (client) => migrateSchema(client, 'countersign_0123456789ab', roles));
  const leaves = ['\\.', '\n\\.\n', 'a\r\n\t\u2028\u0085é💶', '{"schema":"x"}', 'é'.repeat(200_000)];
  const insert = `INSERT INTO countersign_0123456789ab.log_rows (position, text, hashes)
    SELECT n, leaf, '\\x00ff' FROM unnest($1::text[]) WITH ORDINALITY AS given (leaf, n)`;
  await query(url, insert, [leaves]);
  const content = await contentOf(url);
  const copy = await restored(gzipSync(content));
  expect((await contentOf(copy)).equals(content)).toBe(true);
  const rows = await query(copy, 'SELECT leaf FROM countersign_0123456789ab.log_entries ORDER BY position');
  expect(rows.map(({ leaf }) => leaf)).toEqual(leaves);
});

test('a database of 0.1.0 comes back as it was, and is then upgraded', async () => {
  const url = await restored(gzipSync(released));
  expect((await contentOf(url)).equals(released)).toBe(true);
  await (await openDatabase({ url })).close();
  expect(await query(url, 'SELECT size::int FROM countersign.log_head')).toEqual([{ size: 37 }]);
});

test('a file that is cut short, altered or of another kind is refused', async () => {
  const whole = gzipSync(released);
  const altered = Buffer.from(whole);
  altered[whole.length - 6] ^= 1;
  for (const bytes of [
    whole.subarray(0, -4),
    whole.subarray(0, whole.length / 2),
    altered,
    'PGDMP',
    '',
    gzipSync('x\n'),
  ])
    await expect(restored(bytes)).rejects.toThrow('Cannot restore');
});

test("a backup that would lack an application's table is refused", async () => {
  const { url } = await createMigratedDatabase();
  await query(url, 'CREATE TABLE public.invoices ()');
  await expect(contentOf(url)).rejects.toThrow('public.invoices');
});

test('with the wrong master key, nothing is left in the folder', async () => {
  writeFileSync(file, gzipSync(released));
  const dataDir = join(folder, 'data');
  await expect(restoreBackup(dataDir, file, randomBytes(32), signal)).rejects.toThrow(/master key/i);
  expect(readdirSync(dataDir)).toEqual([]);
});
