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
  readonly limits: readonly Limit[];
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
  /** Why an agent may create or delete these records although a rule relies on their existence. */
  readonly agentWritable?: string;
  readonly fields: ReadonlyMap<string, Field>;
  /** The fields with a `bind`, each after the bound fields that it reads. */
  readonly boundFields: readonly Field[];
  /** They see the fields by name, `actor`, `now` and the optional `old`. */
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
  /** Why an agent may write this field although a rule relies on it. */
  readonly agentWritable?: string;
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

/** What happens when a check or a limit fails. Only a limit can freeze. */
export type Enforcement =
  | { readonly effect: 'deny' | 'observe' | 'freeze' }
  | {
      readonly effect: 'confirm';
      /** Human roles, or `user`. One of them must approve. */
      readonly approvers: readonly string[];
      readonly expiresMs: number;
    };

/** Among `approvers`: the person whom the agent acts for. */
export const userApprover = 'user';

export interface Rule {
  readonly name: string;
  readonly message: string;
  readonly enforcement: Enforcement;
}

export interface Check extends Rule {
  readonly assert: Expression;
  /** On delete, the fields and `old` are the record as it stands. */
  readonly on: readonly Operation[];
}

/** A rolling window over what its sources add up to, for each value of its key. */
export interface Limit extends Rule {
  readonly measure: 'sum' | 'count';
  readonly sources: readonly LimitSource[];
  readonly max: string;
  readonly windowMs: number;
  /** Sorted. Absent: it applies to every agent token. */
  readonly roles?: readonly string[];
}

export interface LimitSource {
  /** An entity. */
  readonly subject: string;
  /** For a sum, a number field; for a count, an operation. */
  readonly member: string;
  /**
   * The parts of the key, sorted by their canonical text, which is the same for every source. They
   * see `actor`, and the written record's fields both by name and as `record`.
   */
  readonly per: readonly Expression[];
}
