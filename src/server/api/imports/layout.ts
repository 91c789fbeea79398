import type { Entity, Shape } from '../../../core/contract/contract.js';
import type { PresentedLayout } from './imports.schemas.js';

/** What an importer must know of a field. */
export interface Column {
  readonly name: string;
  readonly shape: Shape;
  readonly optional: boolean;
  readonly bound: boolean;
  /** A new record that leaves it out gets a default. */
  readonly defaulted: boolean;
  readonly sensitive: boolean;
}

export interface Layout {
  readonly entity: string;
  readonly fields: readonly Column[];
}

/** As it is sent: an object's members are a list, since JSON has no `Map`. */
export function presentLayout(entity: Entity): PresentedLayout {
  const fields = [...entity.fields.values()].map((field) => {
    const { name, shape, optional, bind, sensitive = false } = field;
    return {
      name,
      shape: presentShape(shape),
      optional,
      bound: bind !== undefined,
      defaulted: field.defaultValue !== undefined,
      sensitive,
    };
  });
  return { entity: entity.name, fields };
}

function presentShape(shape: Shape): object {
  if ('items' in shape) return { ...shape, items: presentShape(shape.items) };
  if (shape.type !== 'object') return shape;
  const fields = [...shape.fields.values()].map(({ name, optional, shape: inner }) => {
    return { name, optional, shape: presentShape(inner) };
  });
  return { type: 'object', fields };
}

export function parseLayout(text: string): Layout {
  return JSON.parse(text, (key, value: { type?: string; fields: { name: string }[] }) =>
    (key === 'shape' || key === 'items') && value.type === 'object'
      ? { ...value, fields: new Map(value.fields.map((part) => [part.name, part])) }
      : value,
  ) as Layout;
}
