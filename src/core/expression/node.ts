import type { Type } from './type.js';
import type { Value } from '../values/value.js';

/** Offsets in an expression's source, in UTF-16 units; `end` is exclusive. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A type-checked expression tree. */
export type Node = { readonly type: Type; readonly span: Span } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'select'; readonly target: Node; readonly member: string }
  | { readonly kind: 'index'; readonly target: Node; readonly key: Node }
  /**
   * `records.<entity>[key]`, of type record; `key in records.<entity>` is `has` of it. Unless the key
   * reads only `actor` it is `scoped`, and finds only what the actor may read.
   */
  | { readonly kind: 'lookup'; readonly entity: string; readonly key: Node; readonly scoped: boolean }
  /** `has(x)` and `x != null`; `x == null` is its negation. It fails if a `required` variable has no value. */
  | { readonly kind: 'has'; readonly operand: Node; readonly required?: boolean }
  /** A function, a method (its receiver comes first) or an operator such as `==`, `!`, `in`, `?:`. */
  | { readonly kind: 'call'; readonly name: string; readonly args: readonly Node[] }
  | { readonly kind: 'list'; readonly items: readonly Node[] }
  | { readonly kind: 'object'; readonly entries: ReadonlyMap<string, Node> }
  | {
      readonly kind: 'comprehension';
      readonly macro: 'all' | 'exists' | 'exists_one' | 'map' | 'filter';
      readonly target: Node;
      readonly variable: string;
      readonly body: Node;
    }
);
