import { beforeEach, describe, expect, test } from 'vitest';
import { decideRequest } from '../../../../src/core/decision/request.js';
import { nothingStored, State } from '../../../../src/core/decision/state/state.js';
import { sandbox } from '../../../support/sandbox.js';

const contract = `
types:
  money: { type: currency, currency: EUR, precision: 2 }
roles:
  admin:
    kind: service
    grants: { wallet.create: true, wallet.update: true, item.create: true, item.update: true, item.delete: true, basket.create: true, basket.delete: true, spray: true }
  bot:
    kind: agent
    grants:
      wallet.read: record.id == actor.user_name
      item.read: record.public == true
      basket.read: record.owner == actor.user_name
      buy: true
      set_pin: true
      known: true
      rename: actor.user_name == 'alice'
  finance: { kind: human }
entities:
  wallet:
    fields:
      balance: { type: money, min: 0, agent_writable: It only falls. }
      history: { type: list, items: { type: object, fields: { at: datetime, paid: money } } }
      name: { type: string, optional: true }
      pin: { type: string, optional: true, sensitive: true }
  item: { fields: { price: { type: money }, public: { type: boolean } } }
  basket:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      items: { type: list, items: { type: reference, entity: item } }
  line:
    fields:
      basket: { type: reference, entity: basket }
      price: { type: money, max: 500 }
  speck: { fields: { size: { type: integer } } }
actions:
  buy:
    input:
      items: { type: list, items: { type: reference, entity: item }, min_length: 1 }
    let:
      wallet: records.wallet[actor.user_name]
      total: sum(items.map(each, each.price))
    checks:
      small: { assert: total <= 100, effect: confirm, approvers: [finance] }
    effects:
      - { create: basket, named: basket, set: { items: items } }
      - { create: line, for_each: items, when: item.price > 0, set: { basket: basket, price: item.price } }
      - update: wallet
        set: { balance: wallet.balance - total, history: "wallet.history + [{'at': now, 'paid': total}]" }
  set_pin:
    input: { pin: { type: string, max_length: 4, sensitive: true } }
    effects: [{ update: 'records.wallet[actor.user_name]', set: { pin: pin } }]
  rename:
    input: { name: { type: string, optional: true } }
    effects: [{ update: 'records.wallet[actor.user_name]', set: { name: name } }]
  known:
    input: { ids: { type: list, items: string } }
    checks:
      all_known: { assert: 'ids.all(id, id in records.item)' }
      none_dear: { assert: 'ids.all(id, records.item[id].price < 1000)' }
    effects: [{ create: speck, set: { size: size(ids) } }]
  spray:
    input: { sizes: { type: list, items: integer, max_length: 2000 } }
    effects: [{ create: speck, for_each: sizes, set: { size: item } }]
limits:
  lines: { count: [line.create], per: actor.user_name, max: 6, window: 1h }
  renames: { count: [rename], per: actor.user_name, max: 2, window: 1h }
`;
let world, admin, alice, bob;
beforeEach(() => {
  world = sandbox(contract);
  [admin, alice, bob] = [world.as('root', 'admin'), world.as('alice', 'bot'), world.person('bob', 'finance')];
  admin('wallet.create', { balance: 300, history: [] }, { id: 'alice' });
  for (const [id, price] of Object.entries({ pen: '0.10', ink: '0.20', gift: 0, lamp: 200, desk: 600 }))
    admin('item.create', { price, public: true }, { id });
  admin('item.create', { price: 1, public: false }, { id: 'hidden' });
});
const balance = () => world.read('wallet', 'alice').balance;

test('effects write several records, repeated and conditional', () => {
  const bought = alice('buy', { items: ['pen', 'gift', 'ink'] });
  expect(bought.writes.map(({ entity }) => entity)).toEqual(['basket', 'line', 'line', 'wallet']);
  expect(bought.writes[1].data).toEqual({ basket: bought.id, price: '0.1' });
  expect([balance(), world.read('basket', bought.id).owner]).toEqual(['299.70', 'alice']);
});

test("an effect that breaks the written entity's rules undoes the others", () => {
  const stored = world.store.records().length;
  const denied = alice('buy', { items: ['pen', 'desk'] });
  expect([denied.found, denied.findings[0].owner]).toEqual([['shape max price'], 'line']);
  expect(alice('buy', { items: ['lamp', 'lamp'] }).found).toEqual(['shape min balance']);
  expect([world.store.records().length, balance()]).toEqual([stored, '300.00']);
});

test('limits count calls, and the writes of effects', () => {
  expect(alice('buy', { items: Array(7).fill('pen') }).found).toEqual(['limit lines']);
  expect(alice('buy', { items: Array(6).fill('pen') }).outcome).toBe('allowed');
  expect([1, 2, 3].map(() => alice('rename', {}).found)).toEqual([[], [], ['limit renames']]);
});

test('an absent optional input leaves its field alone', () => {
  alice('rename', { name: 'Main' });
  alice('rename', { name: null });
  expect(world.read('wallet', 'alice').name).toBe('Main');
});

test('a grant on an action can have a condition, and the call takes no id', () => {
  expect(world.as('eve', 'bot')('rename', {}).found).toEqual(['authz grant']);
  expect(alice('rename', {}, { id: 'eve' }).found).toEqual(['shape unknown_field']);
});

test('an effect whose record is missing denies', () => {
  expect(world.as('eve', 'bot')('set_pin', { pin: '1' }).found).toEqual(['check effect']);
});

test('one action makes at most 1,000 writes', () => {
  expect(admin('spray', { sizes: Array(1000).fill('1') }).writes).toHaveLength(1000);
  expect(admin('spray', { sizes: Array(1001).fill('1') }).found).toEqual(['check effect']);
});

test.each([
  ['buy', 'items', ['param_binding reference items']],
  ['known', 'ids', ['check all_known ids']],
])('in %s, an unreadable record looks like a missing one', (action, field, found) => {
  const [hidden, missing] = ['hidden', 'absent'].map((id) => alice(action, { [field]: ['pen', id] }));
  expect(hidden.found).toEqual(found);
  expect(hidden.findings.map(({ message }) => message)).toEqual(
    missing.findings.map(({ message }) => message),
  );
});

test('a loop asks for all of its records in one round', () => {
  const ids = Array.from({ length: 100 }, (_, index) => `i${index}`);
  const proposal = { action: 'known', input: { ids }, unset: [], dryRun: false };
  const state = new State({ get: (table) => (table === 'records' ? undefined : nothingStored[table]) });
  const context = { now: '2026-01-01T00:00:00.000000000Z', newId: () => 'x' };
  const { missing } = decideRequest(
    world.store.contract,
    { kind: 'propose', identity: alice.identity, proposal },
    state,
    context,
  );
  expect(new Set(missing.keys.map(({ key }) => key)).size).toBe(100);
});

test('a reference inside a list keeps its record from being deleted', () => {
  admin('basket.create', { items: [] }, { id: 'empty' });
  alice('buy', { items: ['gift'] });
  expect(admin('item.delete', {}, { id: 'gift' }).found).toEqual(['check referenced id']);
  expect(admin('item.delete', {}, { id: 'pen' }).outcome).toBe('allowed');
});

test('no finding carries a sensitive value, even under a misspelt name', () => {
  const findings = [{ pin: '12345' }, { pni: '1234' }].flatMap((input) => alice('set_pin', input).findings);
  expect(findings.map(({ rule, value }) => [rule, value])).toEqual([
    ['max_length', undefined],
    ['required', undefined],
    ['unknown_field', undefined],
  ]);
});

describe('an approval', () => {
  test('survives a moved balance, a longer history and the clock', () => {
    const held = alice('buy', { items: ['lamp'] });
    expect([held.outcome, held.held.input]).toEqual(['pending', { items: ['lamp'] }]);
    world.advance(60_000);
    alice('buy', { items: ['pen'] });
    const approved = bob.approve(held);
    expect([approved.outcome, approved.id, balance()]).toEqual(['allowed', held.held.writes[0].id, '99.90']);
  });

  test('is stale once a derived amount has changed', () => {
    const held = alice('buy', { items: ['lamp'] });
    admin('item.update', { price: 201 }, { id: 'lamp' });
    expect([bob.approve(held).found, balance()]).toEqual([['approval stale'], '300.00']);
  });

  test('is denied if the balance no longer covers it', () => {
    const held = alice('buy', { items: ['lamp'] });
    admin('wallet.update', { balance: 10 }, { id: 'alice' });
    expect(bob.approve(held).found).toEqual(['shape min balance']);
  });
});
