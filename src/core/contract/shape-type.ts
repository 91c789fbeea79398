import type { Members, Type } from '../expression/type.js';
import type { Part, Shape } from './contract.js';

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
