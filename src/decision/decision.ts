import type { Operation } from '../contract/contract.js';
import type { Values } from '../expression/value.js';
import type { Json, JsonObject } from '../json/json.js';

export interface Proposal {
  readonly action: string;
  readonly id?: string;
  readonly input: JsonObject;
  readonly unset: readonly string[];
  readonly dryRun: boolean;
}

export const stages = ['authz', 'param_binding', 'shape', 'check', 'limit', 'approval'] as const;
export type Stage = (typeof stages)[number];

export const effects = ['deny', 'override', 'observe', 'freeze', 'confirm'] as const;
export type Effect = (typeof effects)[number];

/** Holds only the contract's words, never the caller's, so it can be stored and shown. */
export interface Finding {
  readonly stage: Stage;
  readonly rule: string;
  readonly field: string | null;
  readonly effect: Effect;
  readonly message: string;
}

export interface FindingWithValue extends Finding {
  /** The offending value. It leaves the process only as a hash and a mask. */
  readonly value?: Json;
  /** The mask must show none of the value. */
  readonly maskWhole?: boolean;
}

export interface StoredRecord {
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: Values;
}

/** For a delete, `data` is the record as it last stood. */
export interface Write extends StoredRecord {
  readonly operation: Operation;
  readonly before?: Values;
}

export const outcomes = ['allowed', 'pending', 'denied'] as const;
export type Outcome = (typeof outcomes)[number];

export interface Decision {
  readonly outcome: Outcome;
  /** `null` if the contract has no such action: the name is then the caller's text. */
  readonly action: string | null;
  readonly findings: readonly FindingWithValue[];
  readonly findingsOmitted: number;
  /** What an allowed decision writes, or for a dry run would write. */
  readonly writes: readonly Write[];
  /** The new amount of each total that it raises. */
  readonly totals: ReadonlyMap<string, string>;
}
