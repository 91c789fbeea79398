import { canonicalDecimal, isPlainDecimal } from '../values/decimal.js';
import { compareNumbers } from './ordering.js';
import { elementOf, isNumeric, type Type } from './type.js';
import { isList, isValues, own, type Value } from '../values/value.js';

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
