import type { Action, Contract } from '../contract/contract.js';
import { maxSoughtValues } from '../provenance/provenance.js';
import { holds, type Actor } from './actor.js';
import { denyIfStale, hold } from './stages/approval.js';
import { attributeFindings } from './actions/attribution.js';
import { denyUngranted, grantsFor, type RoleGrant } from './stages/authz.js';
import { conclude } from './conclude.js';
import type { Decision, Proposal } from './decision.js';
import { Draft, type DecisionContext } from './draft.js';
import { foresee } from './state/foresee.js';
import { denyIfFrozen } from './freeze.js';
import type { Held } from './approval/held.js';
import { applyLimits } from './stages/limit.js';
import { runNamedAction } from './actions/named-action.js';
import { missingKeys, undecided, type Undecided } from './missing.js';
import { runRecordAction } from './actions/record-action.js';
import type { StateKey, State } from './state/state.js';
import { denyIfSuspended } from './stages/suspended.js';

/** Decides a proposal, or names the keys that it still needs. It changes nothing. */
export function decide(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  state: State,
  context: DecisionContext,
): Decision | Undecided {
  const draft = new Draft(contract, actor, state, context, proposal.dryRun);
  const action = contract.actions.get(proposal.action);
  const grants = action ? grantsFor(draft, action) : [];
  let held: Held | undefined;
  denyIfFrozen(draft);
  if (!action || grants.length === 0) denyUngranted(draft, proposal, action);
  else denyIfSuspended(draft, action.name);
  if (action && !draft.denied) {
    held = runStages(draft, action, proposal, grants);
    if (draft.missingKeys.length > 0) foresee(draft, action, proposal);
  }
  if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
  if (draft.missingConversation) return undecided(draft.missingConversation);
  if (draft.reads.excess) {
    // Past the bound every record reads as missing, so nothing else that the draft found is true.
    const refused = new Draft(contract, actor, state, context, proposal.dryRun);
    refused.deny('shape', { rule: 'max_length', field: null, message: draft.reads.excess });
    return conclude(refused, action?.name ?? null);
  }
  if (draft.missingFacts.length > 0 && !draft.denied)
    return undecided({ kind: 'facts', facts: draft.missingFacts });
  if (mayEscapeFreeze(draft)) {
    const unflagged = decide(contract, actor, proposal, state, { ...context, withoutFlags: true });
    if (unflagged.kind === 'undecided' || [...unflagged.updates.entries('freezes')].length > 0)
      return unflagged;
  }
  return conclude(draft, action?.name ?? null, held);
}

/**
 * The keys that a proposal will most likely need, found without deciding it. `undefined` for a named
 * action: only running it shows which records it reads.
 */
export function likelyKeys(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  state: State,
  context: DecisionContext,
): readonly StateKey[] | undefined {
  const action = contract.actions.get(proposal.action);
  if (action?.kind === 'named') return undefined;
  const draft = new Draft(contract, actor, state, context);
  denyIfFrozen(draft);
  draft.load('inboxes', actor.identity.userName);
  if (action && holds(actor, action.name)) foresee(draft, action, proposal);
  return draft.missingKeys;
}

/** A denial that a flag causes comes before the limits, and must not spare an agent the freeze that it has earned. */
function mayEscapeFreeze(draft: Draft): boolean {
  return (
    !draft.reachesLimits() &&
    !draft.dryRun &&
    draft.recall.foundFlag &&
    draft.contract.limits.some(({ enforcement }) => enforcement.effect === 'freeze')
  );
}

function runStages(
  draft: Draft,
  action: Action,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): Held | undefined {
  const subject = action.kind === 'named' ? action.input : action.entity;
  if (action.kind === 'named') runNamedAction(draft, action, proposal, grants);
  else runRecordAction(draft, action, proposal, grants);
  attributeFindings(draft, subject);
  if (draft.recall.isOverrun) {
    const message = `The rules ask about more than ${maxSoughtValues} values of the conversation. Propose less at once.`;
    draft.deny('shape', { rule: 'max_length', field: null, message });
  }
  if (draft.missingFacts.length > 0) return undefined;
  if (draft.reachesLimits()) applyLimits(draft);
  if (draft.lastObjection && !draft.denied) draft.deny('check', draft.lastObjection);
  if (draft.denied || draft.missingKeys.length > 0) return undefined;
  if (draft.approving) denyIfStale(draft, action, draft.approving);
  return !draft.approving && draft.holds.length > 0 ? hold(draft, action, proposal) : undefined;
}
