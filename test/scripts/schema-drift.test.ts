import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { findDrift } from '../../scripts/schema-drift.js';
import { openDatabase } from '../../src/store/postgres/database.js';
import { createTestDatabase } from '../support/database.js';

const schema = readFileSync('prisma/schema.prisma', 'utf8');
let migratedUrl;

beforeAll(async () => {
  migratedUrl = (await createTestDatabase()).url;
  await (await openDatabase({ url: migratedUrl })).close();
});

test('a changed type, a changed NULL and a dropped index are each reported, and nothing else', async () => {
  const changed = schema
    .replace(/size +BigInt/, 'size Int')
    .replace(/hashes +Bytes/, 'hashes Bytes?')
    .replace('@@index([expiresAt])', '');
  const { url: emptyUrl } = await createTestDatabase();
  expect((await findDrift({ schema: changed, emptyUrl, migratedUrl })).sort()).toEqual([
    expect.stringMatching(/^only in the migrations: CREATE INDEX held_expires_at_idx/),
    'only in the migrations: log_head.size bigint NOT NULL',
    'only in the migrations: log_rows.hashes bytea NOT NULL',
    'only in the schema: log_head.size integer NOT NULL',
    'only in the schema: log_rows.hashes bytea',
  ]);
});
