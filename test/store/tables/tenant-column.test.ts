import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { company, tenantEnv } from '../../server/platform/tenants/company.js';
import { createMigratedDatabase, query } from '../../support/database.js';
import { startTestService, type TestService } from '../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { refund.create: true, refund.read: true, purchase.read: true } }
  admin: { kind: human, grants: { purchase.*: true, refund.*: true, note.*: true, contract.publish: true } }
entities:
  purchase:
    table: purchases
    tenant_column: org
    fields: { total: { type: currency, min: 0 } }
  refund:
    table: refunds
    tenant_column: org
    fields:
      purchase: { type: reference, entity: purchase }
      amount: { type: currency, min: 0, param_binding: { draws_down: purchase.total } }
  note:
    table: notes
    tenant_column: org
    fields: { text: string, org: { type: integer, optional: true } }
`;

let service: TestService;
const sql = (text: string) => query(service.databaseUrl, text);
const as = (org: string, action: string, input?: object, id?: string) =>
  service.propose(company(service, org).admin, action, input, { id });

beforeAll(async () => {
  const { url } = await createMigratedDatabase();
  await query(
    url,
    `SET search_path = public;
     CREATE TABLE purchases (id text PRIMARY KEY, org text NOT NULL, total numeric NOT NULL);
     CREATE TABLE refunds (id serial PRIMARY KEY, org text NOT NULL, amount numeric NOT NULL,
       purchase text NOT NULL REFERENCES purchases ON DELETE CASCADE);
     CREATE TABLE notes (org int, id serial, text text NOT NULL, PRIMARY KEY (org, id));
     INSERT INTO purchases VALUES ('a1', 'acme', 100), ('a2', 'acme', 100), ('g1', 'globex', 100), ('u1', 'ACME', 100);
     INSERT INTO refunds (org, amount, purchase) VALUES ('acme', 60, 'a1'), ('globex', 1, 'a2')`,
  );
  service = await startTestService({ contract, databaseUrl: url, env: tenantEnv });
});
afterAll(() => service.close());

test('a tenant lists, reads, changes and refers to only its own rows', async () => {
  const acme = company(service, 'acme');
  expect((await acme.items('records/purchase')).map(({ id }) => id)).toEqual(['a1', 'a2']);
  expect(await company(service, 'home').items('records/purchase')).toEqual([]);
  expect((await acme.call('GET', '/v1/records/purchase/g1')).status).toBe(404);
  for (const id of ['g1', 'u1', 'absent']) {
    expect((await as('acme', 'purchase.update', { total: 1 }, id)).body.outcome).toBe('denied');
    expect((await as('acme', 'purchase.delete', undefined, id)).body.outcome).toBe('denied');
    expect((await as('acme', 'refund.create', { purchase: id, amount: 1 })).body.outcome).toBe('denied');
  }
  expect((await as('acme', 'purchase.create', { total: 1 }, 'g1')).body.outcome).toBe('denied');
  expect(await sql("SELECT total::int FROM purchases WHERE org <> 'acme'")).toEqual(
    Array(2).fill({ total: 100 }),
  );
});

test("a new row is the tenant's, and draws beside the application's rows", async () => {
  const refund = (amount: number) =>
    service.propose(company(service, 'acme').agent, 'refund.create', { purchase: 'a1', amount });
  expect((await refund(41)).body.outcome).toBe('denied');
  const { records } = (await refund(40)).body;
  expect(await sql(`SELECT org FROM refunds WHERE id = ${records[0]?.id}`)).toEqual([{ org: 'acme' }]);
});

test("a delete does not cascade to another tenant's row", async () => {
  expect((await as('acme', 'purchase.delete', undefined, 'a2')).body.outcome).toBe('denied');
  expect(await sql("SELECT FROM refunds WHERE org = 'globex'")).toHaveLength(1);
});

test('no spelling, id, field or trigger puts a row in another tenant', async () => {
  const { id = '' } = (await as('7', 'note.create', { text: 'own' })).body.records[0] ?? {};
  expect(id).toMatch(/^7:/);
  for (const org of ['07', 'acme']) {
    expect(await company(service, org).items('records/note')).toEqual([]);
    expect((await as(org, 'note.create', { text: 'other' })).body.outcome).toBe('denied');
  }
  expect((await as('7', 'note.create', { text: 'other' }, '8:1')).body.outcome).toBe('denied');
  expect((await as('7', 'note.create', { text: 'other', org: 8 })).body.outcome).toBe('denied');
  expect((await as('7', 'note.update', { org: 8 }, id)).body.outcome).toBe('denied');
  await sql(`CREATE FUNCTION public.move() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.org = 8; RETURN NEW; END';
    CREATE TRIGGER move BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION public.move()`);
  expect((await as('7', 'note.create', { text: 'other' })).body.outcome).toBe('denied');
  expect(await sql('SELECT org, text FROM notes')).toEqual([{ org: 7, text: 'own' }]);
});

test("a contract is refused without the column, or with a table in a tenant's schema", async () => {
  const codeOf = async (text: string) =>
    ((await company(service, 'home').publish(text)).body.diagnostics as { code: string }[])[0]?.code;
  expect(await codeOf(contract.replace('table: notes\n    tenant_column: org', 'table: notes'))).toBe(
    'no_tenant_column',
  );
  const [{ id }] = await sql("SELECT id FROM tenants WHERE name = 'acme'");
  const table = `${pg.escapeIdentifier(`countersign_${id}`)}.freezes`;
  expect(
    await codeOf(`${contract}  spy: { table: '${table}', tenant_column: id, fields: { rule: string } }`),
  ).toBe('invalid_table');
});

test('a service with no tenants refuses a contract that names the column', async () => {
  const { url } = await createMigratedDatabase();
  await query(url, 'CREATE TABLE public.notes (id int PRIMARY KEY, org text, text text)');
  const lone = `roles: { a: { kind: human, grants: { note.read: true } } }
entities: { note: { table: notes, tenant_column: org, fields: { text: string } } }`;
  await expect(startTestService({ contract: lone, databaseUrl: url })).rejects.toThrow('has no tenants');
});
