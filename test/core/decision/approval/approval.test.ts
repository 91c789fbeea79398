import { beforeEach, expect, test } from 'vitest';
import { compileStoredContract } from '../../../../src/core/compile.js';
import { compile, sandbox } from '../../../support/sandbox.js';

const hourMs = 3_600_000;
const contract = `
roles:
  admin: { kind: service, grants: { item.create: true, item.update: true } }
  bot: { kind: agent, grants: { item.read: true, order.create: true } }
  finance: { kind: human, grants: { agents.freeze: true } }
  user: { kind: human }
entities:
  item: { fields: { price: { type: currency }, rare: { type: boolean } } }
  order:
    fields:
      buyer: { type: string, param_binding: { bind: actor.user_name } }
      item: { type: reference, entity: item }
      count: { type: integer }
      total: { type: currency, param_binding: { bind: item.price * count } }
      placed: { type: datetime, param_binding: { bind: now } }
    checks:
      large: { assert: total <= 100, effect: confirm, approvers: [finance], expires: 1h }
      rare: { assert: '!item.rare', effect: confirm, approvers: [user], expires: 2h }
      trial: { assert: 10 / (count - 3) > 0, effect: observe }
limits:
  daily: { sum: [order.total], per: actor.user_name, max: 500, window: 24h }
  hourly: { sum: [order.total], per: actor.user_name, max: 450, window: 1h, effect: observe }
  runaway: { count: [order.create], per: actor.user_name, max: 4, window: 1h, effect: freeze }
`;
let world, admin, order, bob;
beforeEach(() => {
  world = sandbox(contract);
  admin = world.as('root', 'admin');
  bob = world.person('bob', 'finance');
  admin('item.create', { price: 10, rare: false }, { id: 'pen' });
  order = (count, rest, more) =>
    world.as('alice', 'bot')('order.create', { item: 'pen', count, ...more }, rest);
});

test('an approval writes what was shown, once, under the same ids, though the clock has moved', () => {
  const held = order(13, {}, { buyer: 'mallory' });
  expect([held.outcome, held.writes, held.held.proposal.input.buyer]).toEqual(['pending', [], undefined]);
  world.advance(1000);
  const approved = bob.approve(held);
  expect([approved.outcome, approved.decision, approved.id]).toEqual([
    'allowed',
    held.decision,
    held.held.writes[0].id,
  ]);
  expect(world.read('order', approved.id)).toMatchObject({ buyer: 'alice', total: '130.00' });
  expect(bob.approve(held)).toBeUndefined();
});

test('a role does not approve for oneself, and a role named user is not the user', () => {
  admin('item.update', { rare: true }, { id: 'pen' });
  const [both, rare] = [order(13), order(4)];
  expect(world.person('eve', 'user').approve(rare).found).toEqual(['authz grant id']);
  expect(world.person('alice', 'finance').approve(both)).toMatchObject({
    outcome: 'pending',
    found: ['approval large'],
  });
  expect(world.person('alice', 'finance').approve(both)).toBeUndefined();
  expect(bob.approve(both).outcome).toBe('allowed');
});

test.each([[{ price: 11 }], [{ rare: true }]])('it is stale after %j', (change) => {
  const held = order(13);
  admin('item.update', change, { id: 'pen' });
  expect(bob.approve(held).found).toEqual(['approval stale']);
});

test('it is stale if the rule now names other approvers', () => {
  const held = order(13);
  world.store.contract = compile(contract.replace('[finance]', '[user]'));
  expect(bob.approve(held).found).toEqual(['approval stale']);
});

test('a held proposal spends nothing, and meets the limits and freezes of the moment of approval', () => {
  const [first, second, third] = [order(23), order(28), order(13)];
  expect(bob.approve(first).outcome).toBe('allowed');
  expect(bob.approve(second).found).toEqual(['limit hourly total', 'limit daily total']);
  bob.freeze({ agent: 'app' });
  expect(bob.approve(third).found).toEqual(['authz frozen']);
});

test('it expires with the first of its rules', () => {
  admin('item.update', { rare: true }, { id: 'pen' });
  order(13);
  expect(world.advance(hourMs - 1)).toEqual([]);
  expect(world.advance(1).map(({ found }) => found)).toEqual([['approval expired']]);
});

test('an observed rule never denies, even when it cannot be evaluated', () => {
  expect([order(2), order(3)]).toMatchObject(
    Array(2).fill({ outcome: 'allowed', found: ['check trial count'] }),
  );
});

test('a window rolls exactly, and a freeze outlasts it until it is lifted', () => {
  for (let count = 0; count < 4; count++) order(4);
  world.advance(hourMs - 1);
  expect(order(4, { dry_run: true }).findings).toMatchObject([{ rule: 'runaway', effect: 'deny' }]);
  world.advance(1);
  expect(Array.from({ length: 5 }, () => order(4).findings[0]?.effect)).toEqual([...Array(4), 'freeze']);
  world.advance(hourMs);
  expect(order(4).found).toEqual(['authz frozen']);
  expect(world.as('carol', 'bot')('order.create', { item: 'pen', count: 4 }).outcome).toBe('allowed');
  expect(world.person('eve', 'user').freeze({ actor: 'alice', agent: 'app' }, true).outcome).toBe('denied');
  bob.freeze({ actor: 'alice', agent: 'app' }, true);
  expect(order(4).outcome).toBe('allowed');
});

const payouts = `
roles:
  admin: { kind: service, grants: { quote.create: true, quote.update: true } }
  bot: { kind: agent, grants: { quote.read: true, pay.read: true, pay.create: true, pay.update: { fields: [amount, payee] } } }
  finance: { kind: human }
entities:
  quote: { fields: { iban: { type: string }, until: { type: datetime } } }
  pay:
    fields:
      quote: { type: reference, entity: quote }
      payee: { type: string }
      amount: { type: integer }
      iban: { type: string, param_binding: { bind: "now < quote.until ? quote.iban : 'none'" } }
      due: { type: datetime, param_binding: { bind: 'now < quote.until ? quote.until : now' } }
    checks:
      large: { assert: amount <= 1000, effect: confirm, approvers: [finance] }
`;

test.each([
  [
    'the agent changes a field that the proposal left out',
    'bot',
    'pay.update',
    { payee: 'mallory' },
    'update',
  ],
  ['text derived beside the clock changes', 'admin', 'quote.update', { iban: 'EVIL' }, 'create'],
  [
    'a time derived beside the clock changes',
    'admin',
    'quote.update',
    { until: '2031-01-01T00:00:00Z' },
    'create',
  ],
])('an approval is stale if %s', (_, role, action, change, operation) => {
  const payments = sandbox(payouts);
  const bot = payments.as('alice', 'bot');
  payments.as('root', 'admin')('quote.create', { iban: 'GOOD', until: '2030-01-01T00:00:00Z' }, { id: 'q' });
  const input = { quote: 'q', payee: 'landlord', amount: 1 };
  const { id } = bot('pay.create', input);
  const held =
    operation === 'update'
      ? bot('pay.update', { amount: 5000 }, { id })
      : bot('pay.create', { ...input, amount: 5000 });
  expect(payments.as('alice', role)(action, change, { id: role === 'bot' ? id : 'q' }).outcome).toBe(
    'allowed',
  );
  expect(payments.person('bob', 'finance').approve(held).found).toEqual(['approval stale']);
});

test('approving a held proposal whose action has since been suspended denies it, and writes nothing', () => {
  const contractWith = (fields) => `
roles:
  bot: { kind: agent, grants: { budget.read: true, budget.update: { fields: ${fields} } } }
  office: { kind: service, grants: { budget.create: true } }
  finance: { kind: human }
entities:
  budget:
    fields: { cap: integer, spent: integer }
    checks:
      within: { assert: spent <= cap }
      large: { assert: spent <= 5, effect: confirm, approvers: [finance], expires: 1h }
`;
  const budgets = sandbox(contractWith('[spent]'));
  budgets.as('system', 'office')('budget.create', { cap: 10, spent: 0 }, { id: 'b' });
  const held = budgets.as('ann', 'bot')('budget.update', { spent: 8 }, { id: 'b' });
  expect(held.outcome).toBe('pending');

  budgets.store.contract = compileStoredContract([
    { path: 'contract.yaml', text: contractWith('[cap, spent]') },
  ]).contract;
  const fay = budgets.person('fay', 'finance');
  expect(fay.approve(held)).toMatchObject({
    decision: held.decision,
    outcome: 'denied',
    found: ['authz suspended'],
    writes: [],
  });
  expect(budgets.store.record('budget', 'b').data.spent).toBe('0');
  expect(fay.approve(held)).toBeUndefined();
});
