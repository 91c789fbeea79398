import { afterAll, describe, expect, it } from 'vitest';
import { inOneBatch } from '../writer/one-batch.js';
import { startBeside } from './application.js';

const { service, sql, begin, close } = await startBeside(
  `CREATE TABLE carts (id serial PRIMARY KEY, owner text NOT NULL DEFAULT 'alice', budget numeric NOT NULL DEFAULT 100,
     state text NOT NULL DEFAULT 'open', code text, label char(8), updated_at timestamp(6) NOT NULL DEFAULT '2020-01-01');
   CREATE TABLE items (id serial PRIMARY KEY, cart_id int NOT NULL REFERENCES carts ON UPDATE CASCADE ON DELETE CASCADE);
   CREATE TABLE credits (id serial PRIMARY KEY, cart_id int NOT NULL REFERENCES carts ON DELETE CASCADE, amount numeric NOT NULL);
   CREATE TABLE visits (id serial PRIMARY KEY, cart_id int REFERENCES carts ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED);
   CREATE TABLE notes (id char(36) PRIMARY KEY, created_at timestamp(0), due timestamp(0));
   CREATE VIEW owned_items AS SELECT items.id, cart_id, owner FROM items JOIN carts ON carts.id = cart_id;
   CREATE VIEW tenants AS SELECT 1 AS id WHERE current_setting('app.tenant') = 'acme'`,
  `
roles:
  clerk:
    kind: service
    grants:
      { cart.read: true, cart.delete: true, cart.update: true, close_cart: true, item.create: true,
        item.delete: true, item.read: true, credit.create: true, tenant.read: true, note.create: true, note.read: true }
  agent:
    kind: agent
    grants: { owned_item.read: record.owner == actor.user_name, credit_item: true }
entities:
  cart:
    table: carts
    fields:
      budget: currency
      state: { type: enum, values: [open, closed], transitions: { moves: [{ from: open, to: closed }] } }
      code: { type: string, max_length: 3, optional: true, param_binding: { immutable_after_set: true } }
      label: { type: string, min_length: 2, optional: true }
      updated_at: { type: datetime, param_binding: { bind: 'has(old) ? max(old.updated_at, now) : now' } }
  item: { table: items, fields: { cart: { type: reference, entity: cart, column: cart_id } } }
  visit: { table: visits, fields: { cart: { type: reference, entity: cart, column: cart_id, optional: true } } }
  credit:
    table: credits
    fields:
      cart: { type: reference, entity: cart, column: cart_id }
      amount: { type: currency, min: 0.01, param_binding: { draws_down: cart.budget } }
  owned_item: { table: owned_items, fields: { owner: string, cart: { type: reference, entity: cart, column: cart_id } } }
  note:
    table: notes
    fields:
      created_at: { type: datetime, param_binding: { bind: now } }
      due: { type: datetime, optional: true, param_binding: { assert: "value < timestamp('2040-01-01T00:00:00Z')" } }
  tenant: { table: tenants, fields: {} }
actions:
  credit_item:
    input: { item: { type: reference, entity: owned_item } }
    effects: [{ create: credit, set: { cart: item.cart, amount: '60' } }]
  close_cart:
    input: { cart: { type: reference, entity: cart } }
    effects: [{ update: cart, set: { state: closed } }]
`,
);
const clerk = service.token('carl', 'clerk');
afterAll(close);

const newCart = async (column = 'code', value = null) =>
  (await sql(`INSERT INTO carts (${column}) VALUES ($1) RETURNING id::text`, [value]))[0].id;
const remove = (entity, id) => service.propose(clerk, `${entity}.delete`, undefined, { id });
const label = (id, text) => service.propose(clerk, 'cart.update', { label: text }, { id });
const rules = async (reply) => (await reply).body.findings.map(({ rule }) => rule);
const referrers = (table, cart) => sql(`SELECT FROM ${table} WHERE cart_id = $1`, [cart]);

describe('ON DELETE behind a reference', () => {
  it.each(['items', 'visits'])('deletes a row only once no %s refer to it', async (table) => {
    const cart = await newCart();
    await sql(`INSERT INTO ${table} (cart_id) VALUES (${cart})`);
    expect(await rules(remove('cart', cart))).toEqual(['referenced']);
    expect(await referrers(table, cart)).toHaveLength(1);
    await sql(`DELETE FROM ${table} WHERE cart_id = ${cart}`);
    expect((await remove('cart', cart)).body.outcome).toBe('allowed');
  });

  it('counts a referrer that was not yet committed', async () => {
    const cart = await newCart();
    const adding = await begin(`INSERT INTO items (cart_id) VALUES (${cart})`);
    const reply = remove('cart', cart);
    await label(await newCart(), 'later');
    await adding.commit();
    expect(await rules(reply)).toEqual(['referenced']);
    expect(await referrers('items', cart)).toHaveLength(1);
  });

  it('counts a referrer that the same batch made', async () => {
    const cart = await newCart();
    const replies = await inOneBatch([
      () => service.propose(clerk, 'item.create', { cart }),
      () => remove('cart', cart),
    ]);
    expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', 'denied']);
    expect(await referrers('items', cart)).toHaveLength(1);
  });
});

describe('a stored value that does not fit', () => {
  it.each([
    ['budget', '10.005'],
    ['state', 'legacy'],
    ['code', 'too long'],
  ])('in %s does not stop an update that leaves it alone', async (column, value) => {
    const cart = await newCart(column, value);
    expect((await label(cart, 'gift')).body).toMatchObject({ findings: [], records: [{ unfit: [column] }] });
    expect(await sql(`SELECT ${column}::text AS kept FROM carts WHERE id = ${cart}`)).toEqual([
      { kept: value },
    ]);
  });

  it.each([
    ['budget', '10.005', 5],
    ['state', 'legacy', 'closed'],
    ['code', 'too long', 'new'],
  ])('in %s stops an update that a rule would hold against it', async (column, value, next) => {
    const id = await newCart(column, value);
    expect(await rules(service.propose(clerk, 'cart.update', { [column]: next }, { id }))).toEqual([
      'stored_value',
    ]);
  });

  it('still stops a move from it, and a draw on it', async () => {
    const moved = service.propose(clerk, 'close_cart', { cart: await newCart('state', 'legacy') });
    expect(await rules(moved)).toEqual(['stored_value']);
    const drawn = service.propose(clerk, 'credit.create', {
      cart: await newCart('budget', '10.005'),
      amount: 1,
    });
    expect(await rules(drawn)).toEqual(['stored_value']);
  });

  it('cannot be made by a write, as when the column drops padding', async () => {
    expect(await rules(label(await newCart(), 'a  '))).toEqual(['database']);
  });
});

it('keeps an updated_at up to date with a bind', async () => {
  const { body } = await label(await newCart(), 'gift');
  expect(body.records[0].data.updated_at).toBe(body.at);
});

it('lets a column round the clock, but not a time that was proposed', async () => {
  const { body } = await service.propose(clerk, 'note.create', {});
  expect(Date.parse(body.records[0].data.created_at)).toBe(Math.round(Date.parse(body.at) / 1000) * 1000);
  expect(await rules(service.propose(clerk, 'note.create', { due: '2039-12-31T23:59:59.9Z' }))).toEqual([
    'database',
  ]);
});

it('scopes rows by their parent through a view', async () => {
  const carts = [await newCart('owner', 'erin'), await newCart('owner', 'bob')];
  const [{ id }, other] = await sql(
    'INSERT INTO items (cart_id) SELECT unnest($1::int[]) RETURNING id::text',
    [carts],
  );
  const erin = service.token('erin', 'agent');
  expect((await service.call(erin, 'GET', '/v1/records/owned_item')).body.items).toMatchObject([{ id }]);
  const credit = (item) => rules(service.propose(erin, 'credit_item', { item }));
  expect([await credit(other.id), await credit(id), await credit(id)]).toEqual([
    ['reference'],
    [],
    ['draws_down'],
  ]);
});

it.each(['tenant', 'tenant/1'])(
  "says why %s cannot be read without the application's setting",
  async (path) => {
    const { status, body } = await service.call(clerk, 'GET', `/v1/records/${path}`);
    expect([status, body.code]).toEqual([503, 'table_drifted']);
    expect(body.detail).toContain('needs a setting');
  },
);
