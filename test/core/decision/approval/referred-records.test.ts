import { expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const hold = 'agreed: { assert: false, effect: confirm, approvers: [boss] }';
const card = 'card: { type: reference, entity: card }';
const contract = `
types: { money: { type: currency, min: 0 } }
roles:
  bot:
    kind: agent
    grants: { card.read: true, cart.read: true, vendor.read: true, vendor.update: { fields: [iban] }, spend: true, draw: true, ask: true, add: true, order: true, pay: true }
  boss: { kind: human }
  office: { kind: service, grants: { card.create: true, card.update: true, cart.create: true, vendor.create: true } }
entities:
  card:
    fields:
      cap: money
      spent: money
      balance: money
      left: { type: money, param_binding: { bind: cap - spent } }
      used_at: { type: datetime, optional: true }
  cart: { fields: { total: money } }
  vendor: { fields: { iban: string } }
  request: { fields: { about: string } }
actions:
  spend:
    input: { ${card}, amount: money }
    checks: { small: { assert: amount <= 20, effect: confirm, approvers: [boss] } }
    effects: [{ update: card, set: { spent: card.spent + amount, used_at: now } }]
  draw:
    input: { ${card}, amount: money }
    effects: [{ update: card, set: { balance: card.balance - amount } }]
  ask: { input: { ${card} }, checks: { ${hold} }, effects: [{ create: request, set: { about: card.id } }] }
  add:
    input: { cart: { type: reference, entity: cart }, amount: money }
    checks: { most: { assert: cart.total + amount <= 9000 } }
    effects: [{ update: cart, set: { total: cart.total + amount } }]
  order:
    input: { cart: { type: reference, entity: cart } }
    checks: { ${hold} }
    effects: [{ create: request, set: { about: cart.id } }]
  pay:
    input: { name: string }
    checks: { ${hold}, known: { assert: name in records.vendor } }
    effects: [{ create: request, set: { about: name } }]
`;

function start() {
  const box = sandbox(contract);
  const office = box.as('office', 'office');
  return {
    box,
    office,
    bot: box.as('ann', 'bot'),
    boss: box.person('bea', 'boss'),
    card: office('card.create', { cap: 100, spent: 0, balance: 100 }).id,
  };
}

test('a number that is bound to a running balance runs with it', () => {
  const { box, bot, boss, card } = start();
  const held = [30, 40].map((amount) => bot('spend', { card, amount }));
  expect(held.map((each) => boss.approve(each).found)).not.toContainEqual(['approval stale']);
  expect(String(box.read('card', card).left)).toMatch(/^30(\.00)?$/);
});

test('another operand of that number still makes the approval stale', () => {
  const { office, bot, boss, card } = start();
  const held = bot('spend', { card, amount: 30 });
  office('card.update', { cap: 500 }, { id: card });
  expect(boss.approve(held).found).toEqual(['approval stale']);
});

test.each(['spend', 'draw'])('to %s on a card leaves good an approval that only refers to it', (action) => {
  const { bot, boss, card } = start();
  const held = bot('ask', { card });
  expect(bot(action, { card, amount: 5 }).writes).toHaveLength(1);
  expect(boss.approve(held).writes).toHaveLength(1);
});

test('to add to a total makes stale an approval that refers to it', () => {
  const { office, bot, boss } = start();
  const cart = office('cart.create', { total: 10 }).id;
  const held = bot('order', { cart });
  bot('add', { cart, amount: 5000 });
  expect(boss.approve(held).found).toEqual(['approval stale']);
});

test('a record that is looked up by key is watched as one that is referred to', () => {
  const { office, bot, boss } = start();
  const [changed, other] = ['A', 'B'].map((iban) => office('vendor.create', { iban }).id);
  const held = [changed, other].map((name) => bot('pay', { name }));
  bot('vendor.update', { iban: 'C' }, { id: changed });
  expect(boss.approve(held[0]).found).toEqual(['approval stale']);
  expect(boss.approve(held[1]).writes).toHaveLength(1);
});
