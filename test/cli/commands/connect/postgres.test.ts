import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { connectCommand } from '../../../../src/cli/commands/connect/command.js';
import { loadContract } from '../../../../src/cli/contract-folder.js';
import { runCommand } from '../../../support/command.js';
import { createTestDatabase, query } from '../../../support/database.js';

const awkward = await readFile(new URL('awkward.sql', import.meta.url), 'utf8');
const shop = `
  CREATE TYPE state AS ENUM ('open', 'paid');
  CREATE TABLE invoices (id serial PRIMARY KEY, customer_email varchar(50) NOT NULL, total numeric(12,2) NOT NULL,
    state state NOT NULL, note text);
  CREATE TABLE refunds (id serial PRIMARY KEY, invoice_id int NOT NULL REFERENCES invoices, amount numeric(12,2) NOT NULL);
  CREATE TABLE jobs (id serial PRIMARY KEY, tries int NOT NULL)`;

async function project(schema) {
  const { url } = await createTestDatabase();
  const sql = (text) => query(url, `SET search_path = public; ${text}`);
  await sql(schema);
  const root = await mkdtemp(join(tmpdir(), 'countersign-connect-'));
  const dir = join(root, 'contract');
  vi.stubEnv('DATABASE_URL', url);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    process.exitCode = 0;
    await rm(root, { recursive: true });
  });
  const read = (name = 'tables.yaml') => readFile(join(dir, name), 'utf8');
  const write = (name, text) => writeFile(join(dir, name), text);
  return {
    url,
    dir,
    sql,
    read,
    write,
    entities: async (name?) => parse(await read(name)).entities,
    async edit(from, to) {
      expect(await read()).toContain(from);
      await write('tables.yaml', (await read()).replace(from, to));
    },
    /** Whatever a run leaves must compile. */
    async connect(...args) {
      const output = await runCommand(connectCommand(), 'postgres', '--out', dir, ...args);
      await loadContract(dir);
      return output;
    },
  };
}

describe('a first run', () => {
  it('gives no field to the serial in a composite key', async () => {
    const { connect, entities } = await project(
      'CREATE TABLE events (id bigserial, at timestamptz, PRIMARY KEY (id, at)) PARTITION BY RANGE (at)',
    );
    expect(await connect()).toContain('public.events.id: The database makes it');
    expect((await entities()).events.fields).toEqual({ at: 'datetime' });
  });

  it('writes an awkward schema as a valid contract, and changes nothing in the database', async () => {
    const { url, dir, connect, entities, read } = await project(awkward);
    const objects = () =>
      query(url, 'SELECT (SELECT count(*) FROM pg_class) AS a, count(*) FROM pg_namespace');
    const before = await objects();
    const output = await connect();
    expect(process.exitCode ?? 0).toBe(0);
    expect(await objects()).toEqual(before);

    const all = await entities();
    const optional = (type, more = {}) => ({ type, optional: true, ...more });
    const values = ['no', 'true', '12', 'null', 'a: b', '#x', "it's", 'two\nlines', '\u0085\u009b', '*', ' '];
    expect(all.kinds.fields).toEqual({
      small: { type: 'integer', description: '12' },
      big: optional('integer', { description: '*alias, {a: b} # not a comment' }),
      price: { type: 'decimal', precision: 2 },
      whole: optional('integer'),
      huge: optional('decimal', { precision: 0 }),
      rounded: optional('integer'),
      free: optional('decimal'),
      ratio: optional('decimal'),
      cash: optional('currency'),
      code: optional('string', { max_length: 3 }),
      title: optional('string', { max_length: 80 }),
      novel: optional('string', { max_length: 100_000 }),
      body: optional('string'),
      flag: 'boolean',
      day: optional('date'),
      local: optional('datetime'),
      instant: optional('datetime'),
      mood: optional('enum', { values }),
      blank: optional('string'),
      mail: { type: 'string', max_length: 120 },
      tags: optional('list', { items: { type: 'string', max_length: 10 } }),
      moods: optional('list', { items: { type: 'enum', values } }),
      address: optional('string'),
      pair: optional('string'),
      doubled: optional('decimal'),
      password_hash: optional('string', { sensitive: true }),
      token_count: optional('integer'),
    });

    const contract = await loadContract(dir);
    expect(contract.roles.size).toBe(0);
    expect(contract.entities.get('kinds').description).toMatch(/^x" roles: evil: .* # \[31m$/);
    const columnsOf = (name) =>
      Object.fromEntries(
        [...contract.entities.get(name).fields.values()].map((field) => [field.name, field.columns.join()]),
      );
    expect(columnsOf('order_item_2')).toEqual({
      unit_price: 'unit_price',
      unit_price_2: 'UnitPrice',
      unit_price_3: 'unit price',
      id_column: 'id',
      value_column: 'value',
      in_column: 'in',
      grosse: 'Größe',
      column: '名前',
      column_2: '住所',
      column_2fa: '2fa',
      a_b: 'a.b',
      q: '"q"',
      column_3: '<<',
      proto: '__proto__',
      constructor: 'constructor',
      true_column: 'true',
      column_123: '123',
    });
    expect(columnsOf('user')).toEqual({ manager: 'manager', manager_2: 'manager_id', mail: 'mail' });
    expect(all.table.fields.user).toEqual({ type: 'reference', entity: 'user', column: 'userId' });
    expect(all.profiles.fields).toEqual({ user: { type: 'reference', entity: 'user', column: 'user_id' } });
    expect(all.shipments.fields).toEqual({
      orders: { type: 'reference', entity: 'orders', column: ['shop', 'number'] },
    });
    expect(all.by_unique.key).toEqual(['code']);
    expect(Object.keys(all)).toEqual(
      expect.arrayContaining(['audit_table', 'a_b_c_d', 'null', 'events', 'labels']),
    );

    const leftOut = output.slice(output.indexOf('Left out:'));
    for (const reason of [
      /public.kinds.doc: .*jsonb/,
      /public.kinds.blob: .*bytea/,
      /public.no_key: .*no primary key/,
      /public.odd_key: .*cannot be part of an id/,
      /public.events_rest: .*partition/,
      /public.parent: .*inherit/,
      /public.counts: .*view/,
      /public.wide.c502: .*500 fields/,
      /foreign key .*mail_fkey.*plain fields/,
      /public.receipts, reference from order_id to "Billing".orders: .*no entity/,
      /line\\u\{a\}break.*control character/,
    ])
      expect(leftOut).toMatch(reason);

    const text = await read();
    expect(await connect()).toContain('Nothing has changed');
    expect(await read()).toBe(text);

    await connect('--schema', 'Billing');
    const after = await entities();
    expect(after.orders_2).toMatchObject({
      table: '"Billing".orders',
      fields: { buyer: { entity: 'user' } },
    });
    expect(after.receipts.fields.order_id).toEqual({ type: 'reference', entity: 'orders_2', optional: true });
  });

  it('takes only the tables that are named, and more of them later', async () => {
    const { connect, entities } = await project(shop);
    await connect('--tables', 'invoices');
    expect(Object.keys(await entities())).toEqual(['invoices']);
    await connect('--tables', ' public.refunds,');
    expect(Object.keys(await entities())).toEqual(['invoices', 'refunds']);
    expect((await entities()).refunds.fields.invoice.entity).toBe('invoices');
  });

  it.each([
    [['--tables', 'invoice'], /no table or view invoice.*invoices/],
    [['--schema', 'nope'], /no tables in a schema nope/],
    [['--tables', 'lines'], /Nothing was written/],
  ])('refuses %j, and writes nothing', async (args, message) => {
    const { connect, dir } = await project(`${shop}; CREATE TABLE lines (line text)`);
    await expect(connect(...args)).rejects.toThrow(message);
    expect(existsSync(dir)).toBe(false);
  });
});

describe('a later run', () => {
  it('follows the database where the author changed nothing', async () => {
    const { connect, sql, entities, dir } = await project(shop);
    await connect();
    await sql(`
      ALTER TABLE invoices ADD due date, DROP note, ALTER customer_email TYPE varchar(90), ALTER total DROP NOT NULL;
      ALTER TYPE state ADD VALUE 'void'; COMMENT ON TABLE invoices IS 'Bills'; DROP TABLE jobs;
      CREATE TABLE notes (id int PRIMARY KEY, invoice_id int REFERENCES invoices)`);
    const output = await connect();
    for (const line of [
      '+ public.notes',
      '+ public.invoices.due',
      '- public.invoices.note',
      '- public.jobs',
      'max_length 50 → 90',
    ])
      expect(output).toContain(line);

    const updated = await entities();
    await rm(dir, { recursive: true });
    await connect();
    expect(updated).toEqual(await entities());
  });

  it.each([
    ['LF', '\n'],
    ['CRLF', '\r\n'],
  ])("keeps the author's edits and layout, with %s", async (_, end) => {
    const { connect, sql, read, write } = await project(shop);
    await connect();
    await write('tables.yaml', '# Moved to money/.\n');
    const text = `# Ours.
entities:
    bill:   # renamed
        table: invoices
        description: >
            Folded over
            two lines.
        fields:
            # Who pays.
            customer: {type: string, max_length: 50, column: customer_email} # the user
            total: currency
            state: {type: enum, values: [open,paid]}

    refund:
        table: public.refunds
        fields:
            bill: { type: reference, entity: bill, column: invoice_id }
            amount:
                type: currency
                min: 0.10
                param_binding: { draws_down: bill.total }
`.replaceAll('\n', end);
    await write('money.yaml', text);
    expect(await connect()).toMatch(/jobs: You removed its entity/);
    expect(await read('money.yaml')).toBe(text);

    await sql(`ALTER TABLE invoices ALTER customer_email TYPE varchar(90), ALTER total TYPE numeric(12,3), ADD total2 int NOT NULL,
      ALTER note TYPE varchar(9); ALTER TABLE jobs ADD more int`);
    const output = await connect();
    expect(output).toMatch(/total: precision 2 → 3\n.*Kept your edit of bill.total in money.yaml/);
    expect(await read('money.yaml')).toBe(
      text
        .replace(
          '{type: string, max_length: 50, column: customer_email}',
          '{ type: string, max_length: 90, column: customer_email }',
        )
        .replace('[open,paid]}', `[open,paid]}${end}            total2: integer`),
    );
    expect(await read()).toBe('# Moved to money/.\n');
  });

  it('keeps what was dropped if the author edited it or a rule needs it, and fails', async () => {
    const { connect, sql, edit, write, entities } = await project(shop);
    await connect();
    await edit('tries: integer', 'tries: integer # mine');
    await write(
      'roles.yaml',
      `roles: { agent: { kind: agent, grants: { invoices.read: record.customer_email == actor.user_name } } }`,
    );
    await sql('ALTER TABLE jobs DROP tries; ALTER TABLE invoices DROP customer_email, DROP note');
    const output = await connect();
    expect(output).toMatch(/- public.jobs.tries\n.*since you edited it/);
    expect(output).toMatch(/- public.invoices.customer_email\n.*no longer be valid/);
    expect(output).toContain('has no column customer_email');
    expect(process.exitCode).toBe(1);
    expect(Object.keys((await entities()).invoices.fields)).toEqual(['customer_email', 'total', 'state']);
  });

  it('does not take what its role may not read for dropped', async () => {
    const { url, connect, sql, read } = await project(shop);
    await connect();
    const text = await read();
    await sql('CREATE ROLE connect_reader LOGIN; GRANT SELECT (id, total) ON invoices TO connect_reader');
    vi.stubEnv('DATABASE_URL', Object.assign(new URL(url), { username: 'connect_reader' }).href);
    expect(await connect()).toMatch(/invoices.note: .*may not read it.*public.jobs: .*may not read it/s);
    expect(await read()).toBe(text);
  });

  it('gives agents no new column', async () => {
    const { connect, sql, write, read } = await project(shop);
    await connect();
    await write('roles.yaml', 'roles: { agent: { kind: agent, grants: { invoices.read: true } } }');
    const text = await read();
    await sql('ALTER TABLE invoices ADD card text');
    expect(await connect()).toMatch(
      /Not added, since the agent role agent.*card: \{ type: string, optional: true \}/,
    );
    expect(await read()).toBe(text);
  });

  it('changes nothing through an anchor or an alias', async () => {
    const { connect, sql, edit, read } = await project(shop);
    await connect();
    await edit('total: { type', 'total: &money { type');
    await edit('amount: { type: decimal, precision: 2 }', 'amount: *money');
    const text = await read();
    await sql(
      'ALTER TABLE invoices ALTER total TYPE numeric(9,4); ALTER TABLE refunds ALTER amount DROP NOT NULL',
    );
    expect((await connect()).match(/YAML anchor/g)).toHaveLength(2);
    expect(await read()).toBe(text);
  });

  it('writes nothing over a contract with errors, or a damaged lock file', async () => {
    const { connect, edit, write } = await project(shop);
    await connect();
    await write('postgres.lock.json', '<<<<<<<');
    await expect(connect()).rejects.toThrow(/postgres.lock.json is damaged/);
    await edit('tries: integer', 'tries: intger');
    await expect(connect()).rejects.toThrow(/intger.*Nothing was written/s);
  });
});
