import { maxIdCharacters } from './bounds.js';

export type Type =
  | {
      readonly kind: 'string';
      readonly maxLength: number;
      /** Makes it an enum, so that a misspelt literal is a compile error. */
      readonly values?: readonly string[];
      /** Made with `+`, and so unfit to be an id. */
      readonly joined?: true;
    }
  | { readonly kind: 'decimal'; readonly currency?: string }
  /** Money keeps its code when it is rounded to a whole number. */
  | { readonly kind: 'integer'; readonly currency?: string }
  /** `readsFlag` marks a `let` that does. */
  | { readonly kind: 'boolean'; readonly readsFlag?: true }
  | { readonly kind: 'date' | 'datetime' | 'duration' }
  /** `through` marks a list of referrers: it is the field by which each item refers back. */
  | {
      readonly kind: 'list' | 'map';
      readonly element: Type;
      readonly maxLength: number;
      readonly through?: string;
    }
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

export function currencyOf(type: Type): string | undefined {
  return 'currency' in type ? type.currency : undefined;
}

export function numberType(kind: 'integer' | 'decimal', currency: string | undefined): Type {
  return { kind, ...(currency && { currency }) };
}

export function isJoined(type: Type): boolean {
  return 'joined' in type;
}

/** The type of a list's or a map's items. Any other type stands for itself. */
export function elementOf(type: Type): Type {
  return 'element' in type ? type.element : type;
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
      return [currencyOf(type), type.kind].join(' ').trim();
  }
}

const comparedCharactersPerStep = 1000;

/** The steps that it takes to check or compare the largest value of a type. */
export function weightOf(type: Type): number {
  switch (type.kind) {
    case 'string':
      return 1 + type.maxLength / comparedCharactersPerStep;
    case 'list':
    case 'map':
      return 1 + type.maxLength * weightOf(type.element);
    case 'object':
      return [...type.members.values()].reduce((sum, member) => sum + weightOf(member.type), 1);
    default:
      return 1;
  }
}

export function countParts(type: Type): number {
  if ('element' in type) return 1 + countParts(type.element);
  if (type.kind !== 'object') return 1;
  return [...type.members.values()].reduce((sum, member) => sum + countParts(member.type), 1);
}
