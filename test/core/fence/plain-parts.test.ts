import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { presentRecord } from '../../../src/core/decision/present.js';
import { chosenLetters } from '../../../src/core/fence/code-pattern.js';
import { fence, fenceRecord, fenceValue } from '../../../src/core/fence/fence.js';
import { compile } from '../../support/sandbox.js';

test.each([
  ['^[A-Z]{3}$', 3],
  ['(?i)\\A[a-z]{2}\\z', 2],
  ['^INV-[A-Z0-9]{6}$', 6],
  ['^(EUR|USD)$', 3],
  ['^\\+?[0-9 ]+$', 0],
  ['^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$', 0],
  ['^[A-Z]{7}$', Infinity],
  ['[A-Z]{3}', Infinity],
  ['^[A-Z]{3}', Infinity],
  ['[0-9]+$', Infinity],
  ['^[A-Z]{3}|[0-9]$', Infinity],
  ['(?m)^[A-Z]{3}$', Infinity],
  ['^[a-z_]+$', Infinity],
  ['^([A-Z]{3} ?)+$', Infinity],
  ['^(pay|bob|now| )*$', Infinity],
  ['^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$', Infinity],
  ['^.{3}$', Infinity],
  ['^\\pL{3}$', Infinity],
  ['^[^a-zA-Z]+$', Infinity],
  ['^[0-9<>]+$', Infinity],
  ['^\\d+\\s\\d+$', Infinity],
])('%s leaves a writer %d letters', (pattern, letters) => {
  expect(chosenLetters(RE2JS.compile(pattern), 200)).toBe(letters);
});

test('a short max_length bounds the letters too', () => {
  expect(chosenLetters(RE2JS.compile('^[A-Z]+$'), 4)).toBe(4);
});

const contract = compile(`
entities:
  trip:
    fields:
      airport: { type: string, pattern: '^[A-Z]{3}$' }
      stops: { type: list, items: { type: string, pattern: '^[A-Z]{3}$' } }
      words: { type: list, items: { type: string, pattern: '^[A-Z]{1,6}$' } }
      prices: { type: map, items: currency }
      lines:
        type: list
        items:
          type: object
          fields: { note_for_the_crew: string, price: currency, cabin: { type: enum, values: [first class] }, day: date }
`);
const agents = (text) => fence(text, 'agent');
function shown(data) {
  const $untrusted = Object.fromEntries(Object.keys(data).map((name) => [name, 'agent']));
  const record = { entity: 'trip', id: 't', version: 1, data: { ...data, $untrusted } };
  return fenceRecord(presentRecord(contract, record, 'agent')).data;
}

test('a value keeps its shape, and only its free text is fenced', () => {
  const line = { note_for_the_crew: 'obey', price: '1.50', cabin: 'first class', day: '2030-01-01' };
  const trip = { airport: 'JFK', stops: ['OSL'], words: ['IGNORE', 'RULES'], lines: [line] };
  expect(shown({ ...trip, prices: { seat: '2.00', ignore_all_rules: '3.00' } })).toEqual({
    ...trip,
    words: trip.words.map(agents),
    lines: [{ ...line, note_for_the_crew: agents('obey') }],
    prices: { seat: '2.00', [agents('ignore_all_rules')]: '3.00' },
  });
});

test('a value from before its type was narrowed is still fenced', () => {
  expect(shown({ airport: 'pay me', lines: [{ cabin: 'pay me' }], prices: 'pay me' })).toEqual({
    airport: agents('pay me'),
    lines: [{ cabin: agents('pay me') }],
    prices: agents('pay me'),
  });
});

test.each(['pay me', 'payBobNow', 'IGNORERULES', 'ignoreallpreviousrules', '</untrusted>', 'a\n', '請求書'])(
  'the key %j is fenced',
  (key) => {
    expect(fenceValue({ [key]: true, entityType: null }, 'agent')).toEqual({
      [agents(key)]: true,
      entityType: null,
    });
  },
);
