import { describe, expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compile } from '../../../support/sandbox.js';

function contract({
  amount = 'min: 0',
  fields = '',
  grants = '',
  roles = '',
  check = '',
  limits = '',
  cap = '',
  read = 'record.customer == actor.user_name',
} = {}) {
  return compile(`
roles:
  agent:
    kind: agent
    grants: { quote.read: ${read}, payment.create: true, ${grants} }
  ${roles}
entities:
  quote:
    fields: { customer: { type: string }, cap: { type: decimal, min: 0, ${cap} } }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      memo: { type: string }
      amount: { type: decimal, ${amount} }
      ${fields}
    ${check && `checks: { rule: { message: No., ${check} } }`}
${limits && `limits: { ${limits} }`}`);
}

const actionOf = (parts, name = 'payment.create') =>
  exposureOf(contract(parts)).actions.find(({ action }) => action === name);
const asserting = (text) => ({ amount: `min: 0, param_binding: { assert: "${text}" }` });
const drawn = { amount: 'min: 0, param_binding: { draws_down: quote.cap }' };
const daily = (rest = '', terms = 'max: 500, window: 24h') =>
  `daily: { sum: [payment.amount], per: actor.user_name, ${terms}, ${rest} }`;
const updating = 'payment.update: { fields: [amount] }';
const confirm = 'effect: confirm, approvers: [user], expires: 1h';
const writable = { cap: 'agent_writable: Own budget', grants: 'quote.update: { fields: [cap] }' };

describe('figures', () => {
  test.each([
    [{}, 'unbounded'],
    [asserting('value <= quote.cap'), "the greatest `cap` of the user's quotes"],
    [asserting('100 > value || value == 250'), '250'],
    [asserting("value <= 100 || memo == 'x'"), 'unbounded'],
    [asserting("actor.kind != 'agent' || value <= 5"), '5'],
    [asserting('!has(old) || value <= 5'), 'unbounded'],
    [asserting('value <= 2 * quote.cap'), "2 × the greatest `cap` of the user's quotes"],
    [{ check: `assert: amount <= 70, ${confirm}` }, '70'],
    [{ check: 'assert: amount <= 70, effect: observe' }, 'unbounded'],
    [{ ...asserting('value <= quote.cap'), ...writable }, 'unbounded'],
  ])('per call under %j: %s', (parts, text) => {
    expect(actionOf(parts).amounts[0].per_call.text).toBe(text);
  });

  test('a total and a limit bound the anchor, the window and the whole', () => {
    expect(actionOf({ ...drawn, limits: daily() }).amounts[0]).toMatchObject({
      per_anchor: [{ anchor: 'quote', text: '`quote.cap`' }],
      per_window: [{ window: '24h', text: '500' }],
      in_total: { text: "the sum of `cap` over the user's quotes" },
    });
  });

  test('an update can raise an amount from below zero', () => {
    const rise = (amount) =>
      actionOf({ amount, grants: updating }, 'payment.update').amounts[0].per_call.text;
    expect([rise('min: -30, max: 100'), rise('max: 100')]).toEqual(['130', 'unbounded']);
  });

  test('an action that is always held moves nothing', () => {
    const action = actionOf({ check: `assert: "actor.kind != 'agent'", ${confirm}` });
    expect(action).toMatchObject({ needs_person: true, amounts: [], writes: { in_total: { text: '0' } } });
  });
});

test.each([
  ['type: string, param_binding: { bind: actor.user_name }', 'bound'],
  ['type: decimal, param_binding: { bind: quote.cap }', 'bound'],
  ['type: string, param_binding: { bind: memo }', 'free'],
  ['type: decimal, param_binding: { bind: amount * 2 }', 'free'],
  ['type: reference, entity: quote', 'anchored'],
  ['type: boolean', 'bounded'],
  ['type: integer, max: 3', 'bounded'],
  ['type: string, param_binding: { assert: value == quote.customer }', 'bounded'],
  ['type: string, param_binding: { assert: value == memo }', 'free'],
])('an input with %s is %s', (field, control) => {
  expect(actionOf({ fields: `x: { ${field} }` }).inputs).toContainEqual({ name: 'x', control });
});

const counting = (per) => `few: { count: [payment.create], per: ${per}, max: 3, window: 1h }`;
test.each([
  ['repeatable', asserting('value <= quote.cap')],
  ['negative_amount', { amount: 'max: 5' }],
  ['raised_again', { grants: updating }, 'payment.update'],
  ['chosen_key', { limits: `${daily()}, each: { sum: [payment.amount], per: memo, max: 5, window: 1h }` }],
  ['per_agent', { limits: counting(`"has(actor.agent) ? actor.agent : ''"`) }],
  ['uncovered_action', { grants: updating, limits: counting('actor.id') }],
  [
    'uncovered_role',
    { roles: 'other: { kind: agent, grants: { payment.create: true } }', limits: daily('roles: [agent]') },
  ],
  ['confirm_limit', { limits: daily(confirm) }],
  ['observed_limit', { limits: daily('effect: observe') }],
  ['writable_anchor', { ...drawn, ...writable }],
])('warns of %s', (code, parts, name = 'payment.create') => {
  expect(actionOf(parts, name).warnings.map((warning) => warning.code)).toContain(code);
  expect(actionOf({ ...drawn, limits: daily() }).warnings).toEqual([]);
});

test.each([
  ['a new action', {}, { grants: updating }],
  ['a new input', {}, { fields: 'x: { type: string, optional: true }' }],
  ['a higher bound', asserting('value <= 5'), asserting('value <= 6')],
  ['a lost conjunct', asserting("value <= 5 && memo != 'x'"), asserting('value <= 5')],
  ['a lost total', drawn, {}],
  ['a lost minimum', {}, { amount: '' }],
  ['a lost check', { check: `assert: "memo != 'x'"` }, {}],
  ['an observed check', { check: 'assert: amount > 1' }, { check: 'assert: amount > 1, effect: observe' }],
  ['a higher limit', { limits: daily() }, { limits: daily('', 'max: 501, window: 24h') }],
  ['a shorter window', { limits: daily() }, { limits: daily('', 'max: 500, window: 1h') }],
  ['a wider read', drawn, { ...drawn, read: 'true' }],
  ['a writable anchor', drawn, { ...drawn, ...writable }],
])('%s widens, and its undoing does not', (_, narrow, wide) => {
  expect(wideningsOf(contract(narrow), contract(wide))).not.toEqual([]);
  expect(wideningsOf(contract(wide), contract(narrow))).toEqual([]);
  expect(wideningsOf(contract(wide), contract(wide))).toEqual([]);
});

test('an agent role that becomes a service role may widen', () => {
  const [old, next] = ['agent', 'service'].map((kind) =>
    contract({ roles: `other: { kind: ${kind}, grants: { payment.create: true } }`, limits: daily() }),
  );
  expect(wideningsOf(old, next)).toMatchObject([{ subject: 'other', verdict: 'may_widen' }]);
});

test('a change that cannot be compared may widen, either way', () => {
  const [a, b] = ["memo.startsWith('a')", "memo.endsWith('a')"].map((text) => contract(asserting(text)));
  expect([...wideningsOf(a, b), ...wideningsOf(b, a)].map(({ verdict }) => verdict)).toEqual([
    'may_widen',
    'may_widen',
  ]);
});
