import type { Shape } from './contract.js';

/** A shape as if every named type in it were written out. */
export interface ShapeSize {
  /** Lists, maps and objects inside one another. */
  readonly levels: number;
  readonly parts: number;
  readonly characters: number;
}

/** About what `type`, the bounds and their punctuation take. */
const charactersPerPart = 40;
const sizes = new WeakMap<Shape, ShapeSize>();

/** Shared shapes are measured once, so the time does not grow with the result. */
export function sizeOfShape(shape: Shape): ShapeSize {
  const known = sizes.get(shape);
  if (known) return known;
  const members = 'fields' in shape ? [...shape.fields.values()] : [];
  const inner = ('items' in shape ? [shape.items] : members.map((part) => part.shape)).map(sizeOfShape);
  const texts = [
    ...members.flatMap(({ name, description = '' }) => [name, description]),
    ...(shape.type === 'enum' ? shape.values : []),
    shape.type === 'string' ? (shape.pattern ?? '') : '',
  ];
  const size = {
    levels: inner.reduce((deepest, { levels }) => Math.max(deepest, levels + 1), 0),
    parts: inner.reduce((total, { parts }) => total + parts, 1),
    characters: inner.reduce(
      (total, { characters }) => total + characters,
      charactersPerPart + texts.join().length,
    ),
  };
  sizes.set(shape, size);
  return size;
}
