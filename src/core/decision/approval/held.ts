import { userApprover } from '../../contract/contract.js';
import type { Value, Values } from '../../values/value.js';
import type { PlacedProvenance, Recollection } from '../../provenance/provenance.js';
import type { Actor, Identity } from '../actor.js';
import type { Call, Proposal, StoredRecord, Write } from '../proposal.js';

/** One rule's reason to hold a proposal. */
export interface Hold {
  /** The rule's owner and name, since two entities may each have a check of one name. */
  readonly key: string;
  readonly rule: string;
  readonly message: string;
  readonly approvers: readonly string[];
  /** The condition on its approvers, as it is written. */
  readonly when?: string;
  /** Which of the contract's conditions that is, and the values of the proposal that it reads. */
  readonly condition?: { readonly id: string; readonly given: readonly (Value | null)[] };
  /** How many different people must approve, if more than one. */
  readonly count?: number;
  /** Only a flag tripped the rule, so approving it waives no cause that arises later. */
  readonly byFlag?: true;
}

export interface Approval {
  readonly by: string;
  /** Absent in format 1. */
  readonly user?: string;
  readonly at: string;
  /** `user`, or the approver's roles: what `approvers` is matched against. */
  readonly standing: readonly string[];
  /** The keys of the holds that it counts for. */
  readonly holds: readonly string[];
}

/** What an approver agrees to. */
export interface ShownOutcome {
  /** Of a named action, after binding. */
  readonly input?: Values;
  readonly writes: readonly HeldWrite[];
  readonly calls: readonly HeldCall[];
  /** A digest of the records that it refers to. Absent in format 1. */
  readonly referred?: string;
}

export interface HeldWrite extends Write {
  /** The record's running balances: only their change is agreed. */
  readonly running: readonly string[];
}

export interface HeldCall extends Call {
  readonly destination: Values;
}

/** A stored record, with the fields that decide who may read it, or the places of earlier sources taken together. */
export type Source = Omit<StoredRecord, 'version'> | readonly number[];

/** For each field or argument, the place of its source. */
export type SourcesByName = Readonly<Record<string, number>>;

/** Which records each part of an outcome was worked out from. */
export interface Lineage {
  readonly sources: readonly Source[];
  /** By entity, the fields that were kept of its records. */
  readonly scopeFields: Readonly<Record<string, readonly string[]>>;
  readonly input: SourcesByName;
  /** `fields` are those that a write assigns, and `changes` what it adds to a field or takes from it. */
  readonly writes: readonly {
    readonly id: number;
    readonly fields: SourcesByName;
    readonly changes: SourcesByName;
  }[];
  readonly calls: readonly SourcesByName[];
}

/** A proposal that waits for people. It is stored encrypted, and erased when it ends. */
export interface Held extends ShownOutcome {
  readonly id: string;
  readonly identity: Identity;
  readonly proposer: Pick<Actor, 'id' | 'agent' | 'kind'>;
  /** Without the values that bindings dropped. */
  readonly proposal: Proposal;
  readonly at: string;
  readonly expiresAt: string;
  readonly holds: readonly Hold[];
  readonly approvals: readonly Approval[];
  /** Absent in format 1. */
  readonly lineage?: Lineage;
  /** The inputs that were sensitive when it was held, whatever a later contract says. */
  readonly secretInputs?: readonly string[];
  /** Where each supplied value came from, if there was a conversation. */
  readonly provenance?: readonly PlacedProvenance[];
  readonly recollection?: Recollection;
  /** The ids of its new records, which it keeps when it is decided again. */
  readonly newIds: readonly string[];
}

/** A proposal that is held for a user, or was rejected. It counts until its hold expires, or would have. */
export interface InboxEntry {
  readonly id: string;
  readonly fingerprint: string | null;
  readonly expiresMs: number;
  readonly rejected: boolean;
}

export function unexpired(inbox: readonly InboxEntry[], now: string): InboxEntry[] {
  const nowMs = Date.parse(now);
  return inbox.filter(({ expiresMs }) => expiresMs > nowMs);
}

export function openHolds({ holds, approvals }: Pick<Held, 'holds' | 'approvals'>): Hold[] {
  return holds.filter((hold) => !isSettled(hold, approvals));
}

/** `review` counts no person twice for one hold. */
export function isSettled(hold: Hold, approvals: readonly Approval[]): boolean {
  const counted = approvals.filter(
    ({ holds, standing }) => holds.includes(hold.key) && mayApprove(standing, hold),
  );
  return counted.length >= (hold.count ?? 1);
}

/** In what capacity a token may review a user's proposal. Nobody approves their own by role. */
export function standingOf(reviewer: Actor, user: Pick<Identity, 'subject' | 'userName'>): string[] {
  if (reviewer.kind !== 'human') return [];
  if (reviewer.values.user_name === user.userName) return [userApprover];
  return reviewer.id === user.subject ? [] : approvingRoles(reviewer);
}

/** A role that happens to be called `user` does not make its holder everybody's user. */
export function approvingRoles({ roles }: Actor): string[] {
  return roles.map(({ name }) => name).filter((name) => name !== userApprover);
}

export function mayApprove(standing: readonly string[], { approvers }: Pick<Hold, 'approvers'>): boolean {
  return approvers.some((approver) => standing.includes(approver));
}
