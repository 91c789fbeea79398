import { randomUUID } from 'node:crypto';
import { afterAll, expect, it } from 'vitest';
import { inOneBatch } from '../writer/one-batch.js';
import { startBeside } from './application.js';

const role = `service_${randomUUID().slice(0, 8)}`;
const { service, sql, begin, close } = await startBeside(
  `CREATE TYPE mood AS ENUM ('calm', 'cross');
   CREATE TABLE "Orders" (shop text, "No" int, owner text NOT NULL, total numeric NOT NULL, mood mood, tags text[],
     at timestamp, doubled numeric GENERATED ALWAYS AS (total * 2) STORED, PRIMARY KEY (shop, "No")) PARTITION BY LIST (shop);
   CREATE TABLE north PARTITION OF "Orders" FOR VALUES IN ('north');
   CREATE TABLE payouts (id uuid PRIMARY KEY, shop text NOT NULL, no int NOT NULL, amount numeric NOT NULL,
     FOREIGN KEY (shop, no) REFERENCES "Orders");
   CREATE INDEX ON payouts (shop, no);
   CREATE TABLE carts (id serial PRIMARY KEY, label text, hidden text);
   CREATE TABLE items (id serial PRIMARY KEY, cart int NOT NULL REFERENCES carts, price numeric NOT NULL);
   CREATE TABLE slots (id serial PRIMARY KEY, day int NOT NULL, CONSTRAINT one_a_day EXCLUDE (day WITH =));
   ALTER TABLE slots ENABLE ROW LEVEL SECURITY;
   CREATE POLICY weekdays ON slots USING (true) WITH CHECK (day < 6);
   CREATE ROLE ${role} LOGIN PASSWORD 'secret';
   GRANT SELECT, INSERT, UPDATE ON "Orders", payouts, items, slots TO ${role};
   GRANT SELECT (id, label), INSERT (label), UPDATE (label) ON carts TO ${role};
   GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO ${role}`,
  `
roles:
  agent:
    kind: agent
    grants: { order.read: record.owner == actor.user_name, payout.create: true, shop: true, cart.read: true, item.create: true, slot.create: true }
  loader: { kind: service, grants: { order.create: true, order.update: true, order.read: true } }
entities:
  order:
    table: Orders
    fields:
      owner: string
      total: currency
      mood: { type: enum, values: [calm, cross], optional: true }
      tags: { type: list, items: string, optional: true }
      at: { type: datetime, optional: true }
      doubled: { type: decimal, optional: true }
  payout:
    table: payouts
    fields:
      order: { type: reference, entity: order, column: [shop, no] }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: order.total } }
  cart: { table: carts, fields: { label: { type: string, optional: true } } }
  item: { table: items, fields: { cart: { type: reference, entity: cart }, price: { type: currency, min: 0.01 } } }
  slot: { table: slots, fields: { day: integer } }
actions:
  shop:
    input: { price: { type: currency, min: 0.01 } }
    effects:
      - { create: cart, named: made }
      - { create: item, set: { cart: made, price: price } }
limits:
  per_cart: { sum: item.price, per: cart, max: 100, window: 1d }
  per_user: { sum: item.price, per: actor.user_name, max: 1000, window: 1d }
`,
  role,
);
const agent = service.agent('alice');
const loader = service.token('lou', 'loader');
afterAll(close);

const outcomes = (replies) => replies.map(({ body }) => body.outcome);

it('writes and draws by a composite key, in a partitioned table with a quoted name', async () => {
  const input = {
    owner: 'alice',
    total: 10,
    mood: 'calm',
    tags: ['a"b', 'NULL'],
    at: '2030-01-02T03:04:05.000Z',
  };
  const { body } = await service.propose(loader, 'order.create', input, { id: 'north:1' });
  expect(body.records).toMatchObject([{ id: 'north:1', data: { ...input, total: '10.00', doubled: '20' } }]);
  await sql(`INSERT INTO payouts VALUES (gen_random_uuid(), 'north', 1, 4)`);
  const replies = await inOneBatch(
    [5, 2, 1].map((amount) => () => service.propose(agent, 'payout.create', { order: 'north:1', amount })),
  );
  expect(outcomes(replies)).toEqual(['allowed', 'denied', 'allowed']);
  expect(
    (await service.propose(loader, 'order.create', input, { id: 'south:1' })).body.findings,
  ).toMatchObject([{ rule: 'database' }]);
});

it('shows each of two updates in one batch with the generated column that it left', async () => {
  await sql(`INSERT INTO "Orders" VALUES ('north', 2, 'alice', 1)`);
  const replies = await inOneBatch(
    [{ total: 5 }, { mood: 'cross' }].map(
      (input) => () => service.propose(loader, 'order.update', input, { id: 'north:2' }),
    ),
  );
  expect(replies.map(({ body }) => body.records[0].data.doubled)).toEqual(['10', '10']);
});

it("denies another user's locked row as it does a missing one", async () => {
  await sql(`INSERT INTO "Orders" VALUES ('north', 3, 'bob', 10)`);
  const application = await begin(`UPDATE "Orders" SET total = 9 WHERE "No" = 3`);
  const [locked, missing] = await Promise.all(
    ['north:3', 'north:4'].map((order) => service.propose(agent, 'payout.create', { order, amount: 1 })),
  );
  await application.rollback();
  expect([locked.status, locked.body.findings]).toEqual([403, missing.body.findings]);
});

it('counts a limit under the id that the database made', async () => {
  const { body } = await service.propose(agent, 'shop', { price: 60 });
  const add = (price) => service.propose(agent, 'item.create', { cart: body.records[0].id, price });
  expect(outcomes([await add(41), await add(40)])).toEqual(['denied', 'allowed']);
});

it('denies what an exclusion constraint or row-level security refuses', async () => {
  const replies = await inOneBatch(
    [1, 1, 7, 2].map((day) => () => service.propose(agent, 'slot.create', { day })),
  );
  expect(replies.map(({ body }) => body.findings[0]?.message)).toEqual([
    undefined,
    expect.stringContaining('one_a_day'),
    expect.stringContaining('row-level security'),
    undefined,
  ]);
});

it('imports rows, and rehearses an import on the rows as they stand', async () => {
  await sql(`INSERT INTO "Orders" VALUES ('north', 10, 'alice', 1)`);
  const rows = ['north:10', 'north:11'].map((id) => ({ id, input: { owner: 'alice', total: 7 } }));
  const totals = () => sql(`SELECT total FROM "Orders" WHERE "No" >= 10`);
  const load = async (dry_run) =>
    (await service.call(loader, 'POST', '/v1/imports/order', { rows, overwrite: true, dry_run })).body
      .results;
  const expected = [{ result: 'updated' }, { result: 'created' }];
  expect(await load(true)).toMatchObject(expected);
  expect(await totals()).toEqual([{ total: '1' }]);
  expect(await load(false)).toMatchObject(expected);
  expect(await totals()).toEqual([{ total: '7' }, { total: '7' }]);
  expect(await load(false)).toMatchObject([{ result: 'unchanged' }, { result: 'unchanged' }]);
});
