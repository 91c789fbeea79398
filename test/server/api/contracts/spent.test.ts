import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { expectSoundLog } from '../proposals/stored-log.js';
import { startTestService } from '../../../support/service.js';
import { filesOf } from './shop.js';

/** `refund`, `payout` and `voucher` each name the field of the order that they draw on. */
function contractOf({
  refund = '',
  payout = '',
  voucher = '',
  action = 'refund',
  per = 'actor.user_name',
  bot = 'agent',
}) {
  const amount = (anchor) =>
    `amount: { type: integer, min: 0${anchor && `, param_binding: { draws_down: order.${anchor} }`} }`;
  const order = 'order: { type: reference, entity: order }';
  return `
roles:
  ${bot && `bot: { kind: ${bot}, grants: {} }`}
  clerk: { kind: service, grants: { order.create: true, order.read: true, payout.create: true, voucher.create: true, voucher.delete: true, ${action}: true } }
  operator: { kind: service, grants: { contract.publish: true } }
entities:
  order: { fields: { total: integer, cap: integer } }
  payout: { fields: { ${order}, ${amount(payout)} } }
  voucher: { fields: { ${order}, ${amount(voucher)} } }
actions:
  ${action}:
    input: { ${order}, ${amount(refund)} }
    effects: [{ create: payout, set: { order: order, amount: amount } }]
limits:
  orders: { count: order.create, per: ${per}, roles: [clerk], max: 1000, window: 1d }
`;
}

let service;
let operator;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract: contractOf({}) });
  operator = await service.token('olga', 'operator');
  clerk = await service.token('carl', 'clerk');
});
afterAll(() => service?.close());

const post = (version, rest = {}) =>
  service.call(operator, 'POST', '/v1/contracts', { files: filesOf(contractOf(version)), ...rest });
const publish = async (version, rest = {}) => expect((await post(version, rest)).status).toBe(200);
const newest = async () => (await service.call(operator, 'GET', '/v1/contracts')).body.items[0];

async function newOrder() {
  const order = (await service.propose(clerk, 'order.create', { total: 500, cap: 500 })).body.records[0].id;
  const propose = (action, amount, rest = {}, on = service) =>
    on.propose(clerk, action, { order, amount }, rest);
  return {
    async draw(action, amount) {
      const { status, body } = await propose(action, amount);
      expect(status).toBe(200);
      return body.records[0]?.id;
    },
    async expectLeft(action, left, on = service) {
      const replies = [left, left + 1].map((amount) => propose(action, amount, { dry_run: true }, on));
      expect((await Promise.all(replies)).map(({ body }) => body.outcome)).toEqual(['allowed', 'denied']);
    },
  };
}

it('keeps what a removed or renamed drawer drew', async () => {
  await publish({ refund: 'total', voucher: 'total' });
  const { draw, expectLeft } = await newOrder();
  await draw('refund', 200);
  await service.propose(clerk, 'voucher.delete', undefined, { id: await draw('voucher.create', 100) });
  await publish({ voucher: 'total' });
  await expectLeft('voucher.create', 200);
  await publish({});
  await publish({ refund: 'total', action: 'give_back' });
  await expectLeft('give_back', 200);
});

it('counts each amount once as the draw moves between an action and what it writes', async () => {
  await publish({ refund: 'total' });
  const { draw, expectLeft } = await newOrder();
  await draw('refund', 100);
  await draw('payout.create', 10);
  await publish({ payout: 'total' });
  await expectLeft('refund', 390);
  await draw('refund', 50);
  await publish({ refund: 'total' });
  await expectLeft('refund', 340);
  await draw('refund', 30);
  await publish({});
  await draw('refund', 5);
  await publish({ payout: 'total' });
  await expectLeft('refund', 305);
});

it('follows drawers to another field one by one, on a replica that saw none of it', async () => {
  const version = { refund: 'total', voucher: 'total' };
  await publish(version);
  const { draw, expectLeft } = await newOrder();
  await draw('refund', 100);
  await draw('voucher.create', 50);
  const replica = await startTestService({
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
    contract: contractOf(version),
  });
  onTestFinished(replica.close);
  await expectLeft('refund', 350, replica);

  await publish({ refund: 'total', voucher: 'cap' });
  await draw('voucher.create', 20);
  await draw('refund', 10);
  await expectLeft('refund', 340);
  await publish({ refund: 'cap', voucher: 'cap' });
  await expectLeft('refund', 320);
  await draw('refund', 5);
  await publish(version);
  await expectLeft('refund', 315, replica);
});

it('refuses to forget a window until it is named, and logs that', async () => {
  await publish({});
  await newOrder();
  const next = { per: 'actor.id' };
  const restarts = [{ name: 'orders', reason: expect.stringContaining('`per` has changed') }];
  for (const rest of [{}, { dry_run: true }, { restart: ['other'] }])
    expect(await post(next, rest)).toMatchObject({
      status: 409,
      body: { code: 'history_would_restart', restarts },
    });
  expect((await post(next, { restart: 'orders' })).status).toBe(400);

  expect((await post(next, { restart: ['orders'] })).body).toMatchObject({
    changed: true,
    restarted: restarts,
  });
  expect(await newest()).toMatchObject({ actor: 'olga', restarted: ['orders'] });
  await publish({}, { restart: ['orders'] });
  await expectSoundLog(service.databaseUrl);
});

it("leaves an agent's token an agent's when its role goes or changes kind, until the role is released", async () => {
  const token = await service.token('alice', ['bot', 'clerk']);
  const creates = async (on = service) =>
    (await on.propose(token, 'order.create', { total: 1, cap: 1 })).status;
  for (const version of [{}, { bot: '' }, { bot: '', voucher: 'total' }, { bot: 'service' }]) {
    await publish(version);
    expect(await creates()).toBe(403);
  }
  const restarted = await startTestService({
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
    contract: contractOf({}),
  });
  onTestFinished(restarted.close);
  expect(await creates(restarted)).toBe(403);

  await publish({ bot: 'service' }, { restart: ['role:bot'] });
  expect([await creates(restarted), (await newest()).restarted]).toEqual([200, ['role:bot']]);
});
