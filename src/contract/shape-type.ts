import type { Type } from '../expression/type.js';
import type { Shape } from './contract.js';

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
      return { kind: 'decimal' };
    case 'reference':
      return { kind: 'record', entity: shape.entity };
    default:
      return { kind: shape.type };
  }
}
