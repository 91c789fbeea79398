import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../../src/core/values/parse.js';
import { canonicalJson, canonicalValue } from '../../../src/core/values/canonical.js';
import { mask } from '../../../src/core/log/mask.js';

test.each([
  ['attacker@example.com', 'a*******@*******.*om'],
  ['50000', '5****'],
  ['DE89370400440532013000', 'D*****************3000'],
  ['123', '***'],
  ['', ''],
])('%s is masked as %s', (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test('a mask shows at most a quarter, and is short, printable text', () => {
  const unit = fc.oneof(
    fc.constantFrom(...'a1@.- \0\u001b\u202e', '\ud800'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  );
  const property = fc.property(fc.string({ unit, size: 'medium' }), (text) => {
    const masked = mask(text);
    expect([...masked.replace(/[*…]/g, '')].length).toBeLessThanOrEqual([...text].length / 4);
    expect(masked).toMatch(/^\P{C}{0,49}$/u);
    expect(mask(text, true)).toMatch(/^\**…?$/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a value is hashed in one spelling', () => {
  const spellings = ['50000', '"50000.00"', '5e4', '50000.0'].map((text) => canonicalValue(parseJson(text)));
  expect(spellings).toEqual(Array(4).fill('50000'));
  expect(canonicalValue(parseJson('{"b":"true","a":["007"]}'))).toBe('{"a":["007"],"b":"true"}');
  expect(canonicalJson(parseJson('["7.0",7.0]'))).toBe('["7.0",7]');
});
