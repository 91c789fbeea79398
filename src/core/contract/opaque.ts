/**
 * A part of a JSON Schema that no type can express is opaque. It is held as an object whose one member is the
 * value's JSON text. So the analysis takes it for free text, and a rule cannot mistake it for a string or a list.
 */
import { isJsonArray, isJsonObject, type Json } from '../values/json.js';
import { maxStringCharacters } from './bounds.js';
import type { JsonKind, Opaque, Shape } from './shape.js';

export const opaqueMember = '$json';
export const jsonKinds: readonly JsonKind[] = ['object', 'array', 'string', 'number', 'boolean', 'null'];

export function opaqueShape(opaque: Opaque): Shape {
  const shape: Shape = { type: 'string', minLength: 0, maxLength: maxStringCharacters };
  return {
    type: 'object',
    fields: new Map([[opaqueMember, { name: opaqueMember, shape, optional: false }]]),
    opaque,
  };
}

export function opaqueOf(shape: Shape | undefined): Opaque | undefined {
  return shape?.type === 'object' ? shape.opaque : undefined;
}

export function holdsOpaque(shape: Shape): boolean {
  if ('items' in shape) return holdsOpaque(shape.items);
  if (shape.type !== 'object') return false;
  return shape.opaque !== undefined || [...shape.fields.values()].some((part) => holdsOpaque(part.shape));
}

export function kindOf(json: Json): JsonKind {
  if (json === null) return 'null';
  if (typeof json === 'string') return 'string';
  if (typeof json === 'boolean') return 'boolean';
  if (isJsonArray(json)) return 'array';
  return isJsonObject(json) ? 'object' : 'number';
}
