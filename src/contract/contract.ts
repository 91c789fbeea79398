import type { Expression } from '../expression/expression.js';

/** A compiled contract. Its maps and lists are sorted by name, so file and key order never matter. */
export interface Contract {
  /** `sha256:` and the hash of its meaning. */
  readonly id: string;
  readonly files: readonly SourceFile[];
  readonly claims: ReadonlyMap<string, Claim>;
  readonly roles: ReadonlyMap<string, Role>;
  readonly entities: ReadonlyMap<string, Entity>;
  /** Everything that can be proposed, by name. */
  readonly actions: ReadonlyMap<string, Action>;
}

export interface SourceFile {
  /** Relative to the contract's folder, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

/** A token claim that expressions read as `actor.<name>`. */
export interface Claim {
  readonly name: string;
  readonly path: string;
  readonly shape: Shape;
  /** The claim is a list of values of this shape. */
  readonly many: boolean;
  readonly optional: boolean;
}

export type TokenKind = 'agent' | 'human' | 'service';

export interface Role {
  readonly name: string;
  readonly kind: TokenKind;
  /** By grant name, such as `payment.create` or `audit.read`. */
  readonly grants: ReadonlyMap<string, Grant>;
}

export interface Grant {
  /** Sees `record` (an object of the entity's fields and `id`), `actor` and `now`. */
  readonly when?: Expression;
  /** The only fields that a create may set or an update may change. */
  readonly fields?: ReadonlySet<string>;
}

export type Operation = 'create' | 'update' | 'delete';

export interface Action {
  readonly name: string;
  readonly operation: Operation;
  readonly entity: Entity;
}

export interface Entity {
  readonly name: string;
  readonly description?: string;
  readonly fields: ReadonlyMap<string, Field>;
  /** The fields with a `bind`, each after the bound fields that it reads. */
  readonly boundFields: readonly Field[];
  /** Run on create and update. They see the fields by name, `actor`, `now` and the optional `old`. */
  readonly checks: readonly Check[];
  /** The totals that this entity's fields add to. */
  readonly draws: readonly Draw[];
  /** The totals that this entity's fields cap. */
  readonly drawnBy: readonly Draw[];
  /** The reference fields, of any entity, that point at this one. */
  readonly referredBy: readonly { readonly entity: string; readonly field: string }[];
  /** References, and fields that a `read` condition matches by equality. */
  readonly indexedFields: readonly Field[];
}

export interface Field {
  readonly name: string;
  readonly description?: string;
  readonly shape: Shape;
  readonly optional: boolean;
  /** Sees the sibling fields by name, `actor`, `now` and the optional `old`. */
  readonly bind?: Expression;
  /** Sees the same, and `value`, which is never absent. */
  readonly assert?: Expression;
  readonly immutableAfterSet: boolean;
}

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
  | { readonly type: 'reference'; readonly entity: string };

export interface NumberShape {
  readonly type: 'integer' | 'decimal' | 'currency';
  readonly min?: string;
  readonly max?: string;
  /** The most decimal places. Values are returned with exactly this many. */
  readonly precision?: number;
}

/** `draws_down`: increases of `entity.field` add up against `anchorField` of the record at `reference`. */
export interface Draw {
  readonly entity: string;
  readonly field: string;
  readonly reference: string;
  readonly anchorEntity: string;
  readonly anchorField: string;
}

export interface Check {
  readonly name: string;
  readonly assert: Expression;
  readonly message: string;
}
