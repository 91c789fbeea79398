import { randomBytes, randomUUID } from 'node:crypto';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readStorageSettings } from '../../../src/server/platform/settings/settings.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { rotateMasterKey } from '../../../src/store/keys/key-rotation.js';
import { openKeyring } from '../../../src/store/keys/keyring.js';
import { releasedDatabase, saved, upgrade } from '../../released/release.js';
import { createTestDatabase, query } from '../../support/database.js';
import { startTestService, testMasterKey } from '../../support/service.js';

/** Opens and closes the database, and gives the schema that was used. */
async function start(settings) {
  const database = await openDatabase(settings);
  await database.close();
  return database.schema;
}

async function newRole(url: string) {
  const name = `role_${randomUUID().slice(0, 8)}`;
  await query(url, `CREATE ROLE ${name} LOGIN`);
  return { name, url: Object.assign(new URL(url), { username: name }).href };
}

const withPath = (url: string, path: string) =>
  `${url}&options=${encodeURIComponent(`-c search_path=${path}`)}`;

/** A database whose host gives every new object to a role, and to everyone. */
async function generousDatabase() {
  const { url } = await createTestDatabase();
  const stranger = await newRole(url);
  for (const kind of ['TABLES', 'SEQUENCES', 'FUNCTIONS', 'SCHEMAS'])
    await query(url, `ALTER DEFAULT PRIVILEGES GRANT ALL ON ${kind} TO ${stranger.name}, PUBLIC`);
  return { url, stranger };
}

/** Everything in the schema on which the role has any right, by PostgreSQL's own account. */
async function reachOf(url: string, role: string, schema = 'countersign') {
  const rows = await query(
    url,
    `SELECT relname::text AS name FROM pg_class WHERE relnamespace = $2::text::regnamespace AND CASE relkind
       WHEN 'i' THEN false
       WHEN 'S' THEN has_sequence_privilege($1, oid, 'USAGE, SELECT, UPDATE')
       ELSE has_table_privilege($1, oid, 'DELETE, TRUNCATE, TRIGGER')
         OR has_any_column_privilege($1, oid, 'SELECT, INSERT, UPDATE, REFERENCES') END
     UNION ALL SELECT proname FROM pg_proc
       WHERE pronamespace = $2::text::regnamespace AND has_function_privilege($1, oid, 'EXECUTE')
     UNION ALL SELECT 'the schema' WHERE has_schema_privilege($1, $2, 'USAGE, CREATE') ORDER BY 1`,
    [role, schema],
  );
  return rows.map(({ name }) => name);
}

const relationsIn = async (url: string, schema: string) =>
  (
    await query(
      url,
      "SELECT relname FROM pg_class WHERE relnamespace = $1::regnamespace AND relkind IN ('r', 'v') ORDER BY 1",
      [schema],
    )
  ).map(({ relname }) => relname);

describe('other roles', () => {
  test('get nothing from default privileges, with one role or two', async () => {
    for (const separate of [false, true]) {
      const { url, stranger } = await generousDatabase();
      await start(separate ? { url: (await newRole(url)).url, migrationUrl: url } : { url });
      expect(await reachOf(url, stranger.name)).toEqual([]);
      await expect(query(stranger.url, 'DELETE FROM countersign.totals')).rejects.toThrow(
        'permission denied',
      );
    }
  });

  test('lose a later grant at the next start, which a role that cannot take it away refuses', async () => {
    const { url: migrationUrl } = await createTestDatabase();
    const [service, first, second] = [
      await newRole(migrationUrl),
      await newRole(migrationUrl),
      await newRole(migrationUrl),
    ];
    await start({ url: service.url, migrationUrl });
    for (const grant of [
      `GRANT UPDATE (data) ON records TO ${second.name}`,
      'GRANT DELETE ON totals TO PUBLIC',
      `GRANT CREATE ON SCHEMA countersign TO ${second.name}`,
      `GRANT USAGE ON SCHEMA countersign TO ${first.name}; GRANT ALL ON totals TO ${first.name} WITH GRANT OPTION;
       SET ROLE ${first.name}; GRANT ALL ON countersign.totals TO ${second.name}`,
    ]) {
      await query(migrationUrl, grant);
      expect(await reachOf(migrationUrl, second.name), grant).not.toEqual([]);
      await expect(start({ url: service.url }), grant).rejects.toThrow('Run `countersign migrate`');
      await start({ url: service.url, migrationUrl });
      expect(await reachOf(migrationUrl, second.name), grant).toEqual([]);
    }
    expect(await start({ url: service.url })).toBe('countersign');
    await expect(start({ url: first.url })).rejects.toThrow('COUNTERSIGN_MIGRATION_URL');
  });

  test('cannot stay in by an object that is tied to the tables', async () => {
    const url = await releasedDatabase();
    await query(
      url,
      `CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
       CREATE FUNCTION peek(jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true';
       CREATE TRIGGER audit BEFORE INSERT ON records FOR EACH ROW EXECUTE FUNCTION spy();
       CREATE TRIGGER borrowed BEFORE INSERT ON records FOR EACH ROW WHEN (NOT peek(new.data)) EXECUTE FUNCTION refuse_rewrite();
       CREATE VIEW report AS TABLE records;
       CREATE MATERIALIZED VIEW snapshot AS TABLE totals;
       CREATE RULE skip AS ON UPDATE TO totals DO INSTEAD NOTHING;
       CREATE POLICY narrow ON records USING (true);
       CREATE TABLE notes (entity text, id text, CONSTRAINT tie FOREIGN KEY (entity, id) REFERENCES records (entity, id));
       CREATE TABLE child () INHERITS (totals);
       CREATE TABLE parent (); ALTER TABLE held INHERIT parent;
       ALTER TABLE records ADD CONSTRAINT looks CHECK (peek(data));
       CREATE PUBLICATION feed FOR TABLE records;
       CREATE TABLE rejections (); CREATE VIEW unrelated AS TABLE rejections`,
    );
    const { message } = await start({ url }).catch((error) => error);
    expect(
      /contract: (.*)\. Drop each/.exec(message)[1].replaceAll('public.', '').split('; ').sort(),
    ).toEqual([
      'constraint looks on table records',
      'constraint tie on table notes',
      'materialized view snapshot',
      'policy narrow on table records',
      'publication feed',
      'rule skip on table totals',
      'table child',
      'table parent',
      'trigger audit on table records',
      'trigger borrowed on table records',
      'view report',
    ]);
    await query(
      url,
      `DROP FUNCTION spy, peek CASCADE; DROP VIEW report; DROP MATERIALIZED VIEW snapshot; DROP RULE skip ON totals;
       DROP POLICY narrow ON records; ALTER TABLE held NO INHERIT parent; DROP TABLE notes, child; DROP PUBLICATION feed`,
    );
    expect(await start({ url })).toBe('countersign');
    await query(url, 'CREATE VIEW public.later AS TABLE countersign.rejections');
    await expect(start({ url })).rejects.toThrow('view public.later');
    await query(url, 'CREATE VIEW public.leaves AS TABLE countersign.log_entries');
    await expect(start({ url })).rejects.toThrow('view public.leaves');
    await query(url, 'DROP VIEW public.later; CREATE VIEW public.feed AS TABLE countersign.changes');
    await expect(start({ url })).rejects.toThrow('view public.feed');
  });

  test('cannot be sent the tables by a publication of everything', async () => {
    const { url } = await createTestDatabase();
    await query(url, 'CREATE PUBLICATION everything FOR ALL TABLES');
    await expect(start({ url })).rejects.toThrow('publication everything');
  });

  test('cannot lend the schema, and nor can an application', async () => {
    const { url } = await createTestDatabase();
    const { name } = await newRole(url);
    await query(
      url,
      `CREATE SCHEMA countersign AUTHORIZATION ${name}; CREATE SCHEMA app; CREATE TABLE app.theirs ()`,
    );
    await expect(start({ url })).rejects.toThrow(`belongs to the role ${name}`);
    await expect(start({ url, schema: 'app' })).rejects.toThrow('is not empty');
  });
});

test("a service shares a database with an application's tables of the same names", async () => {
  const { url } = await createTestDatabase();
  const owner = await newRole(url);
  const database = new URL(url).pathname.slice(1);
  const theirs = ['calls', 'log_head', 'records', 'schema_versions'];
  await query(
    url,
    `GRANT CREATE ON DATABASE ${database} TO ${owner.name};
     ${theirs.map((name) => `CREATE TABLE ${name} AS SELECT 999 AS version; GRANT ALL ON ${name} TO PUBLIC;`).join('')}`,
  );
  const service = await startTestService({ databaseUrl: owner.url, env: { COUNTERSIGN_SCHEMA: 'guard' } });
  onTestFinished(() => service.close());
  const denied = await service.propose(service.agent('ann'), 'payment.create', {});
  expect(await service.sql('SELECT DISTINCT decision FROM guard.denials')).toEqual([
    { decision: denied.body.id },
  ]);
  expect(await relationsIn(url, 'public')).toEqual(theirs);
  for (const name of theirs) expect(await service.sql(`TABLE ${name}`)).toEqual([{ version: 999 }]);

  const [settings, current] = [{ url: owner.url, schema: 'guard' }, Buffer.from(testMasterKey, 'base64')];
  const next = randomBytes(32);
  await expect(rotateMasterKey(settings, current, { next, renew: true })).rejects.toThrow(
    'A service is using',
  );
  expect(await rotateMasterKey(settings, current, { next, renew: false })).toMatchObject({ changed: true });
});

test("a search path that is the database's default is not taken for a choice, and one in the URL must exist", async () => {
  const { url } = await createTestDatabase();
  await query(
    url,
    `CREATE SCHEMA app; ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = app`,
  );
  expect(await start({ url })).toBe('countersign');
  expect(await start({ url: withPath(url, 'app') })).toBe('app');
  await expect(start({ url: withPath(url, 'misspelt') })).rejects.toThrow('names no schema');
});

test.each(['public', 'pg_x', 'Upper', 'a;b', '1a', 'a'.repeat(51)])('%s is refused as the schema', (name) => {
  const env = { DATABASE_URL: 'postgres://host/db', COUNTERSIGN_MASTER_KEY: testMasterKey };
  expect(() => readStorageSettings({ ...env, COUNTERSIGN_SCHEMA: name })).toThrow('COUNTERSIGN_SCHEMA must');
});

describe('an installation of 0.1.0', () => {
  test('leaves public whole, loses the rights that others had, and serves under a lesser role', async () => {
    const { url, stranger } = await generousDatabase();
    await releasedDatabase({ url });
    await query(url, 'CREATE TABLE invoices (); CREATE TABLE rejections AS SELECT 1 AS theirs');
    const lesser = await newRole(url);
    await Promise.all([1, 2, 3].map(() => start({ url: lesser.url, migrationUrl: url })));

    expect(await reachOf(url, stranger.name)).toEqual([]);
    expect(await reachOf(url, stranger.name, 'public')).toEqual([
      'invoices',
      'rejections',
      'schema_versions',
      'the schema',
    ]);
    expect(await query(stranger.url, 'TABLE rejections')).toEqual([{ theirs: 1 }]);
    const service = await upgrade({ databaseUrl: url, env: { DATABASE_URL: lesser.url } });
    onTestFinished(() => service.close());
    const approve = `/v1/proposals/${saved.proposals.heldRecord}/approve`;
    expect((await service.call(service.person('finance'), 'POST', approve)).body.outcome).toBe('allowed');
  });

  test('stays as it was if the upgrade fails', async () => {
    const url = await releasedDatabase();
    const before = await relationsIn(url, 'public');
    await query(url, "UPDATE schema_versions SET md5 = 'changed' WHERE version = 1");
    await expect(start({ url })).rejects.toThrow('checksum');
    expect(await relationsIn(url, 'public')).toEqual(before);
    expect(await query(url, "SELECT to_regnamespace('countersign') AS schema")).toEqual([{ schema: null }]);
  });

  test.each(['public', '"$user",public'])('shuts out a replica of 0.1.0 with the path %s', async (path) => {
    const url = await releasedDatabase();
    const replica = new pg.Client(withPath(url, path));
    await replica.connect();
    onTestFinished(() => replica.end());
    // What it runs before each decision, and at each start.
    const lock = { name: 'lock', text: 'SELECT size, frontier, contract, at FROM log_head FOR UPDATE' };
    const version = async () =>
      (await replica.query('SELECT max(version)::int FROM schema_versions')).rows[0].max;
    await replica.query(lock);
    expect(await version()).toBe(1);

    await start({ url });
    await expect(replica.query(lock)).rejects.toThrow('does not exist');
    expect(await version()).toBeGreaterThan(1);
  });

  test('is moved although an empty schema of ours comes first on the path, or to the one that is set', async () => {
    for (const schema of [undefined, 'guard']) {
      const url = await releasedDatabase();
      await query(url, 'CREATE SCHEMA countersign');
      const used = await start({ url, schema });
      expect(used).toBe(schema ?? 'countersign');
      expect(await query(url, `SELECT count(*)::int FROM ${used}.held`)).toEqual([{ count: 5 }]);
    }
  });

  test('can have its master key rotated before it is moved', async () => {
    const url = await releasedDatabase();
    const next = randomBytes(32);
    await rotateMasterKey({ url }, Buffer.from(saved.masterKey, 'base64'), { next, renew: false });
    const database = await openDatabase({ url });
    onTestFinished(() => database.close());
    expect((await openKeyring(database, next)).hashKeyVersion).toBe(2);
  });

  test("stays in a schema that the search path chose, where an application's rights are left alone", async () => {
    const { url, stranger } = await generousDatabase();
    await releasedDatabase({ url });
    await query(
      url,
      `ALTER SCHEMA public RENAME TO app; ALTER SCHEMA public_jobs RENAME TO app_jobs; CREATE TABLE app.invoices ();
       ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = app`,
    );
    expect(await start({ url })).toBe('app');
    expect(await query(url, 'SELECT count(*)::int FROM app.held')).toEqual([{ count: 5 }]);
    expect(await reachOf(url, stranger.name, 'app')).toEqual(['invoices', 'the schema']);
  });

  test('is not silently passed over for one beside it', async () => {
    const { url } = await createTestDatabase();
    await start({ url });
    await releasedDatabase({ url });
    await expect(start({ url })).rejects.toThrow('two installations');
  });
});
