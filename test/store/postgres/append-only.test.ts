import { randomBytes, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { migrateCommand } from '../../../src/cli/commands/migrate.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { rotateMasterKey } from '../../../src/store/keys/key-rotation.js';
import { person } from '../../server/api/approvals/office.js';
import { vault } from '../../server/api/audit/vault.js';
import { runCommand } from '../../support/command.js';
import { createTestDatabase, query } from '../../support/database.js';
import { startTestService, testMasterKey, type TestService } from '../../support/service.js';

let migrationUrl: string;
let service: TestService;

async function newRole(ownerUrl: string, attributes = '') {
  const username = `service_${randomUUID().slice(0, 8)}`;
  await query(ownerUrl, `CREATE ROLE ${username} LOGIN ${attributes}`);
  return Object.assign(new URL(ownerUrl), { username });
}

beforeAll(async () => {
  migrationUrl = (await createTestDatabase()).url;
  const databaseUrl = (await newRole(migrationUrl)).href;
  vi.stubEnv('DATABASE_URL', databaseUrl);
  vi.stubEnv('COUNTERSIGN_MIGRATION_URL', migrationUrl);
  vi.stubEnv('COUNTERSIGN_MASTER_KEY', randomBytes(32).toString('base64'));
  await runCommand(migrateCommand()).finally(() => vi.unstubAllEnvs());
  // As it should be served: without the owner's password.
  service = await startTestService({ contract: vault, databaseUrl });
});
afterAll(() => service.close());

test.each([
  ...Object.entries({
    log_rows: 'text',
    leaf_templates: 'text',
    denials: 'rule',
    past_changes: 'data',
    contracts: 'files',
    activations: 'how',
  }).flatMap(([table, column]) => [
    `UPDATE ${table} SET ${column} = ${column}`,
    `DELETE FROM ${table}`,
    `TRUNCATE ${table}`,
  ]),
  `INSERT INTO log_rows VALUES (0, NULL, '', '') ON CONFLICT (position) DO UPDATE SET text = ''`,
  'DELETE FROM log_entries',
  'DELETE FROM callers',
  'TRUNCATE callers',
  ...['id = 1', "actor = ''", 'agent = NULL'].map(
    (change) => `INSERT INTO callers VALUES (0, 'a', 'b', 'agent');
      SET LOCAL countersign.removing = 'UPDATE callers'; UPDATE callers SET ${change} WHERE id = 0`,
  ),
  "SET LOCAL countersign.removing = 'UPDATE log_head'; UPDATE log_head SET size = size - 1",
  'UPDATE log_head SET size = size - 1',
  "UPDATE log_head SET frontier = ''",
  'UPDATE log_head SET id = 2',
  'DELETE FROM log_head',
  'TRUNCATE log_head',
])('%s is refused, even to the owner', async (statement) => {
  await expect(query(migrationUrl, statement)).rejects.toThrow('append-only');
  await expect(service.sql(statement)).rejects.toThrow(/append-only|permission denied/);
});

test.each([
  'DROP TRIGGER append_only ON log_rows',
  'DROP TRIGGER only_grows ON log_head',
  'ALTER TABLE log_head DISABLE TRIGGER only_grows',
  'ALTER TABLE log_rows DISABLE TRIGGER ALL',
  'SET session_replication_role = replica',
  'CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$',
  'CREATE OR REPLACE TRIGGER only_grows AFTER UPDATE ON log_head FOR EACH ROW WHEN (false) EXECUTE FUNCTION refuse_rewrite()',
  'DROP FUNCTION refuse_rewrite CASCADE',
  'ALTER TABLE log_rows RENAME TO gone',
  'DROP TABLE log_rows',
  'DROP VIEW log_entries',
  'DROP FUNCTION fill_template CASCADE',
  'DROP SCHEMA countersign CASCADE',
  "UPDATE keys SET wrapped = ''",
])("the service's role may not %s", async (statement) => {
  await expect(service.sql(statement)).rejects.toMatchObject({ code: '42501' });
});

test('a service role that could remove the log stops the start', async () => {
  const { url: owner } = await createTestDatabase();
  const [superuser, schemaOwner, databaseOwner] = [
    await newRole(owner, 'SUPERUSER'),
    await newRole(owner),
    await newRole(owner),
  ];
  await (await openDatabase({ url: owner })).close();
  await query(owner, `ALTER SCHEMA countersign OWNER TO ${schemaOwner.username}`);
  await query(owner, `ALTER DATABASE ${databaseOwner.pathname.slice(1)} OWNER TO ${databaseOwner.username}`);
  for (const { href } of [superuser, schemaOwner, databaseOwner]) {
    await expect(openDatabase({ url: href, migrationUrl: owner })).rejects.toThrow('could remove the log');
  }
});

test("the service's role is enough to decide and sign, and rotation needs the owner", async () => {
  const decided = await service.propose(service.agent('alice'), 'card.create', { label: 'a', pin: '1' });
  const receipt = await service.call(
    person(service, 'ada', 'auditor'),
    'GET',
    `/v1/proposals/${decided.body.id}/receipt`,
  );
  expect([decided.body.outcome, receipt.status]).toEqual(['allowed', 200]);

  const [url, current] = [service.databaseUrl, Buffer.from(testMasterKey, 'base64')];
  const rotation = { next: randomBytes(32), renew: false };
  await expect(rotateMasterKey({ url }, current, rotation)).rejects.toThrow('COUNTERSIGN_MIGRATION_URL');
  expect(await rotateMasterKey({ url, migrationUrl }, current, rotation)).toEqual({
    changed: true,
    version: 1,
  });
});
