import type { Entity, Field } from '../../contract/contract.js';
import { referencesIn, type Reference } from '../../contract/references.js';
import { canonicalDecimal } from '../../values/decimal.js';
import { maxIdCharacters } from '../../expression/bounds.js';
import { own, type Value, type Values } from '../../values/value.js';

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

export function termsOf(entity: Entity, data: Values): string[] {
  return entity.indexedFields.flatMap((field) => {
    const value = own(data, field.name);
    if (value === undefined) return [];
    if (!('items' in field.shape || 'fields' in field.shape)) return [termOf(entity.name, field, value)];
    return [
      ...new Set(referencesIn(field.shape, value).map((target) => referenceTerm(entity.name, field, target))),
    ];
  });
}
