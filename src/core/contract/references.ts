import type { Type } from '../expression/type.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import type { Shape } from './contract.js';

export interface Reference {
  readonly entity: string;
  readonly id: string;
}

const entitiesByShape = new WeakMap<Shape, readonly string[]>();

/** The entities that a value of this shape can refer to, at any depth. */
export function referredEntities(shape: Shape): readonly string[] {
  let entities = entitiesByShape.get(shape);
  if (!entities) {
    const inner =
      'items' in shape
        ? [shape.items]
        : 'fields' in shape
          ? [...shape.fields.values()].map((part) => part.shape)
          : [];
    entities = shape.type === 'reference' ? [shape.entity] : [...new Set(inner.flatMap(referredEntities))];
    entitiesByShape.set(shape, entities);
  }
  return entities;
}

/** The references that a value holds, at any depth. A part that is not of its shape holds none. */
export function referencesIn(shape: Shape, value: Value | undefined): Reference[] {
  if (shape.type === 'reference')
    return typeof value === 'string' ? [{ entity: shape.entity, id: value }] : [];
  if (referredEntities(shape).length === 0) return [];
  if (shape.type === 'object' && isValues(value))
    return [...shape.fields.values()].flatMap((part) => referencesIn(part.shape, own(value, part.name)));
  if (!('items' in shape)) return [];
  const items = isList(value) ? value : isValues(value) ? Object.values(value) : [];
  return items.flatMap((item) => referencesIn(shape.items, item));
}

/** Whether a value of this type has a record, and never bare text, wherever the shape has a reference. */
export function holdsOnlyRecords(shape: Shape, type: Type): boolean {
  if (referredEntities(shape).length === 0) return true;
  if ('items' in shape) return 'element' in type && holdsOnlyRecords(shape.items, type.element);
  if (!('fields' in shape)) return type.kind === 'record';
  return (
    type.kind === 'object' &&
    [...type.members].every(([name, member]) => {
      const part = shape.fields.get(name);
      return !part || holdsOnlyRecords(part.shape, member.type);
    })
  );
}
