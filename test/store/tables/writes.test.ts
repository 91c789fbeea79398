import { afterAll, expect, it } from 'vitest';
import { inOneBatch } from '../writer/one-batch.js';
import { startBeside } from './application.js';

const { service, sql, close } = await startBeside(
  `CREATE TABLE invoices (id serial PRIMARY KEY, total numeric, note text, secret text DEFAULT 'unnamed');
   CREATE TABLE refunds (id serial PRIMARY KEY, invoice_id int NOT NULL REFERENCES invoices,
     amount numeric(12,1) NOT NULL CONSTRAINT not_unlucky CHECK (amount <> 13), memo varchar(20),
     code text CONSTRAINT one_code UNIQUE DEFERRABLE INITIALLY DEFERRED, state text NOT NULL DEFAULT 'new', spare text);
   CREATE INDEX ON refunds (invoice_id);
   CREATE TABLE lines (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), refund_id int NOT NULL REFERENCES refunds, label text);
   CREATE INDEX ON lines (refund_id);
   CREATE TABLE calls (zone text, seqscan text);
   DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''Asia/Tokyo''', current_database()); END $$`,
  `
roles:
  agent:
    kind: agent
    grants: { invoice.read: true, invoice.update: { fields: [note] }, refund.create: true, refund.read: true, itemise: true }
  boss: { kind: human, grants: { invoice.read: true, refund.read: true, line.read: true } }
entities:
  invoice:
    table: invoices
    fields: { total: currency, note: { type: string, optional: true, max_length: 10 } }
  refund:
    table: refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
      memo: { type: string, optional: true }
      code: { type: string, optional: true }
      state: { type: string, optional: true }
      spare: { type: string, optional: true }
    checks:
      large: { assert: amount < 70, effect: confirm, approvers: [boss], message: It is large. }
  line:
    table: lines
    fields: { refund: { type: reference, entity: refund, column: refund_id }, label: string }
  receipt:
    fields: { refund: { type: reference, entity: refund } }
actions:
  itemise:
    input: { invoice: { type: reference, entity: invoice }, amount: { type: currency, min: 0.01 } }
    effects:
      - { create: refund, named: made, set: { invoice: invoice, amount: amount } }
      - { create: line, set: { refund: made, label: "'first'" } }
      - { create: receipt, set: { refund: made } }
`,
);
const agent = service.agent('alice');
const boss = service.token('bea', 'boss', { client_id: 'console' });
afterAll(close);

const newInvoice = async (columns = '100, NULL') =>
  (await sql(`INSERT INTO invoices (total, note) VALUES (${columns}) RETURNING id::text`))[0].id;
const refund = (invoice, amount, more = {}, options = {}) =>
  service.propose(agent, 'refund.create', { invoice, amount, ...more }, options);
const rowsOf = (invoice) =>
  sql(`SELECT id::text, amount, memo FROM refunds WHERE invoice_id = ${invoice} ORDER BY refunds.id`);
const reasonOf = ({ body }) => body.findings.at(-1)?.message ?? body.outcome;
const approve = (id) => service.call(boss, 'POST', `/v1/proposals/${id}/approve`);

async function withTrigger(timing, body, work) {
  await sql(`CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NEW; END $$;
    CREATE TRIGGER meddle ${timing} INSERT ON refunds FOR EACH ROW WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION meddle()`);
  try {
    await work();
  } finally {
    await sql('DROP FUNCTION meddle CASCADE');
  }
}

it("answers and logs the row as stored, with the database's id and defaults", async () => {
  const invoice = await newInvoice();
  const { body } = await refund(invoice, 5, { memo: 'sorry' });
  const [{ id }] = await rowsOf(invoice);
  expect(body.records).toMatchObject([{ id, data: { state: 'new' }, untrusted: { memo: 'agent' } }]);
  expect(
    await service.sql(`SELECT id, data ->> 'state' AS state FROM changes WHERE decision = $1`, [body.id]),
  ).toEqual([{ id, state: 'new' }]);
});

it('denies only what the database refuses, and decides the rest of the batch on the truth', async () => {
  const invoice = await newInvoice();
  const inputs = [
    [13],
    [40, { code: 'hush' }],
    [60, { code: 'hush' }],
    [1, { memo: 'hush'.repeat(6) }],
    [1.25],
    [60],
    [1],
  ];
  const replies = await inOneBatch(
    inputs.map(
      ([amount, more]) =>
        () =>
          refund(invoice, amount, more),
    ),
  );
  expect(replies.map(reasonOf)).toEqual([
    expect.stringContaining('not_unlucky'),
    'allowed',
    expect.stringContaining('one_code'),
    expect.stringContaining('too long'),
    expect.stringContaining('refund.amount'),
    'allowed',
    expect.stringContaining('more than is left'),
  ]);
  expect(JSON.stringify(await service.sql('SELECT leaf FROM log_entries')) + service.logs()).not.toContain(
    'hush',
  );
  expect(await service.sql('SELECT rule FROM denials WHERE decision = $1', [replies[0].body.id])).toEqual([
    { rule: 'database' },
  ]);
});

it.each([
  ['BEFORE', "RAISE 'no %', NEW.amount", /^The database refused it: a trigger raised an error \(meddle\)\.$/],
  ['BEFORE', 'RETURN NULL', /skipped/],
  ['BEFORE', 'NEW.amount = NEW.amount * 2', /refund\.amount/],
  ['AFTER', 'UPDATE refunds SET amount = 1 WHERE id = NEW.id', /refund\.amount/],
  ['AFTER', 'DELETE FROM refunds WHERE id = NEW.id', /undid/],
  ['AFTER', 'INSERT INTO refunds (invoice_id, amount) VALUES (NEW.invoice_id, 99)', /drew more/],
  ['AFTER', 'UPDATE invoices SET total = 1 WHERE id = NEW.invoice_id', /invoice\.total/],
])('denies a write whose %s trigger does: %s', (timing, body, reason) =>
  withTrigger(timing, body, async () => {
    const invoice = await newInvoice();
    expect(reasonOf(await refund(invoice, 5))).toMatch(reason);
    expect(await rowsOf(invoice)).toEqual([]);
  }),
);

it("shows a trigger's change that no rule relied on, and gives the trigger the application's settings", () =>
  withTrigger(
    'AFTER',
    `UPDATE refunds SET memo = upper(memo) WHERE id = NEW.id;
     INSERT INTO calls VALUES (current_setting('timezone'), current_setting('enable_seqscan'))`,
    async () => {
      expect((await refund(await newInvoice(), 5, { memo: 'abc' })).body.records[0].data.memo).toBe('ABC');
      expect(await sql('TABLE calls')).toEqual([{ zone: 'Asia/Tokyo', seqscan: 'on' }]);
    },
  ));

it('gives later effects the id that the database made, also after an approval', async () => {
  for (const amount of [5, 80]) {
    const invoice = await newInvoice();
    const first = await service.propose(agent, 'itemise', { invoice, amount });
    const { body } = amount < 70 ? first : await approve(first.body.id);
    expect(body.outcome).toBe('allowed');
    const [{ id }] = await rowsOf(invoice);
    expect(await sql(`SELECT label FROM lines WHERE refund_id = ${id}`)).toEqual([{ label: 'first' }]);
    expect(await service.sql(`SELECT entity FROM records WHERE data ->> 'refund' = $1`, [id])).toEqual([
      { entity: 'receipt' },
    ]);
  }
});

it('ends a held proposal whose stored row would differ from what was approved', () =>
  withTrigger('BEFORE', 'NEW.memo = upper(NEW.memo)', async () => {
    const { body } = await refund(await newInvoice(), 80, { memo: 'abc' });
    expect((await approve(body.id)).body).toMatchObject({ id: body.id, outcome: 'denied' });
    expect(await service.sql('SELECT FROM held WHERE id = $1', [body.id])).toEqual([]);
  }));

it('puts a dry run to the constraints, and leaves nothing written', async () => {
  const invoice = await newInvoice();
  const replies = await inOneBatch([
    () => refund(invoice, 1),
    ...[13, 60, 60].map((amount) => () => refund(invoice, amount, {}, { dry_run: true })),
  ]);
  expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', 'denied', 'allowed', 'allowed']);
  expect(await rowsOf(invoice)).toHaveLength(1);
});

it('denies only what relies on a stored value that does not fit, and writes only what changes', async () => {
  expect((await refund(await newInvoice("100, 'far too long a note'"), 5)).body.outcome).toBe('allowed');
  expect((await refund(await newInvoice("'NaN', NULL"), 5)).body.findings).toMatchObject([
    { rule: 'stored_value' },
  ]);

  const id = await newInvoice('100.00, NULL');
  const replies = await inOneBatch(
    ['a', 'b'].map((note) => () => service.propose(agent, 'invoice.update', { note }, { id })),
  );
  expect(replies.map(({ body }) => body.records[0].version)).toEqual([2, 3]);
  expect(await sql(`SELECT total, note, secret FROM invoices WHERE id = ${id}`)).toEqual([
    { total: '100.00', note: 'b', secret: 'unnamed' },
  ]);
});

it('denies clearly once a column is gone', async () => {
  const invoice = await newInvoice();
  await sql('ALTER TABLE refunds DROP spare');
  const reply = await refund(invoice, 5);
  expect([reply.status, reasonOf(reply)]).toEqual([403, expect.stringContaining('spare')]);
});
