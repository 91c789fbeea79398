export type Shape =
  | {
      readonly type: 'string';
      readonly minLength: number;
      readonly maxLength: number;
      readonly pattern?: string;
    }
  | NumberShape
  | { readonly type: 'boolean' | 'date' | 'datetime' }
  | {
      readonly type: 'enum';
      readonly values: readonly string[];
      /** By value: the values that it replaces. */
      readonly renamedFrom?: ReadonlyMap<string, readonly string[]>;
    }
  | { readonly type: 'reference'; readonly entity: string }
  | CollectionShape
  | {
      readonly type: 'object';
      readonly fields: ReadonlyMap<string, Part>;
      readonly opaque?: Opaque;
      /** A member that it does not declare is left out, and not denied. */
      readonly dropsUnknown?: true;
    };

export type JsonKind = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

/** A part of a JSON Schema that passes as it is. `opaque.ts` says how it is held. */
export interface Opaque {
  readonly kinds: readonly JsonKind[];
  /** For callers: its schema as JSON text, with no reference in it. */
  readonly schema: string;
}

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
  /** Its names in earlier contracts, the latest first. */
  readonly renamedFrom?: readonly string[];
  /** Sorts the members as their author wrote them. It is no part of the id. */
  readonly position?: number;
  /** What callers call it, if rules cannot use that name. */
  readonly key?: string;
  /** As JSON text: what the other system takes it to be if it is left out. */
  readonly default?: string;
  /** The other system requires it and takes null, so null is sent if it is left out. */
  readonly orNull?: true;
  /** The other system takes null for it, and does not require it. */
  readonly nullable?: true;
  /** If it holds an opaque part: its shape for a rule, in which an object has only the members that it names. */
  readonly closed?: Shape;
}

/** Whether the contract marks it, or any part of it, as text from outside. */
export function holdsUntrusted({ shape, untrusted }: Pick<Part, 'shape' | 'untrusted'>): boolean {
  if (untrusted) return true;
  if ('items' in shape) return holdsUntrusted({ shape: shape.items });
  return shape.type === 'object' && [...shape.fields.values()].some(holdsUntrusted);
}
