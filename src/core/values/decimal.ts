import { Decimal as BaseDecimal } from 'decimal.js';

/** The most digits that a number may have before its point, and after it. */
export const maxIntegerDigits = 38;
export const maxFractionDigits = 18;

/** Its precision is far above any sum or product of two accepted numbers, so those are exact. */
export const Decimal = BaseDecimal.clone({ precision: 1000, rounding: BaseDecimal.ROUND_HALF_EVEN });
export type Decimal = BaseDecimal;

const plainDecimal = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/** True for `7`, `-7.50` and `0.5`; false for `1e3`, `+7`, `007`, `.5` and `1,000`. */
export function isPlainDecimal(text: string): boolean {
  return plainDecimal.test(text);
}

/** One spelling for each number: no exponent, no trailing zeros, no negative zero. */
export function canonicalDecimal(number: Decimal | string): string {
  if (typeof number !== 'string' || !isPlainDecimal(number)) return new Decimal(number).toFixed();
  if (!number.endsWith('0')) return number;
  let end = number.length;
  if (number.includes('.')) {
    while (number[end - 1] === '0') end--;
    if (number[end - 1] === '.') end--;
  }
  const trimmed = number.slice(0, end);
  return trimmed === '-0' ? '0' : trimmed;
}
