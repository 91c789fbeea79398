import { isNumeric, type Type } from './type.js';

/** Negative, zero or positive, as `a` comes before, with or after `b`. */
export type Comparator = (a: string, b: string) => number;

const zeroCode = 48;
const nonZeroDigit = /[1-9]/;

/** Compares plain decimal strings by value, digit by digit, without parsing them. */
export function compareNumbers(a: string, b: string): number {
  const negative = a.startsWith('-');
  if (negative === b.startsWith('-')) return negative ? compareMagnitudes(b, a) : compareMagnitudes(a, b);
  if (!nonZeroDigit.test(a) && !nonZeroDigit.test(b)) return 0;
  return negative ? -1 : 1;
}

function compareMagnitudes(a: string, b: string): number {
  const point = pointOf(a);
  let order = point - pointOf(b);
  for (let at = 0; order === 0 && (at < a.length || at < b.length); at++) {
    if (at !== point) order = digitAt(a, at) - digitAt(b, at);
  }
  return order;
}

function pointOf(number: string): number {
  const point = number.indexOf('.');
  return point < 0 ? number.length : point;
}

function digitAt(number: string, at: number): number {
  return at < number.length ? number.charCodeAt(at) : zeroCode;
}

/** By code point, as CEL and PostgreSQL's C collation do; JavaScript's `<` goes by UTF-16 unit. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function comparatorOf(type: Type): Comparator {
  return isNumeric(type) || type.kind === 'duration' ? compareNumbers : compareText;
}
