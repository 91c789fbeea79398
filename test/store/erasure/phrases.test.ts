import { expect, test } from 'vitest';
import { phraseOf, Phrases } from '../../../src/store/erasure/phrases.js';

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
