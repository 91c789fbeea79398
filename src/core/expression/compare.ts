import { elementOf, isNumeric, type Type } from './type.js';
import { canonicalDecimal, isPlainDecimal } from '../values/decimal.js';
import { isList, isValues, own, type Value } from '../values/value.js';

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

/** Deep equality, with numbers by value. Absent equals only absent. It never throws. */
export function sameValue(type: Type, a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true;
  switch (type.kind) {
    case 'integer':
    case 'decimal':
      if (typeof a !== 'string' || typeof b !== 'string') return false;
      return compareNumbers(a, b) === 0 && isPlainDecimal(a) && isPlainDecimal(b);
    case 'list':
      if (!isList(a) || !isList(b) || a.length !== b.length) return false;
      return a.every((item, at) => sameValue(type.element, item, b[at]));
    case 'map':
      if (!isValues(a) || !isValues(b) || Object.keys(a).length !== Object.keys(b).length) return false;
      return Object.entries(a).every(([key, item]) => sameValue(type.element, item, own(b, key)));
    case 'object':
      if (!isValues(a) || !isValues(b)) return false;
      return [...type.members].every(([name, member]) => sameValue(member.type, own(a, name), own(b, name)));
    default:
      return false;
  }
}

/** Text that two values of a type share exactly when they are the same value. They must fit the type. */
export function fingerprint(type: Type, value: Value | undefined): string {
  if (typeof value === 'string') return isNumeric(type) ? canonicalDecimal(value) : JSON.stringify(value);
  if (isList(value)) return `[${value.map((item) => fingerprint(elementOf(type), item)).join()}]`;
  if (!isValues(value)) return String(value);
  const parts =
    type.kind === 'object'
      ? [...type.members].map(([name, member]) => fingerprint(member.type, own(value, name)))
      : Object.keys(value)
          .sort()
          .map((key) => `${JSON.stringify(key)}:${fingerprint(elementOf(type), value[key])}`);
  return `{${parts.join()}}`;
}
