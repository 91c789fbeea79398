import { expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const bill = '{ type: reference, entity: bill }';
const list = `input: { bills: { type: list, items: ${bill} } }`;
const payEach = 'create: payout, for_each: bills, set: { amount: item.total }';
const markEach = 'update: item, for_each: bills, set: { paid: true }';

function start(action) {
  const box = sandbox(`
roles:
  bot: { kind: agent, grants: { bill.read: true, pay: true } }
  office: { kind: service, grants: { bill.create: true } }
entities:
  bill: { fields: { total: currency, paid: boolean, views: integer } }
  payout: { fields: { amount: currency } }
actions: { pay: { ${action} } }`);
  const ids = [1, 2].map(
    () => box.as('office', 'office')('bill.create', { total: 50, paid: false, views: 0 }).id,
  );
  return { ids, pay: (input) => box.as('ann', 'bot')('pay', input) };
}

test.each([
  [
    'a check',
    `${list}, checks: { open: { assert: 'bills.all(b, !b.paid)' } }, effects: [{ ${payEach} }, { ${markEach} }]`,
  ],
  [
    'a filter',
    `${list}, let: { open: 'bills.filter(b, !b.paid)' }, effects: [{ ${payEach} }, { ${markEach} }]`.replaceAll(
      'for_each: bills',
      'for_each: open',
    ),
  ],
  ['a when', `${list}, effects: [{ when: '!item.paid', ${payEach} }, { when: '!item.paid', ${markEach} }]`],
])('a list may not name twice a record that %s judges and the action changes', (_, action) => {
  const { ids, pay } = start(action);
  expect(pay({ bills: [ids[0], ids[0]] })).toMatchObject({ found: ['check effect'], writes: [] });
  expect(pay({ bills: ids }).writes).toHaveLength(4);
});

test('nor may two inputs', () => {
  const { ids, pay } = start(`
    input: { a: ${bill}, b: ${bill} }, checks: { open: { assert: '!a.paid && !b.paid' } },
    effects: [{ create: payout, set: { amount: a.total + b.total } }, { update: a, set: { paid: true } }, { update: b, set: { paid: true } }]`);
  expect(pay({ a: ids[0], b: ids[0] })).toMatchObject({ found: ['check effect'], writes: [] });
  expect(pay({ a: ids[0], b: ids[1] }).writes).toHaveLength(3);
});

test('a list may repeat a record if no rule reads what changes', () => {
  const { ids, pay } = start(
    `${list}, checks: { open: { assert: 'bills.all(b, !b.paid)' } }, effects: [{ update: item, for_each: bills, set: { views: item.views + 1 } }]`,
  );
  expect(pay({ bills: [ids[0], ids[0]] }).writes).toHaveLength(2);
});
