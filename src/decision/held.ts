import { userApprover } from '../contract/contract.js';
import type { Values } from '../expression/value.js';
import type { Recollection } from '../provenance/provenance.js';
import type { Actor, Identity } from './actor.js';
import type { Call, Proposal, Write } from './proposal.js';
import type { PlacedProvenance } from './recall.js';

/** One rule's reason to hold a proposal. */
export interface Hold {
  /** The rule's owner and name, since two entities may each have a check of one name. */
  readonly key: string;
  readonly rule: string;
  readonly message: string;
  readonly approvers: readonly string[];
  /** Only a flag tripped the rule, so approving it waives no cause that arises later. */
  readonly byFlag?: true;
}

export interface Approval {
  readonly by: string;
  readonly at: string;
  /** `user`, or the approver's roles: what `approvers` is matched against. */
  readonly standing: readonly string[];
  /** The keys of the holds that it settles. */
  readonly holds: readonly string[];
}

/** What an approver agrees to. A value that may tell the time is agreed as it is, or relative to the clock. */
export type Pin =
  string | boolean | null | readonly Pin[] | { readonly is: string; readonly relative: string };

/** A proposal that waits for people. It is stored encrypted, and erased when it ends. */
export interface Held {
  readonly id: string;
  readonly identity: Identity;
  readonly proposer: Pick<Actor, 'id' | 'agent' | 'kind'>;
  /** Without the values that bindings dropped. */
  readonly proposal: Proposal;
  readonly at: string;
  readonly expiresAt: string;
  readonly holds: readonly Hold[];
  readonly approvals: readonly Approval[];
  /** What approvers are shown: the input of a named action after binding, and the writes. */
  readonly input?: Values;
  readonly writes: readonly Write[];
  readonly calls: readonly Call[];
  /** Where each supplied value came from, if there was a conversation. */
  readonly provenance?: readonly PlacedProvenance[];
  readonly recollection?: Recollection;
  /** The ids of its new records, which it keeps when it is decided again. */
  readonly newIds: readonly string[];
  /** What must come out the same then, or the approval has gone stale. */
  readonly pins: Pin;
}

export function openHolds({ holds, approvals }: Pick<Held, 'holds' | 'approvals'>): Hold[] {
  return holds.filter(({ key }) => !approvals.some((approval) => approval.holds.includes(key)));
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
