import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { Batch } from '../../../src/store/writer/batch.js';
import { inOneBatch } from '../writer/one-batch.js';
import { startBeside } from './application.js';

const { service, sql, begin, close } = await startBeside(
  `CREATE TABLE invoices (id serial PRIMARY KEY, total numeric(12,2) NOT NULL, note text);
   CREATE TABLE refunds (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, invoice_id int REFERENCES invoices,
     amount numeric(12,2) NOT NULL, code text UNIQUE);
   CREATE INDEX ON refunds (invoice_id)`,
  `
roles:
  clerk:
    kind: service
    grants: { invoice.read: true, invoice.update: true, invoice.delete: true, refund.create: true, refund.read: true,
      refund.update: true, refund.delete: true, credit.create: true }
entities:
  invoice:
    table: invoices
    fields: { total: currency, note: { type: string, optional: true } }
  refund:
    table: refunds
    fields:
      invoice: { type: reference, entity: invoice, column: invoice_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
      code: { type: string, optional: true }
  credit:
    fields:
      invoice: { type: reference, entity: invoice }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: invoice.total } }
`,
);
const clerk = service.token('carl', 'clerk');
afterEach(() => vi.restoreAllMocks());
afterAll(close);

const newInvoice = async () =>
  (await sql('INSERT INTO invoices (total) VALUES (100) RETURNING id::text'))[0].id;
const insert = (invoice, amount) =>
  `INSERT INTO refunds (invoice_id, amount) VALUES (${invoice}, ${amount}) RETURNING id::text`;
const refund = (invoice, amount, more = {}) =>
  service.propose(clerk, 'refund.create', { invoice, amount, ...more });
const outcome = async (reply) => (await reply).body.outcome;

async function expectLeft(invoice, left) {
  const tried = (amount) =>
    outcome(service.propose(clerk, 'refund.create', { invoice, amount }, { dry_run: true }));
  expect([await tried(left), await tried(left + 1)]).toEqual(['allowed', 'denied']);
}

/** Resolves once the writer has set the proposal aside. */
async function setAside(send) {
  const { run } = Batch.prototype;
  let reply;
  await new Promise<void>((resolve, reject) => {
    vi.spyOn(Batch.prototype, 'run').mockImplementation(async function (this: Batch, overlap) {
      const answers = await run.call(this, overlap);
      if (answers.some(({ kind }) => kind === 'locked')) resolve();
      return answers;
    });
    reply = send();
    reply.then(({ text }) => reject(new Error(`It did not wait: ${text}`)));
  });
  return { reply };
}

it("counts the application's rows and its own once each, and negative rows as nothing", async () => {
  const invoice = await newInvoice();
  await sql(insert(invoice, 20));
  await sql(insert(invoice, -50));
  await refund(invoice, 30);
  await service.propose(clerk, 'credit.create', { invoice, amount: 5 });
  await expectLeft(invoice, 45);
  expect(await outcome(service.propose(clerk, 'credit.create', { invoice, amount: 46 }))).toBe('denied');
  await sql(`UPDATE invoices SET total = 110 WHERE id = ${invoice}`);
  await expectLeft(invoice, 55);
});

it('keeps what was drawn spent, whatever the application does to the row', async () => {
  const [invoice, other] = [await newInvoice(), await newInvoice()];
  const { id } = (await refund(invoice, 30)).body.records[0];
  await sql(insert(invoice, 50));
  await sql(`UPDATE refunds SET amount = 40 WHERE id = ${id}`);
  await expectLeft(invoice, 10);
  await sql(`UPDATE refunds SET amount = 10 WHERE id = ${id}`);
  await expectLeft(invoice, 20);
  await sql(`UPDATE refunds SET invoice_id = ${other} WHERE id = ${id}`);
  await expectLeft(invoice, 20);
  await expectLeft(other, 90);
});

it("frees nothing when a proposal lowers or deletes the application's row", async () => {
  const invoice = await newInvoice();
  const [{ id }] = await sql(insert(invoice, 50));
  expect(await outcome(service.propose(clerk, 'refund.update', { amount: 20 }, { id }))).toBe('allowed');
  await expectLeft(invoice, 50);
  await service.propose(clerk, 'refund.update', { amount: 30 }, { id });
  await expectLeft(invoice, 40);
  expect(await outcome(service.propose(clerk, 'refund.delete', {}, { id }))).toBe('allowed');
  await expectLeft(invoice, 40);
  expect(await outcome(service.propose(clerk, 'invoice.update', { total: 59 }, { id: invoice }))).toBe(
    'denied',
  );
});

it('never passes the anchor within one batch, which it writes in one transaction', async () => {
  const invoice = await newInvoice();
  await sql(insert(invoice, 50));
  const replies = await inOneBatch([10, 20, 30, 15].map((amount) => () => refund(invoice, amount)));
  expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', 'allowed', 'denied', 'allowed']);
  const rows = await sql(
    `SELECT id::text, amount, xmin::text FROM refunds WHERE invoice_id = ${invoice} AND amount < 50 ORDER BY refunds.id`,
  );
  expect(replies.flatMap(({ body }) => body.records ?? [])).toMatchObject(
    rows.map(({ id, amount }) => ({ id, data: { amount } })),
  );
  expect(new Set(rows.map(({ xmin }) => xmin)).size).toBe(1);
});

it.each([
  ['insert', (invoice) => insert(invoice, 60)],
  ['raise of an amount', (invoice) => `UPDATE refunds SET amount = 61 WHERE invoice_id = ${invoice}`],
  [
    'move of a row',
    (invoice, other) => `UPDATE refunds SET invoice_id = ${invoice} WHERE invoice_id = ${other}`,
  ],
  ['cut of the anchor', (invoice) => `UPDATE invoices SET total = 40 WHERE id = ${invoice}`],
  ['table lock', (invoice) => `LOCK refunds; ${insert(invoice, 60)}`],
])('waits for an uncommitted %s, while other proposals go on', async (name, change) => {
  const [invoice, other, free] = [await newInvoice(), await newInvoice(), await newInvoice()];
  await sql(insert(invoice, 1));
  await sql(insert(other, 60));
  const application = await begin(change(invoice, other));
  const { reply } = await setAside(() => refund(invoice, 50));
  const meanwhile =
    name === 'table lock'
      ? service.propose(clerk, 'invoice.update', { note: 'x' }, { id: free })
      : refund(free, 1);
  expect(await outcome(meanwhile)).toBe('allowed');
  await application.commit();
  expect((await reply).body.findings).toMatchObject([{ rule: 'draws_down' }]);
});

it('holds no row while it waits for a unique index, so the application meets no deadlock', async () => {
  const [invoice, other] = [await newInvoice(), await newInvoice()];
  const application = await begin(
    `INSERT INTO refunds (invoice_id, amount, code) VALUES (${other}, 1, 'taken')`,
  );
  const { reply } = await setAside(() => refund(invoice, 5, { code: 'taken' }));
  await application.query(`UPDATE invoices SET note = 'mine' WHERE id = ${invoice}`);
  await application.rollback();
  expect(await outcome(reply)).toBe('allowed');
});

it('gives up on a lock that stays, and decides nothing', async () => {
  const invoice = await newInvoice();
  const application = await begin(`SELECT FROM invoices WHERE id = ${invoice} FOR UPDATE`);
  const { reply } = await setAside(() => refund(invoice, 5));
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 5000);
  expect(await reply).toMatchObject({ status: 503, body: { code: 'record_locked' } });
  await application.rollback();
  await expectLeft(invoice, 100);
});

it("deletes no row that the application's rows refer to", async () => {
  const invoice = await newInvoice();
  const [{ id }] = await sql(insert(invoice, 1));
  const remove = () => service.propose(clerk, 'invoice.delete', {}, { id: invoice });
  expect((await remove()).body.findings).toMatchObject([{ rule: 'referenced' }]);
  const replies = await inOneBatch([() => service.propose(clerk, 'refund.delete', {}, { id }), remove]);
  expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', 'allowed']);
});

it('draws nothing under another spelling of an id', async () => {
  const invoice = await newInvoice();
  expect(await outcome(refund(`0${invoice}`, 5))).toBe('denied');
});
