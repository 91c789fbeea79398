import type { Location } from '../diagnostic.js';

/** YAML with aliases and merges resolved, in which every part knows where it was written. */
export type Tree = Scalar | Mapping | Sequence | Faulty;

/** Always text: the reader of each key decides what it means, so no number passes through a double. */
export interface Scalar {
  readonly kind: 'scalar';
  readonly text: string;
  readonly style: 'plain' | 'single' | 'double' | 'block';
  readonly at: Location;
}

export interface Entry {
  readonly key: Scalar;
  readonly value: Tree;
}

export interface Mapping {
  readonly kind: 'mapping';
  readonly entries: ReadonlyMap<string, Entry>;
  readonly at: Location;
}

export interface Sequence {
  readonly kind: 'sequence';
  readonly items: readonly Tree[];
  readonly at: Location;
}

/** Its error is already reported, so readers pass over it in silence. */
export interface Faulty {
  readonly kind: 'faulty';
  readonly at: Location;
}

/** A value's type by YAML 1.2's core schema, in which `no` and `on` are text. */
export function typeOfTree(
  tree: Tree,
): Exclude<Tree['kind'], 'scalar'> | 'null' | 'boolean' | 'number' | 'text' {
  if (tree.kind !== 'scalar') return tree.kind;
  if (tree.style !== 'plain') return 'text';
  if (/^(?:|~|null|Null|NULL)$/.test(tree.text)) return 'null';
  if (/^(?:true|True|TRUE|false|False|FALSE)$/.test(tree.text)) return 'boolean';
  return /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/.test(tree.text) ? 'number' : 'text';
}

export function booleanOf(tree: Tree): boolean | undefined {
  return tree.kind === 'scalar' && typeOfTree(tree) === 'boolean'
    ? tree.text.toLowerCase() === 'true'
    : undefined;
}
