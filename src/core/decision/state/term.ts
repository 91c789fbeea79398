import type { Entity, Field } from '../../contract/contract.js';
import { referencesIn, type Reference } from '../../contract/references.js';
import { canonicalDecimal } from '../../values/decimal.js';
import { maxIdCharacters } from '../../expression/bounds.js';
import { own, type Value, type Values } from '../../values/value.js';
import type { Column } from '../../contract/read-condition.js';
import { isNumberShape } from '../../contract/sections/shape.js';

const idSizedStart = new RegExp(`^.{0,${maxIdCharacters}}`, 'su');
const recordId = new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${maxIdCharacters}}$`, 'u');

/** Whether this text could name a record. Anything else names none, and never reaches a query. */
export function isRecordId(text: string): boolean {
  return recordId.test(text);
}

/**
 * The index entry for "this field holds this value". Long values are cut to fit an index page, so
 * a match must be confirmed on the record, except for references: an id is never cut.
 */
export function termOf(entity: string, field: Field, value: Value): string {
  const { type } = field.shape;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const isNumber = type === 'integer' || type === 'decimal' || type === 'currency';
  return textTerm(entity, field.name, isNumber ? canonicalDecimal(text) : text);
}

export function textTerm(entity: string, field: string, text: string): string {
  const cut = text.length <= maxIdCharacters ? text : (idSizedStart.exec(text)?.[0] ?? '');
  return `${entity}.${field}=${cut.toWellFormed()}`;
}

/** The index entry for "this field holds this reference", at any depth. */
export function referenceTerm(entity: string, { name, shape }: Field, target: Reference): string {
  return textTerm(entity, shape.type === 'reference' ? name : `${name}>${target.entity}`, target.id);
}

/** What the entries of a sorted field start with. Those of a time are its ordinary ones, which are in order already. */
export function sortedPrefix(entity: string, { field, domain }: Column): string {
  return `${entity}.${field}${domain === 'number' ? '>' : '='}`;
}

/** The index entry of a sorted field's value. As texts, they are in the order of their values. */
export function sortedTerm(entity: string, column: Column, value: string): string {
  return sortedPrefix(entity, column) + (column.domain === 'number' ? sortableNumber(value) : value);
}

/** The sign, how many digits stand before the point, and the digits. All of a negative number is turned round. */
function sortableNumber(value: string): string {
  const number = canonicalDecimal(value);
  const [whole = '', fraction = ''] = number.replace('-', '').split('.');
  const digits = String(whole.length).padStart(4, '0') + whole + fraction;
  return number.startsWith('-')
    ? `n${digits.replace(/\d/g, (digit) => String(9 - Number(digit)))}~`
    : `p${digits}`;
}

export function termsOf(entity: Entity, data: Values): string[] {
  return entity.indexedFields.flatMap((field) => {
    const value = own(data, field.name);
    if (value === undefined) return [];
    if (field.sorted && isNumberShape(field.shape) && typeof value === 'string')
      return [
        termOf(entity.name, field, value),
        sortedTerm(entity.name, { field: field.name, domain: 'number' }, value),
      ];
    if (!('items' in field.shape || 'fields' in field.shape)) return [termOf(entity.name, field, value)];
    return [
      ...new Set(referencesIn(field.shape, value).map((target) => referenceTerm(entity.name, field, target))),
    ];
  });
}
