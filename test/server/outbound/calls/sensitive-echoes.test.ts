import { expect, test } from 'vitest';
import { shownStatus, storedResponse } from '../../../../src/server/outbound/calls/sensitive-echoes.js';
import { JsonNumber } from '../../../../src/core/values/json.js';
import { compile } from '../../../support/sandbox.js';

const contractWith = (output, secret = 'string') =>
  compile(`
connectors:
  bank:
    type: mcp
    url: https://bank.example
    operations:
      pay: { tool: pay, input: { hidden: { type: secret, optional: true } }, output: { out: ${output} } }
types: { secret: ${secret} }
roles:
  agent: { kind: agent, grants: { pay: true } }
actions:
  pay:
    input: { hidden: { type: secret, optional: true, sensitive: true } }
    effects: [{ call: bank.pay, with: { hidden: hidden } }]
`);

function stored(output, out, args = { hidden: '4111111111111111' }, secret?) {
  const contract = contractWith(output, secret);
  return storedResponse(contract, contract.operations.get('bank.pay'), args, { out });
}

const status = '{ type: enum, values: [sent, failed] }';

test.each([
  ['string', 'Paid 4111 1111 1111 1111'],
  ['string', 'nothing like it'],
  ["{ type: string, pattern: '^[0-9]{4}$' }", '1111'],
  ['integer', new JsonNumber('4111111111111111')],
  ['decimal', '41111111.11111111'],
  ['date', '4111-11-11'],
  ['{ type: list, items: boolean }', [true, false]],
  ['{ type: map, items: boolean }', { 4111: true }],
  ['{ type: object, fields: { ok: boolean, last4: string } }', { ok: true, last4: '1111' }],
])('after a sensitive argument, nothing is kept of an output of %s', (output, out) => {
  expect(stored(output, out)).toEqual({ response: { out: '[sensitive]' } });
});

test.each([
  ['boolean', true],
  [status, 'sent'],
  [`{ type: object, fields: { ok: boolean, state: ${status} } }`, { ok: true, state: 'sent' }],
  ['{ type: string, agent_readable: The bank makes it at random }', 'tx_1'],
])('an output of %s is kept', (output, out) => {
  expect(stored(output, out)).toEqual({ response: { out } });
});

test.each([
  ['boolean', true, 'boolean', true],
  [status, 'sent', 'boolean', true],
  ['boolean', true, '{ type: enum, values: [ill, well] }', 'ill'],
  [status, 'failed', 'string', 'FAILED'],
  ['boolean', false, 'integer', '0'],
])('%s has room for a small value, %#', (output, out, secret, hidden) => {
  expect(stored(output, out, { hidden }, secret).response).toEqual({ out: '[sensitive]' });
});

const objectOf = (count, type, value) => {
  const names = Array.from({ length: count }, (_, n) => `f${n}`);
  const fields = names.map((name) => `${name}: ${type}`).join(', ');
  return [`{ type: object, fields: { ${fields} } }`, Object.fromEntries(names.map((name) => [name, value]))];
};
const spelt = '{ type: enum, values: [zero, one, two, three, four, five, six, seven, eight, nine] }';

test.each([
  ["{ type: enum, values: ['6', '7'] }", '7'],
  ["{ type: enum, values: ['73', '74'] }", '73'],
  ['{ type: enum, values: [a, b] }', 'a'],
  objectOf(3, spelt, 'seven'),
  objectOf(10, 'boolean', true),
])('choices that can spell out a piece of a value are withheld, %#', (output, out) => {
  for (const hidden of ['739', '4111111111111111'])
    expect(stored(output, out, { hidden }).response).toEqual({ out: '[sensitive]' });
});

test('separate outputs count together', () => {
  const contract = contractWith(`${spelt}, second: ${spelt}`);
  const answer = { out: 'seven', second: 'three' };
  const shown = (hidden) =>
    storedResponse(contract, contract.operations.get('bank.pay'), { hidden }, answer).response;
  expect(shown('73')).toEqual({ out: '[sensitive]', second: '[sensitive]' });
  expect(shown('4111111111111111')).toEqual(answer);
});

test('a call that was not sent its optional sensitive argument keeps its text', () => {
  expect(stored('string', 'ok', {}).response).toEqual({ out: 'ok' });
});

test('a sensitive output is withheld, also if it became sensitive later', () => {
  const output = '{ type: string, sensitive: true }';
  for (const answer of [stored(output, 'DE89', {}), stored('string', 'DE89', {})]) {
    const call = { id: '1', operation: 'bank.pay', state: 'succeeded', ...answer };
    expect(JSON.stringify(shownStatus(contractWith(output), call, { seesSensitive: false }))).not.toContain(
      'DE89',
    );
    expect(shownStatus(contractWith(output), call, { seesSensitive: true }).response).toEqual({
      out: 'DE89',
    });
  }
});

test('an output that was sensitive when it came stays so', () => {
  const call = { operation: 'bank.pay', ...stored('{ type: string, sensitive: true }', 'DE89') };
  expect(JSON.stringify(shownStatus(contractWith('string'), call, { seesSensitive: false }))).not.toContain(
    'DE89',
  );
});

test.each([
  '{ type: string, agent_readable: true }',
  '{ type: string, sensitive: true, agent_readable: Why }',
])('the compiler refuses %s', (output) => {
  expect(() => contractWith(output)).toThrow(/agent_readable/);
});
