import { expect, test } from 'vitest';
import { canonicalJson, canonicalValue, searchedTexts } from '../../../src/core/values/canonical.js';
import { JsonNumber } from '../../../src/core/values/json.js';

test.each([
  [
    [
      '2031-02-03T10:00:00+01:00',
      '2031-02-03T09:00:00.000Z',
      '2031-02-03 09:00:00z',
      '2031-02-03T09:00:00.000000000Z',
    ],
  ],
  [[new JsonNumber('5e1'), '50.00', '50']],
  [[{ at: ['2031-02-03T10:00:00+01:00'] }, { at: ['2031-02-03T09:00:00Z'] }]],
])('a value is found under any of its spellings: %j', (spellings) => {
  for (const logged of spellings)
    for (const sought of spellings) expect(searchedTexts(sought)).toContain(canonicalValue(logged));
});

test('a search also finds a time as 0.1.0 hashed it, and a boolean that was typed as text', () => {
  expect(searchedTexts('2031-02-03T10:00:00+01:00')).toEqual([
    '"2031-02-03T09:00:00.000Z"',
    '"2031-02-03T10:00:00+01:00"',
  ]);
  expect(searchedTexts('true')).toContain(canonicalValue(true));
});

test('other times stay apart, and so do spellings where a string must stay a string', () => {
  expect(searchedTexts('2031-02-03T09:00:00.000000001Z')).not.toContain(
    canonicalValue('2031-02-03T09:00:00Z'),
  );
  expect(canonicalJson('2031-02-03T10:00:00+01:00')).toBe('"2031-02-03T10:00:00+01:00"');
});
