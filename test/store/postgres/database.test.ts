import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { createTestDatabase, query } from '../../support/database.js';

async function open(settings) {
  const database = await openDatabase(settings);
  onTestFinished(() => database.close());
  return database;
}

async function urlOfNewRole(ownerUrl) {
  const username = `Service-${randomUUID()}`;
  await query(ownerUrl, `CREATE ROLE "${username}" LOGIN`);
  return Object.assign(new URL(ownerUrl), { username }).href;
}

test('replicas that start at once migrate once', async () => {
  const { url } = await createTestDatabase();
  const [database] = await Promise.all(Array.from({ length: 8 }, () => open({ url })));
  expect(await database.prisma.logHead.findMany()).toEqual([
    {
      id: 1,
      size: 0n,
      frontier: new Uint8Array(),
      at: new Date(0),
      contract: null,
      activation: null,
      stamps: null,
    },
  ]);
});

test('a database from a later release is refused', async () => {
  const { url } = await createTestDatabase();
  await open({ url });
  await query(url, 'INSERT INTO schema_versions (version) VALUES (999)');
  await expect(openDatabase({ url })).rejects.toMatchObject({ code: 'database_too_new' });
});

test('a migration that fails leaves nothing behind', async () => {
  const { url } = await createTestDatabase();
  await query(
    url,
    `CREATE FUNCTION fail() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no triggers'; END $$;
     CREATE EVENT TRIGGER fail ON ddl_command_start WHEN TAG IN ('CREATE TRIGGER') EXECUTE FUNCTION fail()`,
  );
  await expect(openDatabase({ url })).rejects.toThrow('no triggers');
  expect(await query(url, "SELECT to_regnamespace('countersign') AS schema")).toEqual([{ schema: null }]);
});

test('a database that is not UTF-8 is refused', async () => {
  const { url } = await createTestDatabase("ENCODING 'LATIN1' TEMPLATE template0");
  await expect(openDatabase({ url })).rejects.toThrow('encoding is LATIN1');
});

test("the URL's options apply, except those that time, order and durability rest on", async () => {
  const { url } = await createTestDatabase();
  await query(url, 'CREATE SCHEMA ours');
  const options = [
    'search_path=ours',
    'timezone=Asia/Tokyo',
    'synchronous_commit=off',
    'default_transaction_isolation=serializable',
  ];
  const database = await open({
    url: `${url}&options=${encodeURIComponent(options.map((option) => `-c ${option}`).join(' '))}`,
  });
  for (const pool of [database.pool, database.writerPool]) {
    const { rows } = await pool.query(`
      SELECT current_setting('timezone') AS zone, current_setting('synchronous_commit') AS durable,
             current_setting('transaction_isolation') AS isolation, current_schema() AS schema`);
    expect(rows).toEqual([{ zone: 'UTC', durable: 'on', isolation: 'read committed', schema: 'ours' }]);
  }
  expect(await database.prisma.logHead.count()).toBe(1);
});

test("with a migration URL the service's role can add to history and cannot change it", async () => {
  const { url: migrationUrl } = await createTestDatabase();
  await query(migrationUrl, 'CREATE TABLE unrelated ()');
  const url = await urlOfNewRole(migrationUrl);
  await expect(openDatabase({ url })).rejects.toThrow('COUNTERSIGN_MIGRATION_URL');

  const { pool } = await open({ url, migrationUrl });
  await pool.query("INSERT INTO log_rows VALUES (0, NULL, 'leaf', '')");
  await pool.query('SELECT FROM log_head FOR UPDATE');
  for (const table of ['log_rows', 'leaf_templates', 'denials', 'past_changes', 'contracts', 'keys']) {
    const { rows } = await pool.query(
      `SELECT has_table_privilege($1, 'INSERT') AS adds,
              has_table_privilege($1, 'UPDATE, DELETE, TRUNCATE, TRIGGER') AS changes`,
      [table],
    );
    expect(rows, table).toEqual([{ adds: true, changes: false }]);
  }
  await expect(pool.query('SELECT FROM public.unrelated')).rejects.toThrow('permission denied');

  // Once migrated, replicas need no owner role.
  await open({ url });
});

test('a migration URL for another database is refused', async () => {
  const [{ url }, { url: migrationUrl }] = [await createTestDatabase(), await createTestDatabase()];
  await expect(openDatabase({ url, migrationUrl })).rejects.toThrow('must name the same database');
});

test('connections that are cut, idle or in use, are replaced', async () => {
  const { url } = await createTestDatabase();
  const { pool, writerPool } = await open({ url });
  await pool.query('SELECT 1');
  const inUse = await writerPool.connect();
  const cut = Promise.all([
    new Promise((done) => pool.on('remove', done)),
    new Promise((done) => inUse.on('end', done)),
  ]);
  await query(
    url,
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
  );
  await cut;
  inUse.release();
  for (const each of [pool, writerPool])
    expect((await each.query('SELECT 1 AS one')).rows).toEqual([{ one: 1 }]);
});

test.each([
  ['postgres://user:hunter2@localhost/db?host=/nonexistent', 'database_unavailable'],
  ['postgres://user:hunter2@/db?host=/nonexistent', 'database_unavailable'],
  ['postgres://user:hunter2#@localhost/db', 'invalid_database_url'],
  ['mysql://user:hunter2@localhost/db', 'invalid_database_url'],
  ['user=me password=hunter2', 'invalid_database_url'],
])('%s is refused without its password', async (url, code) => {
  const error = await openDatabase({ url }).catch((error) => error);
  expect(error.code).toBe(code);
  expect(inspect(error)).not.toContain('hunter2');
});
