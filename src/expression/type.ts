import { maxIdCharacters } from './limits.js';

export type Type =
  /** `values` makes it an enum, so that a misspelt literal is a compile error. */
  | { readonly kind: 'string'; readonly maxLength: number; readonly values?: readonly string[] }
  | { readonly kind: 'decimal'; readonly currency?: string }
  | { readonly kind: 'integer' | 'boolean' | 'date' | 'datetime' | 'duration' }
  | { readonly kind: 'list' | 'map'; readonly element: Type; readonly maxLength: number }
  | { readonly kind: 'object'; readonly members: Members }
  /** Its value is the id. Selecting any member but `id` reads the record. */
  | { readonly kind: 'record'; readonly entity: string };

export interface Member {
  readonly type: Type;
  /** Must be guarded before it is read. */
  readonly optional: boolean;
}

export type Members = ReadonlyMap<string, Member>;

export const booleanType: Type = { kind: 'boolean' };
export const integerType: Type = { kind: 'integer' };
export const decimalType: Type = { kind: 'decimal' };
export const idType: Type = { kind: 'string', maxLength: maxIdCharacters };
export const mapKeyType: Type = { kind: 'string', maxLength: 1024 };

export function isNumeric(type: Type): boolean {
  return type.kind === 'integer' || type.kind === 'decimal';
}

/** The most characters, items or entries that a value can have; 0 for other types. */
export function maxLengthOf(type: Type): number {
  return 'maxLength' in type ? type.maxLength : 0;
}

/** A short name for messages: `decimal`, `list of string`, `quote record`. */
export function describeType(type: Type): string {
  switch (type.kind) {
    case 'string':
      return type.values ? 'enum' : 'string';
    case 'list':
    case 'map':
      return type.maxLength === 0 ? `empty ${type.kind}` : `${type.kind} of ${describeType(type.element)}`;
    case 'object':
      return `object {${[...type.members.keys()].join(', ')}}`;
    case 'record':
      return `${type.entity} record`;
    default:
      return type.kind;
  }
}
