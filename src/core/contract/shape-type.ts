import type { Members, Type } from '../expression/type.js';
import type { Part, Shape } from './contract.js';
import { maxStringCharacters } from './bounds.js';

/** How expressions see a value of this shape. */
export function typeOfShape(shape: Shape): Type {
  switch (shape.type) {
    case 'string':
      return { kind: 'string', maxLength: shape.maxLength };
    case 'enum':
      return {
        kind: 'string',
        maxLength: shape.values.reduce((longest, value) => Math.max(longest, value.length), 0),
        values: shape.values,
      };
    case 'currency':
      return { kind: 'decimal', ...(shape.currency && { currency: shape.currency }) };
    case 'list':
    case 'map':
      return { kind: shape.type, element: typeOfShape(shape.items), maxLength: shape.maxLength };
    case 'object':
      return { kind: 'object', members: membersOfParts(shape.fields.values()) };
    case 'reference':
      return { kind: 'record', entity: shape.entity };
    default:
      return { kind: shape.type };
  }
}

function membersOfParts(parts: Iterable<Part>): Members {
  return new Map(
    [...parts].map(({ name, shape, optional }) => [name, { type: typeOfShape(shape), optional }]),
  );
}

/** The widest shape that holds the values of an expression, as an answer shows them. */
export function shapeOfType(type: Type): Shape {
  switch (type.kind) {
    case 'string':
      return type.values
        ? { type: 'enum', values: type.values }
        : { type: 'string', minLength: 0, maxLength: maxStringCharacters };
    case 'duration':
      return { type: 'string', minLength: 0, maxLength: maxStringCharacters };
    case 'list':
    case 'map':
      return { type: type.kind, items: shapeOfType(type.element), minLength: 0, maxLength: type.maxLength };
    case 'object': {
      const parts = [...type.members].map(([name, each]) => ({
        name,
        shape: shapeOfType(each.type),
        optional: each.optional,
      }));
      return { type: 'object', fields: new Map(parts.map((part) => [part.name, part])) };
    }
    case 'record':
      return { type: 'reference', entity: type.entity };
    default:
      return { type: type.kind };
  }
}
