import { expect, test } from 'vitest';
import { maxRefusedValues, refusedValuesOf } from '../../../src/core/log/refused-values.js';
import { compile } from '../../support/sandbox.js';

const contract = compile(`
roles: { bot: { kind: agent, grants: { order.create: true, card.create: true } } }
entities:
  order:
    fields:
      tags: { type: list, items: string }
      lines: { type: list, items: { type: object, fields: { iban: string, note: string } } }
      extras: { type: map, items: string }
  card: { fields: { holder: string, pin: { type: string, sensitive: true } } }
`);
const valuesOf = (action, input, id?, wasSecret?) =>
  refusedValuesOf(contract, { action, id, input, unset: [], dryRun: false }, wasSecret);
const textsOf = (...args: Parameters<typeof valuesOf>) => [...valuesOf(...args).kept.keys()].sort().join();

test('it takes the id, nested values, the keys of maps and values of the wrong shape', () => {
  const input = { lines: [{ iban: 'a' }], extras: { b: 'c' }, tags: { x: ['d'] }, unknown: '5.0' };
  expect(textsOf('order.update', input, 'e')).toBe('"a","b","c","d","e",5');
});

test.each([
  ['card.create', { holder: 'ann', pin: 'secret' }],
  ['card.create', { holder: 'ann', pni: 'secret' }],
  ['card.create', { holder: ['ann', 'secret'], pin: 'secret' }],
  ['crad.create', { holder: 'ann', pin: 'secret', pni: 'another' }],
  ['order.create', { tags: ['ann'], pin: 'secret' }],
])('it leaves out what may be a secret in %s %j', (action, input) => {
  expect(textsOf(action, input)).toBe('"ann"');
});

test('a field that was sensitive when it was held stays so', () => {
  expect(textsOf('order.create', { tags: ['secret'] }, undefined, ['tags'])).toBe('');
});

test('padding does not push out the values of other places, and the cut is counted', () => {
  const padding = Array.from({ length: 2000 }, (_, n) => `pad ${n}`);
  const { kept, omitted } = valuesOf('order.create', {
    ...Object.fromEntries(padding.map((text) => [text, text])),
    tags: [...padding, 'last'],
    lines: padding.map((note, n) => ({ note, iban: n === 1000 ? 'telling' : 'usual' })),
  });
  expect([kept.get('"telling"'), kept.get('"last"')]).toEqual(['lines', 'tags']);
  expect([kept.size, omitted]).toEqual([maxRefusedValues, 2003 - maxRefusedValues]);
});
