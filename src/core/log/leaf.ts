import type { Operation, TokenKind } from '../contract/contract.js';
import type { CallState, Effect, Outcome, Stage } from '../decision/decision.js';

export const leafFormat = 1;

/** One entry of the log, stored as a line of JSON. It holds hashes and masks, never raw values. */
export type Leaf = DecisionLeaf | CallLeaf | ContractLeaf | DocumentLeaf | PruningLeaf;

interface LeafHeader {
  readonly format: typeof leafFormat;
  readonly at: string;
  /** The contract in force from this entry on. */
  readonly contract: string;
}

export interface DecisionLeaf extends LeafHeader {
  readonly type: 'decision';
  /** The version of the key that made its hashes. */
  readonly key: number;
  readonly decision: string;
  readonly actor: string;
  readonly agent: string | null;
  readonly kind: TokenKind;
  readonly action: string | null;
  readonly outcome: Outcome;
  readonly dry_run: boolean;
  readonly findings: readonly LoggedFinding[];
  readonly findings_omitted: number;
  readonly records: readonly LoggedWrite[];
  readonly calls?: readonly LoggedCall[];
  readonly trace_id: string | null;
  /** The conversation that it was proposed in. */
  readonly conversation?: string;
  readonly held?: LoggedHolding;
  readonly review?: LoggedReview;
  /** The id of the held or rejected proposal that this one is the same as. */
  readonly repeats?: string;
  /** Of a denied proposal: the values that no denying finding gives. */
  readonly values?: readonly LoggedValues[];
  /** How many of those there was no room for. */
  readonly values_omitted?: number;
  /** Of an undo: the decision that it takes back, or that it was denied for. */
  readonly undoes?: string;
  /** If that is an undo too: the agent's decision that they go back to. */
  readonly original?: string;
  readonly freeze?: {
    readonly actor: string | null;
    readonly agent: string | null;
    readonly everybody?: true;
  };
  readonly erasure?: LoggedErasure;
}

export interface LoggedErasure {
  /** `null` if it is of a user. */
  readonly entity: string | null;
  /** What the `value_hash` of the record's id, or of the user, would be. */
  readonly hash: string;
}

/** What a person, or the clock, did to a held proposal. */
export interface LoggedReview {
  readonly verdict: 'approve' | 'reject' | 'expire';
  readonly by: string | null;
  /** The rules that it approved. */
  readonly rules: readonly string[];
}

/** Why a proposal is or was held, and who may end that. */
export interface LoggedHolding {
  readonly user: string;
  readonly expires_at: string;
  readonly holds: readonly {
    readonly rule: string;
    readonly message: string;
    readonly approvers: readonly string[];
    readonly when?: string;
    readonly count?: number;
    readonly approved: boolean;
  }[];
}

export interface LoggedFinding {
  readonly stage: Stage;
  readonly rule: string;
  readonly field: string | null;
  readonly effect: Effect;
  readonly message: string;
  readonly value_hash: string | null;
  readonly value_masked: string | null;
}

export interface LoggedValues {
  /** `null` for the fields that the contract does not have. */
  readonly field: string | null;
  /** Each is the first half of what the value's `value_hash` would be. */
  readonly hashes: readonly string[];
}

export interface LoggedWrite {
  readonly operation: Operation;
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  /** Of the data written, less sensitive fields, so that a stored record can be checked against the log. */
  readonly hash: string;
}

export interface LoggedCall {
  readonly id: string;
  readonly operation: string;
  /** Of its arguments, less those that may be sensitive. */
  readonly hash: string;
}

/** A call's change of state. Its decision's leaf is what first queued it. */
export interface CallLeaf extends LeafHeader {
  readonly type: 'call';
  readonly key: number;
  readonly decision: string;
  readonly call: string;
  readonly operation: string;
  readonly state: CallState;
  readonly attempts: number;
  readonly cause: string | null;
  /** The other side's HTTP status. */
  readonly status: number | null;
  /** Who settled or cancelled it, had it sent again, or gave back its draws. */
  readonly by: string | null;
  readonly response: readonly {
    readonly field: string;
    readonly value_hash: string;
    readonly value_masked: string;
  }[];
  /** What its decision drew was given back with this entry. */
  readonly given_back?: true;
}

export interface ContractLeaf extends LeafHeader {
  readonly type: 'contract';
  readonly previous: string | null;
  readonly how: 'start' | 'watch' | 'force' | 'publish';
  /** The publisher. A folder that the service was started with has none. */
  readonly actor: string | null;
  /** The limits, anchors and roles whose history was knowingly given up, if any. */
  readonly restarted?: readonly string[];
  /** How many records it changes, if any. Later `contract:migrate` entries list each. */
  readonly migrated?: readonly { readonly entity: string; readonly records: number }[];
}

/** A reviewer quarantined or released a retrieval chunk. */
export interface DocumentLeaf extends LeafHeader {
  readonly type: 'document';
  /** The chunk's id, which is a keyed hash of its text. */
  readonly document: string;
  readonly state: 'quarantined' | 'released';
  readonly actor: string;
}

/** What retention can prune. An entry's denial rows and changes go no later than it does. */
export const historyKinds = ['denials', 'changes', 'entries'] as const;
export type HistoryKind = (typeof historyKinds)[number];

/** Says what may be pruned from here on. It is itself never pruned, nor is a contract's entry. */
export interface PruningLeaf extends LeafHeader {
  readonly type: 'pruning';
  /** Positions in the log. Each includes all that earlier entries have said. */
  readonly before: Readonly<Record<HistoryKind, number>>;
  /** The ordinal of the last change that may go, in the entry before `before.changes`. */
  readonly last_change?: number;
  /** How many limit counters were removed with this entry, having stood still for longer than any window. */
  readonly meters?: number;
}
