import { maxComputedDigits } from './bounds.js';
import type { Type } from './type.js';
import { isList, isValues, own, type Value } from '../values/value.js';

export type Test = (value: Value | undefined) => boolean;

const digits = `-?(?:0|[1-9]\\d{0,${String(maxComputedDigits - 1)}})`;
const fractionLength = `{1,${String(maxComputedDigits)}}`;
const day = String.raw`\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;

export const forms = {
  integer: new RegExp(`^${digits}(?:\\.0${fractionLength})?$`),
  decimal: new RegExp(`^${digits}(?:\\.\\d${fractionLength})?$`),
  duration: new RegExp(`^${digits}$`),
  date: new RegExp(`^${day}$`),
  datetime: new RegExp(String.raw`^${day}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{9}Z$`),
};

export function countCodePoints(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; count++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return count;
}

/**
 * Tests that a value is present and of this type, at every depth. A record may have been stored
 * under another contract, and the cost bound holds only for values within their declared lengths.
 */
export function conformsTo(type: Type): Test {
  switch (type.kind) {
    case 'boolean':
      return (value) => typeof value === 'boolean';
    case 'record':
      return (value) => typeof value === 'string';
    case 'string': {
      const { maxLength } = type;
      const members = type.values && new Set(type.values);
      if (members) return (value) => typeof value === 'string' && members.has(value);
      return (value) =>
        typeof value === 'string' && (value.length <= maxLength || countCodePoints(value) <= maxLength);
    }
    case 'list': {
      const isElement = conformsTo(type.element);
      return (value) => isList(value) && value.length <= type.maxLength && value.every(isElement);
    }
    case 'map': {
      const areElements = conformsTo({ ...type, kind: 'list' });
      return (value) => isValues(value) && areElements(Object.values(value));
    }
    case 'object': {
      const members = [...type.members].map(([name, { type, optional }]) => ({
        name,
        optional,
        fits: conformsTo(type),
      }));
      return (value) =>
        isValues(value) &&
        members.every(({ name, optional, fits }) => {
          const member = own(value, name);
          return member === undefined ? optional : fits(member);
        });
    }
    default: {
      const form = forms[type.kind];
      return (value) => typeof value === 'string' && form.test(value);
    }
  }
}
