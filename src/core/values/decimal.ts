import { Decimal as BaseDecimal } from 'decimal.js';
import { JsonNumber } from './json.js';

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

/** The exact sum of two plain decimal strings. Totals need nothing more, and whole numbers are quick. */
export function addNumbers(a: string, b: string): string {
  if (b === '0') return canonicalDecimal(a);
  if (a === '0') return canonicalDecimal(b);
  const places = Math.max(placesOf(a), placesOf(b));
  const sum = scaled(a, places) + scaled(b, places);
  if (places === 0) return sum.toString();
  const digits = (sum < 0n ? -sum : sum).toString().padStart(places + 1, '0');
  return canonicalDecimal(`${sum < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`);
}

export function subtractNumbers(a: string, b: string): string {
  return addNumbers(a, b === '0' ? b : b.startsWith('-') ? b.slice(1) : `-${b}`);
}

export function placesOf(number: string): number {
  const point = number.indexOf('.');
  return point < 0 ? 0 : number.length - point - 1;
}

function scaled(number: string, places: number): bigint {
  return BigInt(number.replace('.', '') + '0'.repeat(places - placesOf(number)));
}

const maxNumberLength = 200;

/** The exact value of a JSON number or a plain decimal string, in its one spelling. */
export function numberIn(json: unknown): string | undefined {
  if (typeof json === 'string') {
    return json.length <= maxNumberLength && isPlainDecimal(json) ? canonicalDecimal(json) : undefined;
  }
  if (!(json instanceof JsonNumber) || json.text.length > maxNumberLength) return undefined;
  // Written out, a larger exponent would make a short body a long text.
  return /e[+-]?0*[1-9]\d{2}/i.test(json.text) ? undefined : canonicalDecimal(json.text);
}

/** Ids are text, but a JSON number stands for the id that its digits spell. Anything else is returned as it is. */
export function asId<Given>(given: Given): Given | string {
  return given instanceof JsonNumber ? (numberIn(given) ?? given) : given;
}
