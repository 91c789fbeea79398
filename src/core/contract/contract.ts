import type { Calendar } from '../values/calendar.js';
import type { Expression } from '../expression/expression.js';
import type { Value } from '../values/value.js';
import type { Assignment, CallEffect, ConnectorOperation, Fact, Repetition } from './connector.js';
import type { Ledger } from './ledger/ledger.js';
import type { Part, Shape } from './shape.js';
import type { Suspension } from './suspension.js';
import type { Waivable } from './waiver.js';
import type { Query } from './query.js';

export type * from './connector.js';
export type * from './shape.js';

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
  readonly queries: ReadonlyMap<string, Query>;
  readonly limits: readonly Limit[];
  /** What connectors offer, by full name. */
  readonly operations: ReadonlyMap<string, ConnectorOperation>;
  /** By generated name. Absent if the author says nothing of any tool. */
  readonly tools?: ReadonlyMap<string, ToolSetting>;
  /** What it carries from the contracts before it, once it is active. It is no part of the id. */
  readonly ledger?: Ledger;
  /** Only on a stored contract that this version would refuse. They are no part of the id. */
  readonly suspensions?: readonly Suspension[];
}

/** How the author wants a generated tool shown. It is no rule: only grants decide what a token may do. */
export interface ToolSetting {
  readonly name?: string;
  readonly description?: string;
  readonly hidden?: true;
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
  /** Sees `actor`, `now` and, for an entity, `record`: an object of its fields and `id`. */
  readonly when?: Expression;
  /** The only fields that a create may set or an update may change. */
  readonly fields?: ReadonlySet<string>;
}

export type Operation = 'create' | 'update' | 'delete';

export type Action = RecordAction | NamedAction;

/** `<entity>.create`, `.update` or `.delete`. */
export interface RecordAction {
  readonly kind: 'record';
  readonly name: string;
  readonly operation: Operation;
  readonly entity: Entity;
}

/** Its expressions see the inputs and the `let` values by name, `actor` and `now`. */
export interface NamedAction {
  readonly kind: 'named';
  /** No entity has this name. */
  readonly name: string;
  readonly description?: string;
  /** The input, as an entity of the action's name that is never stored. It has no checks and no `old`. */
  readonly input: Entity;
  /** In the order written. Every expression of the action, those of its input too, sees them. */
  readonly facts: readonly Fact[];
  /** Each is evaluated when first read, on the records as they stood before the action. */
  readonly lets: ReadonlyMap<string, Expression>;
  readonly checks: readonly Check[];
  /** In the order written. Each sees the writes of those before it, and `approved`. */
  readonly effects: readonly ActionEffect[];
  /** They see what a last effect would. */
  readonly calls: readonly CallEffect[];
  /** What the caller is answered with. They see the records that effects name, as the effects leave them. */
  readonly returns?: ReadonlyMap<string, Expression>;
}

/** In an effect: true if one of the action's own checks holds the proposal for a person. */
export const approvedVariable = 'approved';

export interface ActionEffect extends Repetition {
  readonly operation: Operation;
  readonly entity: string;
  /** The record to update or delete, or the id to create. A create without it gets a new id. */
  readonly target?: Expression;
  readonly set: ReadonlyMap<string, Assignment>;
  readonly unset: readonly string[];
  /** The variable by which later effects reach the record that this one creates. */
  readonly named?: string;
}

/** Generated ids that a person can read out. */
export interface ShortIds {
  readonly prefix: string;
  /** Of what follows the prefix. */
  readonly length: number;
}

/** Its `agentWritable` is about creating and deleting its records. */
export interface Entity extends Waivable {
  readonly name: string;
  readonly description?: string;
  /** Absent: new records get UUIDs. */
  readonly shortIds?: ShortIds;
  /** Its names in earlier contracts, the latest first. For an input, those of the action. */
  readonly renamedFrom?: readonly string[];
  /** Former fields, and members by their dotted paths, whose stored values may be dropped. */
  readonly removed?: readonly string[];
  /** Present if its records are the rows of an application's table or view. */
  readonly table?: TableName;
  /** The columns that make a row's id. Absent: the primary key, or a view's column `id`. */
  readonly key?: readonly string[];
  /** The column of its `table` that says whose each row is. */
  readonly tenantColumn?: string;
  readonly fields: ReadonlyMap<string, Field>;
  /** The fields with a `bind`, each after the bound fields that it reads. */
  readonly boundFields: readonly Field[];
  /** They see the fields by name, `actor`, `now` and the optional `old`. */
  readonly checks: readonly Check[];
  /** The totals that this entity's fields add to. */
  readonly draws: readonly Draw[];
  /** The totals that this entity's fields cap. */
  readonly drawnBy: readonly Draw[];
  /** The fields, of any entity, that hold a reference to this one at any depth. */
  readonly referredBy: readonly { readonly entity: string; readonly field: string }[];
  /** Fields that hold references at any depth, and those by which a `read` condition or a query finds records. */
  readonly indexedFields: readonly (Field & { readonly sorted?: true })[];
}

/** As the database's catalog spells them, without quotes. */
export interface TableName {
  readonly schema: string;
  readonly name: string;
}

export interface Field extends Part, Waivable {
  /** Present if its entity has a `table`. Only a reference to a composite key has more than one. */
  readonly columns?: readonly string[];
  /** Sees the sibling fields by name, `actor`, `now` and the optional `old`. */
  readonly bind?: Expression;
  /** Sees the same, and `value`, which is never absent. */
  readonly assert?: Expression;
  readonly immutableAfterSet: boolean;
  /** For a create or an input that leaves it out, and for stored records that lack it. */
  readonly defaultValue?: Value;
  /** Encrypted at rest, and never shown to an agent or logged. */
  readonly sensitive?: true;
  /** Only on a required enum of an entity. */
  readonly transitions?: Transitions;
}

export interface Transitions {
  /** What an agent may create a record with. Absent: any value. */
  readonly initial?: readonly string[];
  readonly moves: readonly Move[];
}

/** One of the moves that cover a change is enough, and one that needs no approval is taken first. */
export interface Move {
  readonly from: readonly string[];
  readonly to: readonly string[];
  /** Absent: any role. */
  readonly roles?: readonly string[];
  /** Sees what a check of the entity sees. */
  readonly when?: Expression;
  readonly approval?: Confirmation;
}

/** `draws_down`: increases of `entity.field` add up against `anchorField` of the record at `reference`. */
export interface Draw {
  /** An entity or a named action. */
  readonly entity: string;
  readonly field: string;
  readonly reference: string;
  readonly anchorEntity: string;
  readonly anchorField: string;
  /** `entity` is a named action, so no record holds what it drew. */
  readonly byAction?: true;
  /** `reference` names a fact, and `anchorEntity` its operation. */
  readonly fact?: true;
}

/** What happens when a check or a limit fails. Only a limit can freeze. */
export type Enforcement = { readonly effect: 'deny' | 'observe' | 'freeze' } | Confirmation;

export interface Confirmation {
  readonly effect: 'confirm';
  /** Human roles, or `user`. An approver has one of them. */
  readonly approvers: readonly string[];
  /** Must be true of an approver. It sees `approver`, and all that its rule sees but `now`. */
  readonly when?: Expression;
  /** How many different people must approve, if more than one. */
  readonly count?: number;
  readonly expiresMs: number;
}

/** Among `approvers`: the person whom the agent acts for. */
export const userApprover = 'user';

/** A message's fixed words, and between them the expressions that it has in `{{ }}`. */
export type Template = readonly (string | Expression)[];

export interface Rule {
  readonly name: string;
  /** As it is written, and as it is stored. */
  readonly message: string;
  /** Present if the message states a value. */
  readonly template?: Template;
  readonly enforcement: Enforcement;
}

export interface Check extends Rule {
  readonly assert: Expression;
  /** On delete, the fields and `old` are the record as it stands. */
  readonly on: readonly Operation[];
}

/** A window over what its sources add up to, for each value of its key. */
export interface Limit extends Rule {
  readonly measure: 'sum' | 'count';
  readonly sources: readonly LimitSource[];
  readonly max: string;
  /** The furthest back that the window can reach. */
  readonly windowMs: number;
  /** Absent: the window rolls. */
  readonly calendar?: Calendar;
  /** Sorted. Absent: it applies to every agent token. */
  readonly roles?: readonly string[];
}

export interface LimitSource {
  /** An entity or a named action. */
  readonly subject: string;
  /** For a sum, a number field or input. For a count, an operation, or empty for a named action. */
  readonly member: string;
  /**
   * The parts of the key, sorted by their canonical text, which is the same for every source. They
   * see `actor`, and the written record's fields both by name and as `record`, or the action's inputs
   * both by name and as `input`.
   */
  readonly per: readonly Expression[];
}

export const operations: readonly Operation[] = ['create', 'update', 'delete'];
export const defaultCheckOperations: readonly Operation[] = ['create', 'update'];
