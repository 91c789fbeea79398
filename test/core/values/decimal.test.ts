import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Decimal, addNumbers, canonicalDecimal, subtractNumbers } from '../../../src/core/values/decimal.js';

const number = fc.stringMatching(/^-?(0|[1-9][019]{0,30})(\.[0019]{1,18})?$/);

test('sums, differences and spellings of plain numbers are those of decimal.js', () => {
  const property = fc.property(number, number, (a, b) => {
    expect(canonicalDecimal(a)).toBe(new Decimal(a).toFixed());
    expect(addNumbers(a, b)).toBe(new Decimal(a).plus(b).toFixed());
    expect(subtractNumbers(a, b)).toBe(new Decimal(a).minus(b).toFixed());
    expect(subtractNumbers(a, a)).toBe('0');
  });
  fc.assert(property, {
    seed: 7,
    numRuns: 2000,
    examples: [
      ['-0.00', '0'],
      ['0', '-0'],
      ['100', '0.10'],
    ],
  });
});
