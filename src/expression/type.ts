export type Type =
  /** `values` makes it an enum, so that a misspelt literal is a compile error. */
  | { readonly kind: 'string'; readonly maxLength: number; readonly values?: readonly string[] }
  | { readonly kind: 'integer' | 'decimal' | 'boolean' | 'date' | 'datetime' | 'duration' }
  | { readonly kind: 'list' | 'map'; readonly element: Type; readonly maxLength: number }
  | { readonly kind: 'object'; readonly members: Members }
  /** Its value is the id. Selecting any member but `id` reads the record. */
  | { readonly kind: 'record'; readonly entity: string };

export interface Member {
  readonly type: Type;
  /** Must be guarded before it is read. */
  readonly optional: boolean;
}

export type Members = ReadonlyMap<string, Member>;
