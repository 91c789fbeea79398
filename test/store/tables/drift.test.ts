import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createMigratedDatabase, query } from '../../support/database.js';
import { startTestService } from '../../support/service.js';

const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
const contract = `
roles:
  agent:
    kind: agent
    grants:
      invoice.read: record.customer == actor.user_name
      invoice.update: { fields: [note] }
      blocked.read: true
      refund.create: true
      memo.create: true
  clerk: { kind: human, grants: { invoice.read: true, refund.read: true, contract.publish: true } }
entities:
  invoice:
    table: '"Billing"."Invoice"'
    fields:
      customer: { type: string, column: customerEmail }
      total: currency
      note: { type: string, optional: true }
      iban: { type: string, optional: true, sensitive: true }
      country: { type: string, max_length: 2, optional: true }
  blocked: { table: blocked, fields: {} }
  refund:
    table: refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
      card: { type: string, optional: true }
    checks: { not_blocked: { assert: "!has(card) || !(card in records.blocked)", message: Blocked. } }
  memo: { fields: { text: string } }
`;
const foreignKey = 'CONSTRAINT of_invoice FOREIGN KEY (invoice_id) REFERENCES "Billing"."Invoice"';

let service, alice, clerk;

beforeAll(async () => {
  const { url } = await createMigratedDatabase();
  await query(
    url,
    `CREATE SCHEMA "Billing";
     CREATE TABLE "Billing"."Invoice" (id serial PRIMARY KEY, "customerEmail" text, total numeric, note text, iban text, country text, hidden text DEFAULT 'unnamed');
     CREATE TABLE public.refunds (id serial PRIMARY KEY, invoice_id int, amount numeric, card text, ${foreignKey});
     CREATE TABLE public.blocked (id uuid PRIMARY KEY);
     CREATE TABLE public.memos (id uuid PRIMARY KEY, text text);
     INSERT INTO blocked VALUES ('${uuid}');
     INSERT INTO "Billing"."Invoice" ("customerEmail", total, iban)
     VALUES ('alice', 100, 'DE0211'), ('alice', 'NaN', NULL), ('bob', 100, NULL), (NULL, 5, NULL)`,
  );
  service = await startTestService({ contract, databaseUrl: url });
  [alice, clerk] = [service.agent('alice'), service.token('carol', 'clerk', { client_id: 'console' })];
});
afterAll(() => service.close());

const refund = (input = {}, to = service) =>
  to.propose(alice, 'refund.create', { invoice: 1, amount: 1, ...input });
const get = (path, token = alice) => service.call(token, 'GET', `/v1/${path}`);
const publish = (text) =>
  service.call(clerk, 'POST', '/v1/contracts', { files: [{ path: 'contract.yaml', text }], dry_run: true });

describe('reading', () => {
  it('lists what is in scope, and names the values that do not fit', async () => {
    expect((await get('records/invoice')).body.items).toEqual([
      { entity: 'invoice', id: '1', version: 1, data: { customer: 'alice', total: '100.00' } },
      { entity: 'invoice', id: '2', version: 1, data: { customer: 'alice' }, unfit: ['total'] },
    ]);
    expect((await get('records/invoice?customer=bob', clerk)).body.items).toMatchObject([{ id: '3' }]);
    expect((await get('records/invoice/4', clerk)).body.unfit).toEqual(['customer']);
  });

  it('finds a row under its one id only', async () => {
    for (const id of ['01', '+1', '1.0', 'one', '99999999999', '3'])
      expect((await get(`records/invoice/${id}`)).status, id).toBe(404);
  });

  it("serves MCP's read tools, with a number for an id", async () => {
    const reply = await service.call(
      alice,
      'POST',
      '/mcp',
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'invoice_get', arguments: { id: 1 } } },
      { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-06-18' },
    );
    expect(reply.text).toContain('"total":"100.00"');
    expect(reply.text).not.toContain('DE0211');
  });
});

describe('deciding', () => {
  it('denies what relies on a value that does not fit, and leaves it alone otherwise', async () => {
    expect((await refund({ invoice: 2 })).body.findings).toMatchObject([{ rule: 'stored_value' }]);
    const [{ id }] = await service.sql(
      `INSERT INTO "Billing"."Invoice" ("customerEmail", total, country) VALUES ('alice', 9, 'Germany') RETURNING id`,
    );
    const noted = await service.propose(alice, 'invoice.update', { note: 'Odd' }, { id });
    expect(noted.body.records).toMatchObject([{ id: '5', data: { note: 'Odd' }, unfit: ['country'] }]);
    expect(await service.sql('SELECT country FROM "Billing"."Invoice" WHERE id = 5')).toEqual([
      { country: 'Germany' },
    ]);
    expect((await get('changes')).body.items).toMatchObject([{ id: '5', version: 2, unfit: ['country'] }]);
    expect((await get('records/invoice/5')).body).toMatchObject({ version: 2, untrusted: { note: 'agent' } });
  });

  it('hides the changes of a row that the application has given to someone else', async () => {
    await service.sql(`UPDATE "Billing"."Invoice" SET "customerEmail" = 'bob' WHERE id = 5`);
    expect((await get('changes')).body.items).toEqual([]);
    expect((await get('changes', service.agent('bob'))).body.items).toEqual([]);
    expect((await get('changes', clerk)).body.items).toMatchObject([{ id: '5' }]);
  });

  it('lets no other spelling past a deny-list', async () => {
    for (const card of [uuid, uuid.toUpperCase(), `{${uuid}}`])
      expect((await refund({ card })).status, card).toBe(403);
    expect((await refund({ card: 'no uuid' })).status).toBe(200);
  });

  it("seals a sensitive value wherever it keeps one, and leaves the application's column plain", async () => {
    expect((await service.propose(alice, 'invoice.update', { note: 'Paid' }, { id: '1' })).status).toBe(200);
    expect(JSON.stringify(await service.sql('SELECT * FROM changes'))).not.toMatch(/DE0211|unnamed/);
    expect((await get('changes?entity=invoice', clerk)).body.items.at(-1).data.iban).toBe('DE0211');
    expect(await service.sql('SELECT iban FROM "Billing"."Invoice" WHERE id = 1')).toEqual([
      { iban: 'DE0211' },
    ]);
  });
});

describe('publishing', () => {
  it('refuses what the database lacks, at its place in the file', async () => {
    expect((await publish(contract.replace('customerEmail', 'customer_email'))).body).toMatchObject({
      code: 'invalid_contract',
      diagnostics: [{ code: 'no_such_column', line: 16, hint: expect.stringContaining('customerEmail') }],
    });
  });

  it('names missing indexes', async () => {
    const { warnings } = (await publish(contract)).body;
    expect(warnings.map(({ hint }) => hint)).toEqual([
      'Run: CREATE INDEX CONCURRENTLY ON "Billing"."Invoice" ("customerEmail", id);',
      'Run: CREATE INDEX CONCURRENTLY ON public.refunds (invoice_id);',
    ]);
    expect(service.logs()).toContain('missing_index');
  });

  it('leaves no records behind, in its own storage or in a table', async () => {
    await service.propose(alice, 'memo.create', { text: 'Kept' });
    expect((await publish(contract.replace('memo: {', 'memo: { table: memos,'))).body.code).toBe(
      'records_do_not_fit',
    );
    expect((await publish(contract.replace('table: blocked,', ''))).body.diagnostics).toMatchObject([
      { code: 'entity_moved' },
    ]);
  });
});

describe('drift', () => {
  it('suspends a draw from the moment that its foreign key is dropped until it is back', async () => {
    await service.sql('ALTER TABLE refunds DROP CONSTRAINT of_invoice');
    expect((await refund()).body.findings).toMatchObject([{ rule: 'suspended' }]);
    expect((await get('contracts/active', clerk)).body.suspensions).toMatchObject([
      { code: 'draw_needs_foreign_key', actions: expect.arrayContaining(['refund.create']) },
    ]);
    expect((await get('records/refund', clerk)).status).toBe(200);
    await service.sql(`ALTER TABLE refunds ADD ${foreignKey}`);
    expect((await refund()).status).toBe(200);
  });

  it('names a dropped column, denies only what needs its table, and still starts', async () => {
    await service.sql('ALTER TABLE refunds DROP card');
    const { databaseUrl, issuer } = service;
    const restarted = await startTestService({ contract, databaseUrl, issuer });
    try {
      for (const each of [service, restarted]) {
        expect((await refund({}, each)).body.findings[0].message).toContain(
          'public.refunds has no column card',
        );
        expect((await each.call(clerk, 'GET', '/v1/records/refund')).body.code).toBe('table_drifted');
        expect((await each.propose(alice, 'memo.create', { text: 'Fine' })).status).toBe(200);
        expect((await each.call(alice, 'GET', '/v1/records/invoice')).status).toBe(200);
      }
    } finally {
      await restarted.close();
    }
  });
});
