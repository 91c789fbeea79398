import type { Json } from '../values/json.js';
import type { Actor } from './actor.js';
import type { Held } from './approval/held.js';
import type { Call, StoredRecord, Write } from './proposal.js';
import type { MeterParts } from './state/meter.js';
import type { FreezeTarget, Tables } from './state/state.js';
import type { Origins } from '../fence/fence.js';
import type { Values } from '../values/value.js';

export type * from './proposal.js';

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

/** A reason to deny that lies outside the contract. */
export type Obstacle = Pick<Finding, 'stage' | 'rule' | 'message'>;

/** What only the caller is told of a finding, in the answer to its request. None of it is stored. */
export interface Particulars {
  /** The item of a list that it is about, as in `lines[2]`. */
  readonly item?: string;
  /** The message with its values. Untrusted text in it is fenced. */
  readonly stated?: { readonly template: string; readonly text: string; readonly isFromOutside: boolean };
}

/** Those of an action's `returns` that the caller may see. They are not stored either. */
export interface Returned {
  readonly values: Values;
  readonly untrusted: Origins;
}

export interface FindingWithValue extends Finding {
  readonly particulars?: Particulars;
  /** The offending value. It leaves the process only as a hash and a mask. */
  readonly value?: Json;
  /** The mask must show none of the value. */
  readonly maskWhole?: boolean;
  /** The entity or named action whose rule it is. A limit and a grant have none. */
  readonly owner?: string;
}

export const outcomes = ['allowed', 'pending', 'denied'] as const;
export type Outcome = (typeof outcomes)[number];

/** What a person, or the clock, did to a held proposal. */
export interface Review {
  readonly verdict: 'approve' | 'reject' | 'expire';
  readonly by: string | null;
  /** The rules that it approved. */
  readonly rules: readonly string[];
}

/** `keepRow` leaves the row of an application's table, and erases only what Countersign has of it. */
export type ErasureTarget =
  | {
      readonly entity: string;
      readonly id: string;
      readonly keepRow?: boolean;
      readonly liftBlocks?: boolean;
      /** Whatever holds one of these goes too. */
      readonly texts?: readonly string[];
    }
  | { readonly user: string };

export interface Decision {
  readonly kind: 'decided';
  /** A held proposal keeps its id through every later decision on it. */
  readonly id: string;
  readonly proposer: Pick<Actor, 'id' | 'agent' | 'kind'>;
  readonly outcome: Outcome;
  /** `null` if the contract has no such action: the name is then the caller's text. */
  readonly action: string | null;
  /** None of its writes and updates are to be made. */
  readonly dryRun: boolean;
  readonly findings: readonly FindingWithValue[];
  readonly findingsOmitted: number;
  readonly writes: readonly Write[];
  readonly calls?: readonly Call[];
  /** The ids that were made for its records and calls. An application's table may replace them with its own. */
  readonly newIds?: readonly string[];
  readonly metersOfNewIds?: MeterParts;
  /** By a number of writes: the rows of an application's tables, as `recordKey`s, that effects read after that many. */
  readonly rowsReadAfter?: ReadonlyMap<number, ReadonlySet<string>>;
  /** What it read that no history holds. It is kept with the request. */
  readonly consulted?: Tables;
  /** What it changes besides records. */
  readonly updates: Tables;
  /** Present if the proposal is or was held. */
  readonly held?: Held;
  readonly review?: Review;
  /** What is kept of the proposal that it rejects. */
  readonly rejection?: { readonly fingerprint: string; readonly reason?: string };
  /** The id of the held or rejected proposal that this one is the same as. */
  readonly repeats?: string;
  /** Whom it froze or released by hand. */
  readonly freeze?: FreezeTarget;
  /** `last` is the erased record as it stood, if it did. `version` is that of its mark in the change feed. */
  readonly erasure?: {
    readonly target: ErasureTarget;
    readonly last?: StoredRecord;
    readonly version?: number;
  };
  /** Of an undo: the decision that it takes back, and the agent's decision that this one goes back to. */
  readonly undoes?: { readonly decision: string; readonly original: string };
  readonly row?: RowNote;
  readonly returned?: Returned;
}

/** There is nothing to log: the held proposal, or the imported record, with this id stays as it is. */
export interface Unchanged {
  readonly kind: 'unchanged';
  readonly id: string;
  readonly row?: RowNote;
}

/** What an importer is told of a row, besides any findings. It is not logged. */
export interface RowNote {
  readonly change: 'created' | 'updated' | 'unchanged';
  /** The fields that stay as something else has changed them. `id`: the record stays deleted. */
  readonly kept: readonly string[];
}
