import type { Contract } from '../../contract/contract.js';
import { actorOf, type Actor } from '../actor.js';
import { outcomeDiffers } from '../stages/approval.js';
import { decide } from '../decide.js';
import type { Decision, Finding, Review, Unchanged } from '../decision.js';
import { missingKeys, type Undecided } from '../missing.js';
import { Draft, type DecisionContext } from '../draft.js';
import { fingerprintOf } from './fingerprint.js';
import { openHolds, standingOf, unexpired, type Held } from './held.js';
import { Tables, type State } from '../state/state.js';
import { refuse } from '../verdict.js';
import { awaitedFrom, holdsFor } from './approvers.js';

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
  context: DecisionContext,
): Decision | Undecided | Unchanged {
  const notAllowed = (): Decision => refusal(new Draft(contract, reviewer, state, context), id, verdict);
  if (reviewer.kind !== 'human') return notAllowed();
  const held = state.get('held', id);
  if (!held) return held === null ? { kind: 'unchanged', id } : missingKeys([{ table: 'held', key: id }]);
  if (holdsFor(contract, reviewer, held).length === 0) return notAllowed();
  if (context.now >= held.expiresAt) return expired(held);
  const { userName } = held.identity;
  const inbox = state.get('inboxes', userName);
  if (!inbox) return missingKeys([{ table: 'inboxes', key: userName }]);
  const others = unexpired(inbox, context.now).filter((entry) => entry.id !== id);
  if (verdict === 'reject') {
    const proposer = actorOf(contract, held.identity);
    const fingerprint = fingerprintOf(contract, proposer, held.proposal, context.keyedHash);
    const entry = { id, fingerprint, expiresMs: Date.parse(held.expiresAt), rejected: true };
    const decision = endHeld(
      held,
      { verdict, by: reviewer.id, rules: [] },
      'rejected',
      'An approver rejected it.',
    );
    decision.updates.set('inboxes', userName, [...others, entry]);
    return { ...decision, rejection: { fingerprint, reason } };
  }

  const settled = awaitedFrom(contract, reviewer, held);
  if (settled.length === 0) return { kind: 'unchanged', id };
  const approval = {
    by: reviewer.id,
    user: reviewer.identity.userName,
    at: context.now,
    standing: standingOf(reviewer, held.identity),
    holds: settled.map(({ key }) => key),
  };
  const approving = { ...held, approvals: [...held.approvals, approval] };
  const made = { verdict, by: reviewer.id, rules: settled.map(({ rule }) => rule) };
  if (openHolds(approving).length > 0) return stillHeld(approving, made);

  const decision = decideApproved(contract, approving, made, state, context);
  if (decision.kind === 'undecided') return decision;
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
  context: DecisionContext,
): Decision | Undecided {
  const proposer = actorOf(contract, approving.identity);
  const decideAt = (now: string): Decision | Undecided =>
    decide(contract, proposer, approving.proposal, state, { ...context, now, approving });
  const present = decideAt(context.now);
  if (present.kind === 'undecided' || present.outcome !== 'allowed' || context.now === approving.at)
    return present;
  const asShown = decideAt(approving.at);
  if (asShown.kind === 'undecided' || asShown.outcome === 'allowed') return asShown;
  return endHeld(approving, made, 'stale', `${outcomeDiffers} Propose it again.`);
}

export function expire(id: string, state: State, { now }: DecisionContext): Decision | Undecided | Unchanged {
  const held = state.get('held', id);
  if (held === undefined) return missingKeys([{ table: 'held', key: id }]);
  return held && now >= held.expiresAt ? expired(held) : { kind: 'unchanged', id };
}

/** An undo ends a proposal that still waits, so that nobody approves it afterwards. */
export function withdraw(draft: Draft, id: string): Decision | Undecided | Unchanged {
  const held = draft.load('held', id);
  const inbox = held ? draft.load('inboxes', held.identity.userName) : [];
  if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
  if (!held) return { kind: 'unchanged', id };
  const made = { verdict: 'reject', by: draft.actor.id, rules: [] } as const;
  const decision = endHeld(held, made, 'undone', "A person has undone this agent's work.");
  decision.updates.set(
    'inboxes',
    held.identity.userName,
    inbox.filter((entry) => entry.id !== id),
  );
  return decision;
}

/** An attempt by someone who may not review is a denial of its own. The proposal stays as it is. */
function refusal(draft: Draft, id: string, verdict: string): Decision {
  const message = `Only one of its approvers, with a human token, may ${verdict} a proposal.`;
  return refuse(draft, `proposal:${verdict}`, 'authz', { rule: 'grant', field: 'id', value: id, message });
}

function expired(held: Held): Decision {
  return endHeld(held, { verdict: 'expire', by: null, rules: [] }, 'expired', 'Nobody approved it in time.');
}

export function endHeld(held: Held, made: Review, rule: string, message: string): Decision {
  const findings = [{ stage: 'approval', rule, field: null, effect: 'deny', message } as const];
  return {
    ...continued(held, made),
    outcome: 'denied',
    findings,
    updates: new Tables().set('held', held.id, null),
  };
}

function stillHeld(held: Held, made: Review): Decision {
  return {
    ...continued(held, made),
    outcome: 'pending',
    findings: confirmationsOf(held),
    updates: new Tables().set('held', held.id, held),
  };
}

/** A finding for each approval that is still awaited. */
export function confirmationsOf(held: Held): Finding[] {
  return openHolds(held).map(({ rule, message }) => ({
    stage: 'approval',
    rule,
    field: null,
    effect: 'confirm',
    message,
  }));
}

function continued(held: Held, made: Review): Omit<Decision, 'outcome' | 'findings' | 'updates'> {
  const { id, proposer, proposal } = held;
  return {
    kind: 'decided',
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
