import type { Contract } from '../contract/contract.js';
import type { Actor, Identity } from '../decision/actor.js';
import type { Proposal, StoredRecord } from '../decision/decision.js';
import type { DecisionLeaf } from '../log/leaf.js';

export interface Submission {
  readonly identity: Identity;
  readonly proposal: Proposal;
  /** `payload` is the proposal's HMAC. */
  readonly idempotency?: { readonly key: string; readonly payload: string };
  readonly traceId: string | null;
  readonly sizeBytes: number;
}

/** A committed decision, with what is needed to show it to one actor. */
export interface Receipt {
  readonly leaf: DecisionLeaf;
  readonly records: readonly StoredRecord[];
  readonly contract: Contract;
  readonly actor: Actor;
  readonly now: string;
}

export type Answer =
  | { readonly kind: 'decided'; readonly receipt: Receipt }
  /** Its idempotency key was used before, for the same payload. */
  | { readonly kind: 'repeated'; readonly decision: string }
  /** Its idempotency key was used before, for another payload. */
  | { readonly kind: 'key_reused' }
  | { readonly kind: 'failed'; readonly error: unknown };
