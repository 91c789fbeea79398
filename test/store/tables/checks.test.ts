import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { readCatalog } from '../../../src/store/tables/catalog.js';
import { checkMapping } from '../../../src/store/tables/checks/check-mapping.js';
import { checkMoves } from '../../../src/store/tables/checks/moves.js';
import { createTestDatabase } from '../../support/database.js';

const role = `guard_${randomUUID().slice(0, 8)}`;
let client;

beforeAll(async () => {
  client = new pg.Client({ connectionString: (await createTestDatabase()).url });
  await client.connect();
  await client.query(`
    CREATE ROLE ${role};
    CREATE TABLE invoices (id serial PRIMARY KEY, customer text NOT NULL, number text UNIQUE, total numeric NOT NULL, note text);
    CREATE TABLE refunds (id serial PRIMARY KEY, invoice_id int NOT NULL CONSTRAINT of_invoice REFERENCES invoices, amount numeric NOT NULL);
    CREATE TABLE blocked (name text PRIMARY KEY);
    CREATE INDEX by_invoice ON refunds (invoice_id);
    CREATE INDEX by_customer ON invoices (customer, id);
    GRANT ALL ON ALL TABLES IN SCHEMA public TO ${role};
    GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO ${role}`);
});
afterAll(() => client.end());

function contractOf({
  grants = '',
  invoice = 'table: invoices',
  fields = '',
  check = 'true',
  more = '',
} = {}) {
  const text = `
roles:
  agent:
    kind: agent
    grants: { invoice.read: record.customer == actor.user_name, blocked.read: true, refund.create: true }
  clerk: { kind: human, grants: { invoice.read: true, ${grants} } }
entities:
  invoice: { ${invoice}, fields: { customer: string, total: currency, note: { type: string, optional: true }, ${fields} } }
  blocked: { table: blocked, fields: {} }
  refund:
    table: refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
    checks: { fine: { assert: "${check}", message: No. } }
  ${more}`;
  const compiled = compileContract([{ path: 'contract.yaml', text }]);
  expect(compiled.diagnostics).toBeUndefined();
  return compiled.contract;
}

/** Runs `use` with a way to read the catalog as the role, and undoes every change. */
async function after(sql, use) {
  await client.query(`BEGIN; ${sql}`);
  try {
    return await use(async () => {
      await client.query(`SET ROLE ${role}`);
      const catalog = await readCatalog(client, { schemas: ['public', 'ours'] });
      await client.query('RESET ROLE');
      return { ...catalog, ownSchema: 'ours' };
    });
  } finally {
    await client.query('ROLLBACK');
  }
}

const problemsAfter = (sql, contract) =>
  after(sql, async (read) => checkMapping(contract, await read()).problems);
const denyList = { check: '!(invoice.customer in records.blocked)' };
const dropKey = 'ALTER TABLE refunds DROP CONSTRAINT of_invoice';
const withKey = (options) =>
  `${dropKey}, ADD CONSTRAINT of_invoice FOREIGN KEY (invoice_id) REFERENCES invoices ${options}`;
const secured = (table, using) =>
  `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON ${table} ${using}`;
const view = (select) => `CREATE VIEW seen AS ${select}; GRANT SELECT ON seen TO ${role}`;

describe('a problem whose SQL mends it', () => {
  it.each([
    ['draw_needs_foreign_key', dropKey, {}],
    ['draw_needs_foreign_key', withKey('DEFERRABLE'), {}],
    ['draw_needs_foreign_key', withKey('NOT VALID'), {}],
    ['draw_needs_foreign_key', 'ALTER TABLE refunds DISABLE TRIGGER ALL', {}],
    ['missing_privilege', `REVOKE USAGE ON SCHEMA public FROM PUBLIC`, {}],
    ['missing_privilege', `REVOKE SELECT ON invoices FROM ${role}`, {}],
    ['missing_privilege', `REVOKE UPDATE ON invoices FROM ${role}`, {}],
    [
      'missing_privilege',
      `REVOKE UPDATE ON invoices FROM ${role}`,
      { grants: 'invoice.update: { fields: [note] }' },
    ],
    ['missing_privilege', `REVOKE INSERT ON refunds FROM ${role}`, {}],
    ['missing_privilege', `REVOKE DELETE ON refunds FROM ${role}`, { grants: 'refund.delete: true' }],
    ['missing_privilege', `REVOKE ALL ON refunds_id_seq FROM ${role}`, {}],
    ['hidden_rows', secured('refunds', 'USING (amount < 5)'), {}],
    ['hidden_rows', secured('refunds', 'USING (false)'), {}],
    ['hidden_rows', secured('blocked', `USING (name <> 'x')`), denyList],
    ['hidden_rows', secured('invoices', 'FOR SELECT USING (true)'), {}],
    ...[
      'CREATE TABLE lines (invoice_id int REFERENCES invoices ON DELETE CASCADE)',
      'CREATE TABLE lines (invoice_id int REFERENCES invoices ON DELETE SET DEFAULT)',
      'ALTER TABLE refunds ADD replaces int REFERENCES invoices ON DELETE CASCADE',
    ].map((sql) => ['uncounted_cascade', sql, { grants: 'invoice.delete: true' }]),
    [
      'uncounted_cascade',
      'CREATE TABLE copies (number text REFERENCES invoices (number) ON UPDATE SET NULL)',
      { grants: 'invoice.update: true', fields: 'number: string' },
    ],
    ['column_type', 'ALTER TABLE invoices ALTER total TYPE float8', {}],
    [
      'key_not_unique',
      'ALTER TABLE blocked ADD code int',
      { more: 'code: { table: blocked, key: code, fields: {} }' },
    ],
    ['missing_index', 'DROP INDEX by_invoice', {}],
    ['missing_index', 'DROP INDEX by_customer', {}],
  ])('%s after %s', (code, sql, options) =>
    after(sql, async (read) => {
      const contract = contractOf(options);
      const { problems } = checkMapping(contract, await read());
      expect(new Set(problems.map((problem) => problem.code))).toEqual(new Set([code]));
      for (const { hint } of problems)
        await client.query(/run: (.*;)/i.exec(hint)[1].replace('CONCURRENTLY ', ''));
      expect(checkMapping(contract, await read()).problems).toEqual([]);
    }),
  );
});

describe('other problems', () => {
  const seen = (fields = '{}') => `seen: { table: seen, fields: ${fields} }`;
  it.each([
    ['no_such_table', 'ALTER TABLE blocked RENAME TO "Blocked"', {}],
    ['no_such_column', 'ALTER TABLE invoices DROP note', {}],
    ['no_key', 'ALTER TABLE blocked DROP CONSTRAINT blocked_pkey', {}],
    ['unsupported_table', 'CREATE TABLE old_refunds () INHERITS (refunds)', {}],
    [
      'invalid_table',
      'CREATE SCHEMA ours; CREATE TABLE ours.totals (key text PRIMARY KEY)',
      { more: 'sum: { table: ours.totals, fields: {} }' },
    ],
    [
      'invalid_table',
      `CREATE SCHEMA ours; CREATE TABLE ours.totals (id text); ${view('TABLE ours.totals')}`,
      { more: seen() },
    ],
    ['reference_columns', '', { invoice: 'table: invoices, key: number' }],
    ['unfilled_column', 'ALTER TABLE refunds ADD reason text NOT NULL', {}],
    [
      'generated_column',
      'ALTER TABLE refunds DROP amount, ADD amount numeric GENERATED ALWAYS AS (5) STORED',
      {},
    ],
    ['rewritten_write', 'CREATE RULE also AS ON INSERT TO refunds DO ALSO DELETE FROM blocked', {}],
    ['write_to_view', view('SELECT name AS id FROM blocked'), { grants: 'seen.delete: true', more: seen() }],
    ['draw_on_view', view('TABLE invoices'), { invoice: 'table: seen' }],
    [
      'shared_table',
      '',
      {
        grants: 'bill.update: true',
        more: 'bill: { table: \'public."invoices"\', fields: { total: currency } }',
      },
    ],
    [
      'shared_table',
      view('SELECT invoice_id AS id, sum(amount) FROM refunds GROUP BY 1'),
      { check: 'records.seen[actor.id].sum < 5', more: seen('{ sum: currency }') },
    ],
    [
      'shared_column',
      '',
      { grants: 'invoice.update: { fields: [cap] }', fields: 'cap: { type: currency, column: total }' },
    ],
    ['shared_column', '', { fields: 'secret: { type: string, column: note, sensitive: true }' }],
  ])('%s after %s with %j', async (code, sql, options) => {
    const problems = await problemsAfter(sql, contractOf(options));
    expect(problems.map((problem) => problem.code)).toContain(code);
  });

  it('an agent may not write what an anchor is generated from', async () => {
    const text = `
roles: { agent: { kind: agent, grants: { line.read: true, line.update: { fields: [count] }, claim.create: true } } }
entities:
  line: { table: lines, fields: { count: integer, total: currency } }
  claim:
    fields:
      line: { type: reference, entity: line }
      amount: { type: currency, min: 1, param_binding: { draws_down: line.total } }`;
    const sql = `CREATE TABLE lines (id int PRIMARY KEY, count int, total numeric GENERATED ALWAYS AS (count * 5) STORED);
      GRANT ALL ON lines TO ${role}`;
    expect(
      await problemsAfter(sql, compileContract([{ path: 'contract.yaml', text }]).contract),
    ).toMatchObject([{ code: 'writable_anchor', field: 'total', actions: ['line.update'] }]);
  });

  it('concern only the actions that rest on what is wrong', async () => {
    const contract = contractOf({ grants: 'blocked.create: true, invoice.update: { fields: [note] }' });
    expect(await problemsAfter('ALTER TABLE invoices DROP note', contract)).toMatchObject([
      { entity: 'invoice', field: 'note', actions: ['invoice.update', 'refund.create'] },
    ]);
  });
});

describe('no problem', () => {
  it.each([
    ['a plain schema', '', denyList],
    [
      'a cascade that no grant sets off',
      withKey('ON DELETE CASCADE ON UPDATE CASCADE'),
      { grants: 'invoice.update: true' },
    ],
    ['hidden anchors, which are only not found', secured('invoices', `USING (customer <> 'x')`), {}],
    [
      'hidden rows of an allow-list',
      secured('blocked', `USING (name <> 'x')`),
      { check: 'invoice.customer in records.blocked' },
    ],
    ['a view that no rule reads', view('TABLE refunds'), { more: 'seen: { table: seen, fields: {} }' }],
    [
      'no right on a column that no field names',
      `REVOKE SELECT ON invoices FROM ${role}; GRANT SELECT (id, customer, total, note) ON invoices TO ${role}`,
      {},
    ],
  ])('in %s', async (_, sql, options) => {
    expect(await problemsAfter(sql, contractOf(options))).toEqual([]);
  });
});

describe('moving an entity', () => {
  const movesAfter = (sql, invoice) =>
    after(sql, async (read) =>
      checkMoves(contractOf(), contractOf({ invoice }), await read()).map(({ code }) => code),
    );

  it('is refused while the rows that it had are there', async () => {
    for (const invoice of ['table: bills', 'table: invoices, key: number', 'description: Its own.'])
      expect(await movesAfter('', invoice), invoice).toEqual(['entity_moved']);
  });

  it('is refused if what the application drew would be forgotten', () =>
    after('ALTER TABLE refunds ADD fee numeric', async (read) => {
      const [file] = contractOf().files;
      const text = file.text.replace('min: 0.01,', 'min: 0.01, column: fee,');
      const { contract } = compileContract([{ ...file, text }]);
      expect(checkMoves(contractOf(), contract, await read())).toMatchObject([{ entity: 'refund' }]);
    }));

  it('may follow a rename, or spell out its key', async () => {
    expect(await movesAfter('ALTER TABLE invoices RENAME TO bills', 'table: bills')).toEqual([]);
    expect(await movesAfter('', 'table: public.invoices, key: id')).toEqual([]);
  });
});
