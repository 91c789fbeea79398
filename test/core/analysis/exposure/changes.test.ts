import { expect, test } from 'vitest';
import { changesOf } from '../../../../src/core/analysis/exposure/changes.js';
import { compile } from '../../../support/sandbox.js';

const contract = ({ rule = 'amount > 0', span = '24h', window = '24h', max = 500, read = 'true' }) =>
  compile(`
roles: { agent: { kind: agent, grants: { order.read: "${read}", refund: true } } }
entities:
  order: { fields: { placed: datetime, day: date, total: integer, paid: { type: currency, min: 0 }, insured: boolean } }
  payout: { fields: { amount: { type: currency, currency: EUR, min: 0 } } }
actions:
  refund:
    input: { order: { type: reference, entity: order }, amount: { type: currency, currency: EUR, min: 0 } }
    let: { grace: "duration('${span}')" }
    checks: { in_time: { assert: "${rule.replace('SPAN', `duration('${span}')`)}" } }
    effects: [{ create: payout, set: { amount: amount } }]
limits: { daily: { sum: [refund.amount], per: actor.user_name, max: ${String(max)}, window: ${window} } }`);

function verdicts(old, next) {
  const { widenings, tightenings } = changesOf(contract(old), contract(next), []);
  return [...new Set([...widenings.map(({ verdict }) => verdict), ...tightenings.map(() => 'tightens')])];
}

test.each([
  'now - order.placed <= SPAN',
  'now < order.placed + SPAN',
  'order.placed >= now - SPAN',
  '!(now - order.placed > SPAN)',
  'order.insured || now - order.placed <= grace',
  'order.insured ? amount > 1 : now - order.placed <= SPAN',
])('in `%s`, a shorter time tightens and a longer one widens', (rule) => {
  expect(verdicts({ rule }, { rule, span: '12h' })).toEqual(['tightens']);
  expect(verdicts({ rule, span: '12h' }, { rule, span: '9999h' })).toEqual(['widens']);
  expect(verdicts({ rule }, { rule })).toEqual([]);
});

test.each([
  ['order.paid * 0.1', '0.05 * order.paid'],
  ['order.paid', 'order.paid * 0.5'],
  ['order.paid / 2', 'order.paid / 4'],
  ['min(order.total, 100)', 'min(order.total, 50)'],
  ['max(order.paid * 0.1, 20)', 'max(order.paid * 0.1, 10)'],
  ['(order.insured ? 400 : 100)', '(order.insured ? 400 : 50)'],
])('a cap of `%s` is looser than one of `%s`', (loose, tight) => {
  const [old, next] = [loose, tight].map((cap) => ({ rule: `amount <= ${cap}` }));
  expect(verdicts(old, next)).toEqual(['tightens']);
  expect(verdicts(next, old)).toEqual(['widens']);
});

test.each([
  ['order.total * 2', 'order.total * 3'],
  ['(order.insured ? 400 : 100)', '(order.insured ? 300 : 200)'],
])('a cap of `%s` and one of `%s` each allow what the other may not', (one, other) => {
  const [old, next] = [one, other].map((cap) => ({ rule: `order.paid <= ${cap}` }));
  expect([...verdicts(old, next), ...verdicts(next, old)]).toEqual(['may_widen', 'may_widen']);
});

test('where a rule makes the agent wait, a shorter time widens', () => {
  const rule = 'now - order.placed >= SPAN';
  expect(changesOf(contract({ rule }), contract({ rule, span: '12h' })).widenings).toEqual([
    {
      subject: 'refund',
      verdict: 'widens',
      message:
        "The check `in_time` is looser: was `now - order.placed >= duration('24h')`, now `now - order.placed >= duration('12h')`.",
    },
  ]);
});

test('a date that moved by part of a day denied everything, so a shorter time does not tighten', () => {
  const rule = 'date(now) <= order.day + grace';
  expect(verdicts({ rule, span: '48h' }, { rule })).toEqual(['tightens']);
  expect(verdicts({ rule, span: '36h' }, { rule })).toEqual(['may_widen']);
});

test.each([
  ['a higher limit', {}, { max: 600 }],
  ['a shorter window', {}, { window: '12h' }],
  ['a wider read', { read: 'record.total <= 5' }, { read: 'record.total <= 6' }],
])('%s widens, and its undoing tightens', (_, narrow, wide) => {
  expect(verdicts(narrow, wide)).toEqual(['widens']);
  expect(verdicts(wide, narrow)).toEqual(['tightens']);
});

test('a change of window shows in the figure for a day', () => {
  const figures = (window) =>
    changesOf(contract({}), contract({ window })).moves.map(({ unit, verdict, was, now }) =>
      [unit, verdict, was.text, now.text].join(' '),
    );
  expect(figures('12h')).toEqual(['EUR widens 500 1000']);
  expect(figures('48h')).toEqual([]);
});
