/** What the replayer is given of the real history, and how it asks for more. */
import type { Identity } from '../decision/actor.js';
import type { Proposal, StoredRecord } from '../decision/decision.js';
import type { Gathered } from '../decision/missing.js';
import type { Tables } from '../decision/state/state.js';
import type { Leaf } from '../log/leaf.js';
import type { Values } from '../values/value.js';
import type { UntoldReason } from './report.js';

export interface PastRequest {
  readonly identity: Identity;
  readonly proposal?: Proposal;
  readonly gathered?: Gathered;
  readonly newIds: readonly string[];
  readonly consulted?: Tables;
  readonly drawn?: readonly (readonly [key: string, total: string])[];
}

/** A record as it stood, under the replayed contract's names. */
export interface Version {
  /** `null` if there was none. */
  readonly record: StoredRecord | null;
  /** Of the entry that wrote it. */
  readonly position: number;
  /** It has sensitive values that the caller may not test. They are left out of `record`. */
  readonly hidesSecrets: boolean;
}

export interface PastWrite {
  readonly entity: string;
  readonly id: string;
  readonly isCreate: boolean;
  /** `undefined` if it cannot be told under the replayed contract. */
  readonly after: Version | undefined;
  /** For a delete, the record as it last stood. */
  readonly data: Values;
}

export interface PastEntry {
  readonly position: number;
  readonly leaf: Leaf;
  readonly request: PastRequest | undefined;
  /** Of an approval: the request that was held, with its proposal under the replayed contract's names. */
  readonly origin: PastRequest | undefined;
  readonly writes: readonly PastWrite[];
  /** Some of its writes have been erased, or the versions of its time pruned. */
  readonly lacksWrites: boolean;
}

/** The records that refer to one, by id. */
export interface ReferringRecords {
  readonly records: Map<string, Values>;
  /** By field, once it has been asked for. */
  readonly sums: Map<string, string>;
}

/** Something to load: a record by `recordKey`, referrers by `referenceTerm`, or a meter's stored readings. */
export interface Need {
  readonly kind: 'record' | 'referrers' | 'meter';
  readonly key: string;
}

/** Why a value cannot be had now: it must be loaded, or it is not known at all. */
export class Lack {
  constructor(readonly cause: Need | UntoldReason) {}
}
