import { expect, test } from 'vitest';
import { withoutSensitiveEchoes } from '../../src/calls/sensitive-echoes.js';
import { JsonNumber } from '../../src/json/json.js';
import { compile } from '../support/sandbox.js';

const operation = compile(`
connectors:
  bank:
    type: mcp
    url: https://bank.example
    operations:
      pay:
        tool: pay
        input: { hidden: string, memo: string }
        output: { text: string, by: { type: map, items: string } }
`).operations.get('bank.pay');

const shown = (hidden, response, memo = 'memo') =>
  withoutSensitiveEchoes(response, { operation, args: { hidden, memo }, sensitive: new Set(['hidden']) });

test.each([
  ['DE89370400440532013000', 'Paid de89370400440532013000.'],
  ['Łucja Żółć', `?name=${encodeURIComponent('Łucja Żółć')}`],
  ['correct horse', btoa('is correct horse')],
  ['0042', 'PIN 0042 is wrong'],
  ['a+b', 'a+b'],
  ['5000.00', new JsonNumber('5000')],
  ['5000', 'Salary: 5000.00'],
])('an echo of %j takes its field with it', (hidden, text) => {
  expect(shown(hidden, { text })).toEqual({ text: '[sensitive]' });
});

test("a map's key can be an echo", () => {
  expect(shown('0042', { text: 'ok', by: { '0042': 'x' } })).toEqual({ text: 'ok', by: '[sensitive]' });
});

test.each([
  ['1', 're_1'],
  ['', 'anything at all'],
  ['.', 'a'],
])('%j is not found in %j', (hidden, text) => {
  expect(shown(hidden, { text })).toEqual({ text });
});

test('a list of guesses that is echoed does not tell whether it holds the value', () => {
  const text = '0041 0042 0043';
  expect(shown('0042', { text }, text)).toEqual({ text });
});
