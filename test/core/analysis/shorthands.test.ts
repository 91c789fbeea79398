import { expect, test } from 'vitest';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { compileContract } from '../../../src/core/compile.js';
import { compile, sandbox } from '../../support/sandbox.js';

/** Ways to come to the number `X` again. No analysis may lose it in any of them. */
const disguises = [
  'same(X)',
  'cel.bind(n, X, n)',
  'optional.of(X).orValue(0)',
  'optional.ofNonZeroValue(X).or(optional.none()).value()',
  'optional.of(1).optMap(n, X).orValue(0)',
  '[X].first().orValue(0)',
  "{'a': X}[?tier].orValue(0)",
  "{'a': {'n': X}}[tier].n",
  "{'a': {'a': X}}[tier][tier]",
  "{'a': {'a': {'n': X}}, 'b': {'b': {'n': 0}}}[tier][tier].n",
  '[X].transformList(i, n, n * (i + 1))[0]',
  "{'a': {'n': X}}.transformList(k, row, row.n)[0]",
  "{'a': 1}.transformMap(k, n, X).a",
  "[{'n': X}].sortBy(row, 1)[0].n",
  '[[X]].flatten().reverse().slice(0, 1)[0]',
  'math.greatest([X])',
  'math.trunc(X)',
  "int('%d'.format([X]).split(',').join().replace(' ', '').substring(0))",
  'int(timestamp(X))',
  "duration(string(X) + 'h').getHours()",
];

const contractOf = (rule, { grants = '', cap = '', set = '0' } = {}) => `
functions: { same: { params: [x], value: x } }
roles: { agent: { kind: agent, grants: { pay: true, card.read: true, ${grants} } } }
entities:
  card: { fields: { cap: { type: integer, ${cap} } } }
  payment: { fields: { amount: integer } }
actions:
  pay:
    input: { from: { type: reference, entity: card }, tier: string, amount: { type: integer, min: 0 }, tip: integer }
    checks: { rule: { assert: "${rule}", message: No. } }
    effects: [{ create: payment, set: { amount: "${set}" } }]`;

const codes = (text) =>
  (compileContract([{ path: 'a.yaml', text }]).diagnostics ?? []).map(({ code }) => code);

test.each(disguises)('the analyses see through %s', (disguise) => {
  const [cap, tip] = ['from.cap', 'tip'].map((value) => disguise.replace('X', value));
  expect(codes(contractOf(`amount <= ${cap}`, { set: cap }))).toEqual([]);
  expect(codes(contractOf(`amount <= ${cap}`, { grants: 'card.update: { fields: [cap] }' }))).toEqual([
    'writable_anchor',
  ]);
  expect(codes(contractOf('true', { cap: 'sensitive: true', set: cap }))).toEqual(['sensitive_use']);
  expect(codes(contractOf(`amount + ${tip} <= 100`))).toEqual(['negative_in_sum']);
});

test.each([
  '!records.card[?tier].hasValue()',
  'records.card[?tier].cap.orValue(0) == 0',
  'same(!(tier in records.card))',
  '[tier].all(i, id, i > 0 || !(id in records.card))',
])('a record that the agent may not read does not pass for a missing one: %s', (rule) => {
  const world = sandbox(contractOf(rule).replace('card.read: true', 'card.read: record.cap < 5'));
  world.store.seed(['1', '9'].map((cap) => ({ entity: 'card', id: cap, version: 1, data: { cap } })));
  const pay = (tier) => world.as('ann', 'agent')('pay', { from: '1', tier, amount: 1, tip: 0 }).outcome;
  expect(['1', '9', 'missing'].map(pay)).toEqual(['denied', 'denied', 'allowed']);
});

test.each([
  ['same(70)', '70'],
  ['math.least(70, tip)', '70'],
  ["{'a': {'a': 20, 'b': 70}, 'b': {'a': 30}}[tier][tier]", '70'],
  ["{'a': {'n': 20, 'other': 99}, 'b': {'n': 70, 'other': 99}}[tier].n", '70'],
  ["{'a': 20}[?tier].orValue(70)", '70'],
  ["{'a': 20, 'b': tip}[tier]", 'unbounded'],
])('exposure bounds amount <= %s', (cap, most) => {
  const [action] = exposureOf(compile(contractOf(`amount <= ${cap}`, { set: 'amount' }))).actions;
  expect(action.amounts[0].per_call.text).toBe(most);
});
