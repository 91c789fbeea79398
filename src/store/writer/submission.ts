import type { Contract } from '../../core/contract/contract.js';
import type { Decision, Obstacle, RowNote, StoredRecord } from '../../core/decision/decision.js';
import type { Missing, MissingKeys } from '../../core/decision/missing.js';
import type { DecisionLeaf } from '../../core/log/leaf.js';
import type { MissingRoom, Submitted } from '../calls/call-changes.js';
import type { CallStatus } from '../calls/call-rows.js';
import type { Payer } from '../work-clock.js';

/** What one caller's requests are charged to. The writer also tells callers apart by it, so that they take turns. */
interface CallerAccount {
  readonly time: Payer | undefined;
  spend(budget: 'denials' | 'fetches', amount: number, nowMs: number): void;
  charge(leaf: DecisionLeaf, requestBytes: number, nowMs: number): void;
}

export interface Submission extends Submitted {
  /** `payloads` are the proposal's HMACs, of which the first is stored. */
  readonly idempotency?: { readonly key: string; readonly payloads: readonly string[] };
  /** It could not get facts that are up to date, and is to be denied with this. */
  readonly obstacle?: Obstacle;
  /** The service's own requests have none. */
  readonly account?: CallerAccount;
  readonly traceId: string | null;
  readonly sizeBytes: number;
}

/** A committed decision, with what is needed to show it. */
export interface Receipt {
  readonly leaf: DecisionLeaf;
  readonly records: readonly StoredRecord[];
  /** Absent: as the leaf queued them. */
  readonly calls?: readonly CallStatus[];
  /** Of a dry run: the operation of each call that it did not queue. */
  readonly wouldCall?: readonly string[];
  /** What the approver said on rejecting it, or on rejecting the proposal that it repeats. */
  readonly reason?: string;
  /** What only the answer to the request itself holds, since nothing stores it. */
  readonly unstored?: Pick<Decision, 'findings'>;
  /** For its proposer alone. */
  readonly returned?: Decision['returned'];
  readonly contract: Contract;
  readonly now: string;
}

export type Answer =
  | { readonly kind: 'decided'; readonly receipt: Receipt; readonly row?: RowNote }
  /** Its idempotency key was used before, for the same payload, or it left that decision as it stood. */
  | { readonly kind: 'repeated'; readonly decision: string; readonly keptKey?: true; readonly row?: RowNote }
  /** Its idempotency key was used before, for another payload. */
  | { readonly kind: 'key_reused' }
  /** Nothing was decided. Gather this, and submit it again. */
  | {
      readonly kind: 'undecided';
      readonly missing: Exclude<Missing, MissingKeys> | MissingRoom;
      readonly logSize: number;
    }
  | { readonly kind: 'failed'; readonly error: unknown };
