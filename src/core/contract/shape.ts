export type Shape =
  | {
      readonly type: 'string';
      readonly minLength: number;
      readonly maxLength: number;
      readonly pattern?: string;
    }
  | NumberShape
  | { readonly type: 'boolean' | 'date' | 'datetime' }
  | { readonly type: 'enum'; readonly values: readonly string[] }
  | { readonly type: 'reference'; readonly entity: string }
  | CollectionShape
  | { readonly type: 'object'; readonly fields: ReadonlyMap<string, Part> };

export interface CollectionShape {
  readonly type: 'list' | 'map';
  readonly items: Shape;
  readonly minLength: number;
  readonly maxLength: number;
}

export interface NumberShape {
  readonly type: 'integer' | 'decimal' | 'currency';
  readonly min?: string;
  readonly max?: string;
  /** The most decimal places. Values are returned with exactly this many. */
  readonly precision?: number;
  /** A code such as `EUR`. Only `currency` has one. */
  readonly currency?: string;
}

/** A member of an object. */
export interface Part {
  readonly name: string;
  readonly description?: string;
  readonly shape: Shape;
  readonly optional: boolean;
  /** Its text comes from outside, and is fenced when a model is shown it. */
  readonly untrusted?: true;
}

/** Whether the contract marks it, or any part of it, as text from outside. */
export function holdsUntrusted({ shape, untrusted }: Pick<Part, 'shape' | 'untrusted'>): boolean {
  if (untrusted) return true;
  if ('items' in shape) return holdsUntrusted({ shape: shape.items });
  return shape.type === 'object' && [...shape.fields.values()].some(holdsUntrusted);
}
