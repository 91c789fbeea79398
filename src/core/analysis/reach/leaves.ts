import type { Node } from '../../expression/node.js';
import type { Field, Shape } from '../../contract/contract.js';
import { opaqueMember } from '../../contract/opaque.js';
import { everyItem } from './inline.js';

/** A single value within a field, as a field whose name is its steps: `lines.[].amount`. */
export interface Leaf extends Field {
  /** The most of them that the field holds. */
  readonly count: number;
}

export function leavesOf(field: Field): Leaf[] {
  const inside = (name: string, shape: Shape, count: number): Leaf[] => {
    if ('items' in shape) return inside(`${name}.${everyItem}`, shape.items, count * shape.maxLength);
    if (shape.type !== 'object') return [{ name, shape, count, optional: true, immutableAfterSet: false }];
    return [...shape.fields.values()].flatMap((part) => inside(`${name}.${part.name}`, part.shape, count));
  };
  return isNested(field.shape) ? inside(field.name, field.shape, 1) : [{ ...field, count: 1 }];
}

export function isNested(shape: Shape): boolean {
  return 'items' in shape || shape.type === 'object';
}

/** Whoever writes a map chooses its keys. */
export function holdsMap(shape: Shape): boolean {
  if ('items' in shape) return shape.type === 'map' || holdsMap(shape.items);
  return shape.type === 'object' && [...shape.fields.values()].some((part) => holdsMap(part.shape));
}

/** As the report spells it: `lines[].amount`. */
export function labelOf({ name }: Field): string {
  return name.replaceAll(`.${everyItem}`, everyItem).replace(`.${opaqueMember}`, '');
}

/** The declared shape of a part of a field, given the field that a node is, if it is one. */
export function shapeOf(
  node: Node,
  fieldAt: (node: Node) => Pick<Field, 'shape'> | undefined,
): Shape | undefined {
  const field = fieldAt(node);
  if (field || (node.kind !== 'select' && node.kind !== 'index')) return field?.shape;
  const whole = shapeOf(node.target, fieldAt);
  if (whole && 'items' in whole) return whole.items;
  return whole?.type === 'object' && node.kind === 'select'
    ? whole.fields.get(node.member)?.shape
    : undefined;
}
