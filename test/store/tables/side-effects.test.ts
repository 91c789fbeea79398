import { afterAll, expect, it } from 'vitest';
import { startBeside } from './application.js';

const { service, sql, close } = await startBeside(
  `CREATE TABLE accounts (id serial PRIMARY KEY, balance numeric NOT NULL DEFAULT 100, uses int NOT NULL DEFAULT 0);
   CREATE TABLE debits (id serial PRIMARY KEY, account int NOT NULL REFERENCES accounts, amount numeric NOT NULL);
   CREATE TABLE orders (id serial PRIMARY KEY, units int NOT NULL DEFAULT 10, total numeric GENERATED ALWAYS AS (units * 10) STORED);
   CREATE TABLE refunds (id serial PRIMARY KEY, of_order int NOT NULL REFERENCES orders, amount numeric NOT NULL);
   CREATE TABLE complaints (id serial PRIMARY KEY, of_order int NOT NULL REFERENCES orders);
   CREATE FUNCTION book() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
     UPDATE accounts SET balance = balance - NEW.amount, uses = uses + 1 WHERE id = NEW.account; RETURN NULL; END $$;
   CREATE TRIGGER book AFTER INSERT ON debits FOR EACH ROW EXECUTE FUNCTION book();
   CREATE FUNCTION appease() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
     INSERT INTO refunds (of_order, amount) VALUES (NEW.of_order, 90); RETURN NULL; END $$;
   CREATE TRIGGER appease AFTER INSERT ON complaints FOR EACH ROW EXECUTE FUNCTION appease()`,
  `
roles:
  clerk:
    kind: service
    grants: { account.read: true, order.read: true, order.update: { fields: [units] }, refund.create: true,
      split: true, debit_with_fee: true, debit_with_slip: true, complain: true }
types:
  an_account: { type: reference, entity: account }
  an_order: { type: reference, entity: order }
entities:
  account: { table: accounts, fields: { balance: currency, uses: integer } }
  debit:
    table: debits
    fields: { account: an_account, amount: { type: currency, param_binding: { assert: value <= account.balance } } }
  slip: { fields: { account: an_account } }
  order: { table: orders, fields: { units: integer, total: currency } }
  refund:
    table: refunds
    fields: { of_order: an_order, amount: { type: currency, param_binding: { draws_down: of_order.total } } }
  voucher:
    fields: { of_order: an_order, amount: { type: currency, param_binding: { draws_down: of_order.total } } }
  complaint: { table: complaints, fields: { of_order: an_order } }
actions:
  split:
    input: { first: an_account, second: an_account, amount: currency }
    effects:
      - { create: debit, set: { account: first, amount: amount } }
      - { create: debit, set: { account: second, amount: amount } }
  debit_with_fee:
    input: { account: an_account, amount: currency }
    effects:
      - { create: debit, set: { account: account, amount: amount } }
      - { update: account, set: { balance: account.balance - 1 } }
  debit_with_slip:
    input: { account: an_account, other: an_account, amount: currency }
    effects:
      - { create: slip, set: { account: account } }
      - { create: debit, set: { account: account, amount: amount } }
      - { create: slip, set: { account: other } }
  complain:
    input: { about: an_order }
    effects:
      - { create: complaint, set: { of_order: about } }
      - { create: voucher, set: { of_order: about, amount: 50 } }
`,
);
afterAll(close);

const clerk = service.token('carl', 'clerk');
const newRow = async (table) => (await sql(`INSERT INTO ${table} DEFAULT VALUES RETURNING id::text`))[0].id;
const balanceOf = async (id) => (await sql(`SELECT balance::int FROM accounts WHERE id = ${id}`))[0].balance;
async function reasonFor(action, input, rest = {}) {
  const { body } = await service.call(clerk, 'POST', '/v1/proposals', { action, input, ...rest });
  return body.findings.at(-1)?.message ?? body.outcome;
}

it("denies an effect whose rule read a value that an earlier effect's trigger changes", async () => {
  const [first, second] = [await newRow('accounts'), await newRow('accounts')];
  expect(await reasonFor('split', { first, second: first, amount: 60 })).toContain('account.balance');
  expect(await reasonFor('split', { first, second, amount: 60 })).toBe('allowed');
  expect([await balanceOf(first), await balanceOf(second)]).toEqual([40, 40]);
});

it("never overwrites a trigger's change with a value worked out before it", async () => {
  const account = await newRow('accounts');
  expect(await reasonFor('debit_with_fee', { account, amount: 10 })).toContain('account.balance');
  expect(await balanceOf(account)).toBe(100);
});

it('lets a trigger change a row that no later effect reads', async () => {
  const [account, other] = [await newRow('accounts'), await newRow('accounts')];
  expect(await reasonFor('debit_with_slip', { account, other, amount: 10 })).toBe('allowed');
  expect(await balanceOf(account)).toBe(90);
});

it("counts what a trigger draws against a draw by one of the service's own records", async () => {
  expect(await reasonFor('complain', { about: await newRow('orders') })).toContain(
    'drew more on order.total',
  );
});

it('lets a generated anchor rise, and not fall below what was drawn', async () => {
  const id = await newRow('orders');
  expect(await reasonFor('refund.create', { of_order: id, amount: 80 })).toBe('allowed');
  expect(await reasonFor('order.update', { units: 20 }, { id })).toBe('allowed');
  expect(await reasonFor('order.update', { units: 1 }, { id })).toContain('order.total');
});
