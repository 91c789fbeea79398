import { describe, expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { compile } from '../../../support/sandbox.js';

const paying = (limits, { giftIn = 'EUR', owner = 'actor.user_name' } = {}) =>
  exposureOf(
    compile(`
roles: { agent: { kind: agent, grants: { payment.create: true, gift.create: true } } }
entities:
  payment:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      amount: { type: currency, currency: EUR, min: 0, max: 100 }
  gift:
    fields:
      owner: { type: string, param_binding: { bind: ${owner} } }
      amount: { type: currency, currency: ${giftIn}, min: 0, max: 30 }
limits: { ${limits.map((terms, at) => `limit_${String(at)}: { ${terms} }`).join(', ')} }`),
  ).summary;
const limit = (measure, max, window = '24h', per = 'actor.user_name') =>
  `${measure}, max: ${String(max)}, window: ${window}, per: ${per}`;
const [payments, gifts, both] = ['payment.amount', 'gift.amount', 'payment.amount, gift.amount'].map(
  (fields) => `sum: [${fields}]`,
);
const days = ({ moves }) => moves.map(({ unit, per_day }) => `${per_day.text} ${unit}`);

describe('the most in a day', () => {
  test.each([
    ['a shared limit counts once', [limit(both, 500)], '500'],
    ['separate limits add up', [limit(payments, 500), limit(gifts, 200)], '700'],
    ['tighter limits of their own win', [limit(both, 500), limit(payments, 100), limit(gifts, 200)], '300'],
    ['a shared count goes to the largest', [limit('count: [payment.create, gift.create]', 3)], '300'],
    ['an hour fills 24 times', [limit(both, 500, '1h')], '12000'],
    ['a window that does not divide a day is rounded up', [limit(both, 500, '7h')], '2000'],
    ['a week can be spent in a day', [limit(both, 500, '7d')], '500'],
    ['a calendar day is met twice', [limit(both, 500, '{ calendar: day }')], '1000'],
    ['an observed limit counts for nothing', [`${limit(both, 500)}, effect: observe`], 'unbounded'],
  ])('%s', (_, limits, text) => {
    expect(days(paying(limits))).toEqual([`${text} EUR`]);
  });

  test('currencies are kept apart', () => {
    const summary = paying([limit(payments, 500), limit(gifts, 200)], { giftIn: 'USD' });
    expect(days(summary)).toEqual(['500 EUR', '200 USD']);
  });

  test('a limit whose key each entity binds in its own way is not shared', () => {
    const limits = [limit(both, 500, '24h', 'owner')];
    expect(days(paying(limits))).toEqual(['500 EUR']);
    expect(days(paying(limits, { owner: `"'gift ' + actor.user_name"` }))).toEqual(['1000 EUR']);
  });

  test('what has no limit is named, beside the figure for the rest', () => {
    const { moves, unbounded } = paying([limit(payments, 500)]);
    expect(moves).toMatchObject([{ per_day: { text: 'unbounded' }, rest_per_day: { text: '500' } }]);
    expect(unbounded[0]).toEqual({
      kind: 'amount',
      actions: ['gift.create'],
      message: '`gift.amount` can rise call after call, each of at most 30 EUR.',
    });
  });
});

const spending = (balance, { floor = 'min: 0,', check = 'amount > 0', rows = 'card.rows' } = {}) =>
  exposureOf(
    compile(`
roles: { agent: { kind: agent, grants: { card.read: true, pay: true } } }
entities:
  card:
    fields:
      balance: { type: currency, ${floor} agent_writable: Paying moves it. }
      rows: { type: list, items: { type: integer, min: 0, max: 7 }, max_length: 10, agent_writable: A log. }
actions:
  pay:
    input: { card: { type: reference, entity: card }, amount: { type: currency, min: 0 }, once: boolean }
    checks: { rule: { assert: "${check}" } }
    effects: [{ update: card, set: { balance: "${balance}", rows: "${rows}" } }]
limits: { daily: { sum: [pay.amount], per: actor.user_name, max: 50, window: 1h, effect: confirm } }`),
  );
const rise = ({ actions }, name) =>
  actions[0].amounts.find(({ field, kind }) => field === name && kind === 'increase')?.per_call.text;

test.each([
  ['once ? 0 : card.balance - amount', {}, undefined],
  ['max(0, card.balance - amount)', {}, undefined],
  ['min(card.balance, amount)', {}, undefined],
  ['once ? 0 : card.balance - amount', { floor: '', check: 'amount <= card.balance' }, undefined],
  // From below zero, to 0 is up.
  ['once ? 0 : card.balance - amount', { floor: '' }, 'unbounded'],
  ['once ? 0 : card.balance - amount', { floor: '', check: 'once || amount <= card.balance' }, 'unbounded'],
  ['once ? 0 : card.balance + amount', {}, '50'],
  ['once ? 1 : card.balance - amount', {}, 'unbounded'],
])('`%s` with %j raises a balance by %s', (value, parts, text) => {
  expect(rise(spending(value, parts), 'card.balance')).toBe(text);
});

test.each([
  ['card.rows + [1, 2]', '14'],
  ['card.rows.replaceAt([0], [1])', '7'],
  ['card.rows + card.rows', '70'],
  ['card.rows.map(row, 7)', '70'],
])('`%s` puts at most %s in a list', (rows, text) => {
  expect(rise(spending('card.balance - amount', { rows }), 'card.rows[]')).toBe(text);
});

test('what is asked for and then taken from a balance moves once', () => {
  expect(days(spending('card.balance - amount').summary)).toEqual(['1200 money']);
});

test('a balance that the agent may raise outranks a limit that a person can lift', () => {
  const { warnings } = spending('card.balance + amount', { check: 'amount <= card.balance' }).summary;
  expect(warnings).toMatchObject([
    { code: 'writable_anchor', severity: 'high', actions: ['pay'] },
    { code: 'confirm_limit', severity: 'low' },
  ]);
});

test.each([
  ['as text', 'string', 'string(amount)'],
  ['in cents', 'integer', 'int(amount * 100)'],
])('an amount that is passed on %s still counts, beside a smaller fee', (_, type, value) => {
  const { summary } = exposureOf(
    compile(`
roles: { agent: { kind: agent, grants: { pay: true } } }
entities: { payment: { fields: { paid: ${type}, fee: { type: currency, currency: EUR, min: 0 } } } }
actions:
  pay:
    input: { amount: { type: currency, currency: EUR, min: 0, max: 900 } }
    effects: [{ create: payment, set: { paid: ${value}, fee: '1' } }]
limits: { daily: { count: [pay], per: actor.user_name, max: 2, window: 24h } }`),
  );
  expect(days(summary)[0]).toBe('1800 EUR');
});
