import { expect, test } from 'vitest';
import { compileContract, compileStoredContract } from '../../../src/core/compile.js';

const numbers = 'lines: { type: list, items: decimal }';
const priced = (price) =>
  `lines: { type: list, items: { type: object, fields: { price: ${price}, qty: { type: integer, min: 1 } } } }`;
const check = (assert, more = '') => `checks: { cap: { assert: '${assert}', ${more} } }`;
const total = (options, binding = '') =>
  `total: { type: decimal, ${options} param_binding: { bind: sum(lines), ${binding} } }`;

const filesOf = (text) => [{ path: 'a.yaml', text }];
const codes = (text) => (compileContract(filesOf(text)).diagnostics ?? []).map(({ code }) => code);
const ofEntity = (fields, rules = '', { kind = 'agent', grant = 'true', rest = '' } = {}) => `
roles: { bot: { kind: ${kind}, grants: { bill.create: ${grant}, pot.read: true } } }
entities:
  pot: { fields: { cap: decimal } }
  bill: { fields: { ${fields} }, ${rules} }
${rest}`;
const ofAction = (input, body, bill = 'fields: {}') =>
  `
roles: { bot: { kind: agent, grants: { pay: true, other: true } } }
entities: { bill: { ${bill} } }
actions:
  other: { input: {}, effects: [{ create: note }] }
  pay: { input: { ${input} }, ${body.includes('effects') ? body : `${body}, effects: [{ create: bill }]`} }
`.replace('entities: {', 'entities: { note: { fields: {} },');

test.each([
  ofEntity(numbers, check('sum(lines) <= 100')),
  ofEntity(numbers, check('100 > lines.sum()', 'effect: confirm')),
  ofEntity(numbers, check('!(sum(lines) > 100)')),
  ofEntity(numbers, check('100 - sum(lines) >= 0')),
  ofEntity(numbers, check('sum(lines) == 100')),
  ofEntity(numbers, check('lines[0] >= 0 && sum(lines) <= 100')),
  ofEntity('lines: { type: list, items: { type: decimal, min: -5 } }', check('sum(lines) <= 100')),
  ofEntity('lines: { type: map, items: decimal }', check('sum(lines.map(k, lines[k])) <= 100')),
  ofEntity(priced('decimal'), check('round(sum(lines.map(l, l.price * l.qty))) <= 100')),
  ofEntity('a: decimal, tip: decimal', check('a + tip <= 100')),
  ofEntity('a: decimal, tip: decimal', check('100 - a - tip >= 0')),
  ofEntity('a: decimal, tip: decimal', check('a <= 100 - tip')),
  ofEntity('a: decimal, tip: decimal', check('!(100 - tip * 2 < a)')),
  ofEntity(
    'a: decimal, tip: decimal, left: { type: decimal, min: 0, param_binding: { bind: 100 - a - tip } }',
  ),
  ofAction('a: decimal, tip: decimal', `let: { left: 100 - tip }, ${check('a <= left')}`),
  ofEntity('lines: { type: list, items: decimal, param_binding: { assert: sum(value) <= 100 } }'),
  ofEntity(numbers, '', { grant: 'sum(record.lines) <= 100' }),
  ofEntity(`${numbers}, ${total('min: 0,')}`, check('total <= 100')),
  ofEntity(`${numbers}, ${total('max: 100,')}`),
  ofEntity(`${numbers}, pot: { type: reference, entity: pot }, ${total('', 'draws_down: pot.cap')}`),
  ofEntity(`${numbers}, ${total('')}`, '', {
    rest: 'limits: { daily: { sum: bill.total, max: 100, window: 1d } }',
  }),
  ofAction(numbers, `let: { whole: sum(lines), small: whole <= 100 }, ${check('small')}`),
  ofAction(numbers, `effects: [{ create: bill, when: sum(lines) <= 100 }]`),
  ofAction(
    numbers,
    `effects: [{ create: bill, set: { lines: lines } }]`,
    `fields: { ${numbers} }, ${check('sum(lines) <= 100')}`,
  ),
  ofAction(
    numbers,
    `effects: [{ create: bill, set: { total: sum(lines) } }]`,
    `fields: { total: decimal }, ${check('total <= 100')}`,
  ),
])('a cap that negative numbers defeat is refused: %s', (text) => {
  expect(codes(text)).toEqual(['negative_in_sum']);
});

test.each([
  ofEntity('lines: { type: list, items: { type: decimal, min: 0 } }', check('sum(lines) <= 100')),
  ofEntity(priced('{ type: decimal, min: 0 }'), check('sum(lines.map(l, l.price * l.qty)) <= 100')),
  ofEntity(priced('decimal'), check('lines.all(l, l.price > 0) && sum(lines.map(l, l.price)) <= 100')),
  ofEntity(numbers, check('sum(lines.map(l, max(l, 0))) <= 100')),
  ofEntity(numbers, check('sum(lines.map(l, abs(l))) <= 100')),
  ofEntity(numbers, check('sum(lines.filter(l, l > 0)) <= 100')),
  ofEntity(numbers, check('sum(lines) >= 10')),
  ofEntity(numbers, check('sum(lines) == 0')),
  ofEntity(numbers, check('sum(lines) <= 100', 'effect: observe')),
  ofEntity(numbers, check('sum(lines) <= 100'), { kind: 'service' }),
  ofEntity(`${numbers}, ${total('')}`),
  ofAction(
    'bill: { type: reference, entity: bill }, change: decimal',
    'effects: [{ update: bill, set: { total: bill.total + change } }]',
    'fields: { total: { type: decimal, max: 100, agent_writable: It is a running total. } }',
  ),
  ofEntity('a: decimal', check('a + 5 <= 100')),
  ofEntity('a: decimal, b: decimal', check('a - b <= 100')),
  ofEntity('a: { type: decimal, min: 0 }, tip: { type: decimal, min: 0 }', check('a <= 100 - tip')),
])('a sum that is safe, or that nothing caps, compiles: %s', (text) => {
  expect(codes(text)).toEqual([]);
});

test('a stored contract with such a cap loads, without the action that it was to bound', () => {
  const { contract } = compileStoredContract(filesOf(ofAction(numbers, check('sum(lines) <= 100'))));
  expect(JSON.stringify([...contract.suspensions])).toMatch(/"pay"/);
  expect(JSON.stringify([...contract.suspensions])).not.toMatch(/"other"/);
});
