import type { Origins, PlainParts } from '../core/fence/fence.js';

export type Fields = Readonly<Record<string, unknown>>;

/** What `countersign types` generates. Used as it is, it accepts any action and entity. */
export interface ContractTypes {
  readonly actions: Readonly<
    Record<string, { readonly input: object; readonly target: Target; readonly returns?: object }>
  >;
  readonly records: Readonly<Record<string, Fields>>;
  readonly queries?: Readonly<Record<string, { readonly input: object; readonly item: Fields }>>;
}

/** What a proposal carries beside its input. */
export interface Target {
  readonly id?: string;
  readonly unset?: readonly string[];
}

export type ActionName<C extends ContractTypes> = keyof C['actions'] & string;
export type QueryName<C extends ContractTypes> = keyof NonNullable<C['queries']> & string;
export type QueryOf<C extends ContractTypes, Q extends QueryName<C>> = NonNullable<C['queries']>[Q];
export type EntityName<C extends ContractTypes> = keyof C['records'] & string;

/** Of several entities, a union that `entity` tells apart. */
export type RecordOf<C extends ContractTypes = ContractTypes, E extends EntityName<C> = EntityName<C>> = {
  [Name in E]: {
    readonly entity: Name;
    readonly id: string;
    readonly version: number;
    readonly data: C['records'][Name];
    readonly untrusted?: Origins;
    readonly plain?: PlainParts;
    /** The fields that `data` lacks, required ones too, because the application's table holds a value there that does not fit. */
    readonly unfit?: readonly string[];
  };
}[E];

export type Change<
  C extends ContractTypes = ContractTypes,
  E extends EntityName<C> = EntityName<C>,
> = RecordOf<C, E> & {
  /** Resumes the feed after this change. */
  readonly cursor: string;
  readonly decision: string;
  readonly at: string;
  readonly operation: 'create' | 'update' | 'delete';
  /** An undo made it. A create then brings back a record, and is no new work. */
  readonly undo?: true;
  /** The record was erased: remove every copy of it. It is a delete whose `data` is empty. */
  readonly erased?: true;
};

export interface Finding {
  readonly stage: string;
  readonly rule: string;
  readonly field: string | null;
  readonly effect: string;
  readonly message: string;
  /** The item of a list that it is about, as in `lines[2]`. */
  readonly item?: string;
}

export interface Call {
  readonly id: string;
  readonly operation: string;
  readonly state: 'queued' | 'succeeded' | 'failed' | 'unknown';
  readonly response?: Fields;
  readonly untrusted?: Origins;
  readonly plain?: PlainParts;
  /** All of the answer, if the contract asks for that. All of it is untrusted. */
  readonly result?: {
    readonly content: readonly (
      | { readonly type: 'text'; readonly text: string }
      | { readonly type: 'image' | 'audio'; readonly mimeType: string; readonly data: string }
    )[];
    readonly structured?: unknown;
  };
  /** Why the last attempt did not succeed, or why a call that did has nothing to show. */
  readonly error?: {
    readonly cause: string;
    readonly status?: number;
    readonly field?: string;
    readonly message?: string;
    /** The other system's words, which are untrusted. */
    readonly text?: string;
    /** It has failed, but a part of it may have been done. */
    readonly may_have_acted?: boolean;
  };
}

export type ReturnsOf<C extends ContractTypes, A extends ActionName<C>> = C['actions'][A] extends {
  readonly returns: infer Returns;
}
  ? Returns
  : Fields;

export interface Decision<C extends ContractTypes = ContractTypes, Returns = Fields> {
  readonly id: string;
  readonly outcome: 'allowed' | 'pending' | 'denied';
  /** The latest review of a held proposal, made at `at`. It may be someone else's. An agent is not told it. */
  readonly review?: { readonly verdict: 'approve' | 'reject' | 'expire'; readonly by: string | null };
  /** Why an approver rejected it. */
  readonly reason?: string;
  readonly action: string | null;
  readonly at: string;
  readonly contract: string;
  readonly dry_run?: true;
  readonly expires_at?: string;
  readonly awaiting?: readonly {
    readonly rule: string;
    readonly message: string;
    readonly approvers: readonly string[];
    readonly when?: string;
    readonly count?: number;
  }[];
  readonly findings: readonly Finding[];
  readonly findings_omitted?: number;
  /** Only in the first answer to a proposal that is not denied. */
  readonly returns?: Returns;
  readonly untrusted?: Origins;
  /** The `returns` that are left out. */
  readonly withheld?: readonly string[];
  readonly records: readonly RecordOf<C>[];
  readonly calls?: readonly Call[];
  /** Of an allowed dry run: the operation of each call that it would make. */
  readonly would_call?: readonly string[];
}

export interface OfferedAction {
  readonly action: string;
  readonly description: string;
  readonly id: 'required' | 'optional' | 'never';
  readonly input_schema: Fields & { readonly properties: Fields; readonly required: readonly string[] };
  readonly unset: readonly string[];
  readonly returns?: readonly string[];
  /** Its name as a tool for a model. Null if the contract hides it. */
  readonly tool: string | null;
}

export interface OfferedQuery extends Pick<OfferedAction, 'description' | 'input_schema' | 'tool'> {
  readonly query: string;
  readonly entity: string;
  readonly fields: readonly string[];
}

export interface QueryAnswer<Item = Fields> {
  /** The `data` of each holds the query's fields, by path. */
  readonly items: readonly (Omit<RecordOf, 'data'> & { readonly data: Item })[];
  /** More records match than the query's limit. */
  readonly has_more: boolean;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next_cursor: string | null;
}
