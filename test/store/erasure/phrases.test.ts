import { expect, test } from 'vitest';
import { isIdentifier, phraseOf, Phrases } from '../../../src/store/erasure/phrases.js';

test.each([
  ['Anna Berg', 'Dear ANNA\n berg,', true],
  ['Anna', 'Johanna and Annabel', false],
  ['+49 30 1234567', 'call 49-30-1234567', true],
  ['Zoë Müller', JSON.stringify('to\nZoë Müller').replace('ü', '\\u00fc'), true],
  ['Zoë Müller', 'Zoë Müller'.normalize('NFD'), true],
  ['王芳', '请联系王芳女士', true],
  ['a@b.example', 'a@b', false],
])('%s in %j: %s', (value, text, isFound) => {
  expect(new Phrases([phraseOf(value)]).areIn(text)).toBe(isFound);
});

test.each(['', 'yes', '100', '1234567.50', '2026-03-01', '2026-03-01T09:30:00.000000000Z', '—'])(
  '%j is not sought',
  (value) => {
    expect(phraseOf(value)).toBeUndefined();
  },
);

test.each([
  ['anna@berg.example', false, true],
  ['991-22-3333', true, true],
  ['DE89 3704 0044 0532 0130 00', false, false],
  ['Anna Berg', false, false],
  ['password', true, false],
  ['May 2024', true, false],
])('%j, sensitive: %s, is an identifier: %s', (text, isSensitive, expected) => {
  expect(isIdentifier(text, isSensitive)).toBe(expected);
});
