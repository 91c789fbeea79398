import type { Contract } from '../../contract/contract.js';
import { actorOf, type Actor } from '../actor.js';
import { outcomeDiffers } from '../stages/approval.js';
import { conclude } from '../conclude.js';
import { decide, type Undecided } from '../decide.js';
import type { Decision, Review } from '../decision.js';
import { Draft, type Occasion } from '../draft.js';
import { fingerprintOf } from './fingerprint.js';
import { mayApprove, openHolds, standingOf, unexpired, type Held } from './held.js';
import { Tables, type State } from '../state/state.js';

/** There is nothing to decide: the proposal is not, or no longer, in a state for it. */
export interface Moot {
  readonly moot: string;
  /** For an imported row that needs no log entry; `moot` is then its id. */
  readonly row?: Decision['row'];
}

export interface ReviewRequest {
  /** A lower-case UUID. */
  readonly id: string;
  readonly verdict: 'approve' | 'reject';
  /** Why it is rejected. The proposer is told. */
  readonly reason?: string;
}

/** The last approval decides the stored proposal again, as its proposer, on present state. */
export function review(
  contract: Contract,
  reviewer: Actor,
  { id, verdict, reason }: ReviewRequest,
  state: State,
  occasion: Occasion,
): Decision | Undecided | Moot {
  const refuse = (): Decision => refusal(new Draft(contract, reviewer, state, occasion), id, verdict);
  if (reviewer.kind !== 'human') return refuse();
  const held = state.get('held', id);
  if (!held) return held === null ? { moot: id } : { needs: [{ table: 'held', key: id }] };
  const standing = standingOf(reviewer, held.identity);
  if (!held.holds.some((hold) => mayApprove(standing, hold))) return refuse();
  if (occasion.now >= held.expiresAt) return expired(held);
  const { userName } = held.identity;
  const inbox = state.get('inboxes', userName);
  if (!inbox) return { needs: [{ table: 'inboxes', key: userName }] };
  const others = unexpired(inbox, occasion.now).filter((entry) => entry.id !== id);
  if (verdict === 'reject') {
    const proposer = actorOf(contract, held.identity);
    const fingerprint = fingerprintOf(contract, proposer, held.proposal, occasion.keyedHash);
    const entry = { id, fingerprint, expiresMs: Date.parse(held.expiresAt), rejected: true };
    const decision = ended(
      held,
      { verdict, by: reviewer.id, rules: [] },
      'rejected',
      'An approver rejected it.',
    );
    decision.updates.set('inboxes', userName, [...others, entry]);
    return { ...decision, rejection: { fingerprint, reason } };
  }

  const settled = openHolds(held).filter((hold) => mayApprove(standing, hold));
  if (settled.length === 0) return { moot: id };
  const approval = { by: reviewer.id, at: occasion.now, standing, holds: settled.map(({ key }) => key) };
  const approving = { ...held, approvals: [...held.approvals, approval] };
  const made = { verdict, by: reviewer.id, rules: settled.map(({ rule }) => rule) };
  if (openHolds(approving).length > 0) return stillHeld(approving, made);

  const decision = decideApproved(contract, approving, made, state, occasion);
  if ('needs' in decision) return decision;
  decision.updates.set('held', id, null);
  decision.updates.set('inboxes', userName, others);
  return { ...decision, proposer: held.proposer, held: approving, review: made };
}

/**
 * The rules must allow it at the present time. What commits is then worked out as of the proposal's time, so that
 * values which tell the time are written as they were shown. Both see the present records, totals and windows.
 */
function decideApproved(
  contract: Contract,
  approving: Held,
  made: Review,
  state: State,
  occasion: Occasion,
): Decision | Undecided {
  const proposer = actorOf(contract, approving.identity);
  const decideAt = (now: string): Decision | Undecided =>
    decide(contract, proposer, approving.proposal, state, { ...occasion, now, approving });
  const present = decideAt(occasion.now);
  if ('needs' in present || present.outcome !== 'allowed' || occasion.now === approving.at) return present;
  const asShown = decideAt(approving.at);
  if ('needs' in asShown || asShown.outcome === 'allowed') return asShown;
  return ended(approving, made, 'stale', `${outcomeDiffers} Propose it again.`);
}

export function expire(id: string, state: State, { now }: Occasion): Decision | Undecided | Moot {
  const held = state.get('held', id);
  if (held === undefined) return { needs: [{ table: 'held', key: id }] };
  return held && now >= held.expiresAt ? expired(held) : { moot: id };
}

/** An attempt by someone who may not review is a denial of its own. The proposal stays as it is. */
function refusal(draft: Draft, id: string, verdict: string): Decision {
  const message = `Only one of its approvers, with a human token, may ${verdict} a proposal.`;
  draft.deny('authz', { rule: 'grant', field: 'id', value: id, message });
  return conclude(draft, `proposal:${verdict}`);
}

function expired(held: Held): Decision {
  return ended(held, { verdict: 'expire', by: null, rules: [] }, 'expired', 'Nobody approved it in time.');
}

function ended(held: Held, made: Review, rule: string, message: string): Decision {
  const findings = [{ stage: 'approval', rule, field: null, effect: 'deny', message } as const];
  return {
    ...continued(held, made),
    outcome: 'denied',
    findings,
    updates: new Tables().set('held', held.id, null),
  };
}

function stillHeld(held: Held, made: Review): Decision {
  const findings = openHolds(held).map(
    ({ rule, message }) => ({ stage: 'approval', rule, field: null, effect: 'confirm', message }) as const,
  );
  return {
    ...continued(held, made),
    outcome: 'pending',
    findings,
    updates: new Tables().set('held', held.id, held),
  };
}

function continued(held: Held, made: Review): Omit<Decision, 'outcome' | 'findings' | 'updates'> {
  const { id, proposer, proposal } = held;
  return {
    id,
    proposer,
    action: proposal.action,
    dryRun: false,
    findingsOmitted: 0,
    writes: [],
    held,
    review: made,
  };
}
