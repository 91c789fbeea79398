import type { Entity } from '../contract/contract.js';
import type { Location } from '../contract/diagnostic.js';
import type { Identity } from '../decision/actor.js';
import type { Outcome, Proposal, StoredRecord } from '../decision/decision.js';
import type { Value } from '../values/value.js';
import type { Json, JsonObject } from '../values/json.js';
import type { Source } from '../provenance/transcript.js';
import type { Expression } from '../expression/expression.js';
import type { Entry, Tree } from '../contract/yaml/tree.js';

export interface TestFile {
  readonly file: string;
  readonly invariants: readonly Invariant[];
  /** The file's own, and then that of each test which changes it. */
  readonly starts: readonly Start[];
  readonly tests: readonly TestCase[];
}

/** What must hold at the start and after every step. */
export interface Invariant {
  readonly name: string;
  readonly at: Location;
  readonly assert: Expression;
}

/** How things stand before the first step. */
export interface Start {
  readonly nowMs: number;
  readonly given: readonly StoredRecord[];
  readonly answers: readonly Answer[];
  readonly conversation: Conversation | undefined;
  readonly actors: ReadonlyMap<string, Identity>;
  /** What a test writes beside its steps in order to start so. */
  readonly written: readonly (readonly [key: string, value: Tree])[];
}

export interface TestCase extends Start {
  readonly file: string;
  readonly name: string;
  readonly invariants: readonly Invariant[];
  readonly steps: readonly Step[];
}

export interface Message {
  readonly source: Source;
  readonly text: string;
  readonly flags: readonly string[];
}

/** What has been said and pinned before the first step. */
export interface Conversation {
  readonly messages: readonly Message[];
  readonly pins: Readonly<Record<string, readonly string[]>>;
}

/** The id that `$name` stands for. */
export type IdOf = (name: string, at: Location) => string;

/** It may use the ids of records that earlier steps create, so it is known only as the test runs. */
export type Deferred<T> = (idOf: IdOf) => T;

/** What another system answers when a fact is fetched with these arguments. */
export interface Answer {
  /** The operation's input. */
  readonly request: Entity;
  readonly args: Deferred<FieldValues>;
  /** `undefined`: the fetch fails. */
  readonly body: Deferred<Json | undefined>;
}

export interface Step {
  readonly at: Location;
  /** As in `propose payment.create`. */
  readonly title: string;
  readonly act: Act;
  /** They hold from this step on. */
  readonly answers: readonly Answer[];
  /** The same, as written. */
  readonly facts: Tree | undefined;
  readonly repeat: number;
  readonly expected: Expected;
}

export type Act =
  | {
      readonly kind: 'propose';
      readonly identity: Identity;
      readonly proposal: Deferred<Proposal>;
      readonly named?: string;
    }
  /** Without `proposal`, it reviews the latest that is pending. */
  | { readonly kind: 'approve' | 'reject'; readonly identity: Identity; readonly proposal?: string }
  | QueryAct
  | { readonly kind: 'messages'; readonly messages: readonly Message[] }
  | { readonly kind: 'wait'; readonly ms: number };

export interface QueryAct {
  readonly kind: 'query';
  readonly identity: Identity;
  readonly name: string;
  readonly input: Deferred<JsonObject>;
  readonly expected: ExpectedAnswer;
}

/** The fields of `entity` are the query's paths. */
export type ExpectedAnswer =
  | { readonly refusal: string }
  | {
      readonly entity: Entity;
      readonly items: readonly { readonly id: Deferred<string>; readonly fields: Deferred<FieldValues> }[];
    };

export interface Expected {
  readonly outcome?: Outcome;
  readonly rules?: readonly string[];
  /** A part of one finding's message, with its values. */
  readonly message?: string;
  readonly returns: readonly Entry[];
  readonly records: readonly ExpectedRecord[];
  readonly created: readonly ExpectedCreations[];
  /** One for each operation of the contract, or none if the step says nothing of calls. */
  readonly calls: readonly ExpectedCreations[];
}

/** `undefined` is an absent field. */
export type FieldValues = ReadonlyMap<string, Value | undefined>;

export interface ExpectedRecord {
  readonly entity: Entity;
  readonly id: Deferred<string>;
  readonly fields: Deferred<FieldValues> | 'absent';
}

export interface ExpectedCreations {
  readonly entity: Entity;
  readonly records: readonly Deferred<FieldValues>[];
}
