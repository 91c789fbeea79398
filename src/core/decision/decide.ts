import assert from 'node:assert';
import type { Action, Contract } from '../contract/contract.js';
import { runNamedAction } from './actions/named-action.js';
import { runRecordAction } from './actions/write.js';
import { holds, type Actor } from './actor.js';
import type { Decision, Proposal } from './decision.js';
import { Draft, type DecisionContext } from './draft.js';
import { isDenial, type Denial } from './findings.js';
import { frozenDenial } from './freeze.js';
import { missingKeys, undecided, type Undecided } from './missing.js';
import { hold, staleApproval } from './stages/approval.js';
import { authorizeAction, type RoleGrant } from './stages/authz.js';
import { applyLimits } from './stages/limit.js';
import { checkSoughtValues } from './stages/shape.js';
import { foresee } from './state/foresee.js';
import { mayRead } from './state/scope.js';
import type { State, StateKey } from './state/state.js';
import { conclude, refuse, Report, type Verdict } from './verdict.js';
import { returnedBy } from './answers/returns.js';

/** Decides a proposal, or says what is missing to decide it. It changes nothing. */
export function decide(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  state: State,
  context: DecisionContext,
): Decision | Undecided {
  const draft = new Draft(contract, actor, state, context, proposal.dryRun);
  const action = contract.actions.get(proposal.action);
  draft.action = action;
  draft.proposal = proposal;
  const grants = authorizeAction(draft, action, proposal);
  if (!action || grants.length === 0) {
    if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
    return conclude(draft, action?.name ?? null, { outcome: 'denied', findings: draft.findings.of('authz') });
  }

  const verdict = runStages(draft, action, proposal, grants);
  if (draft.missingKeys.length > 0) {
    foresee(draft, action, proposal);
    return missingKeys(draft.missingKeys);
  }
  if (draft.missingConversation) return undecided(draft.missingConversation);
  const unreadable = whyUnreadable(draft, verdict);
  if (unreadable) {
    // Records that exist have read as missing, so nothing else that the draft found is true.
    const fresh = new Draft(contract, actor, state, context, proposal.dryRun);
    return refuse(fresh, action.name, 'shape', unreadable);
  }
  if (!verdict) {
    assert(draft.missingFacts.length > 0, 'The stages stop short only when something is missing.');
    return undecided({ kind: 'facts', facts: draft.missingFacts });
  }
  if (mayEscapeFreeze(draft, verdict)) {
    const unflagged = decide(contract, actor, proposal, state, { ...context, withoutFlags: true });
    if (unflagged.kind === 'undecided' || [...unflagged.updates.entries('freezes')].length > 0)
      return unflagged;
  }
  return conclude(draft, action.name, verdict);
}

/**
 * The pipeline. The first stage that denies ends it. `undefined` if something is missing to go on.
 *
 * The first four stages judge single records, so their rules run as the action is worked out, on each
 * record in turn (actions/write.ts). The last two judge the action as a whole.
 */
function runStages(
  draft: Draft,
  action: Action,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): Verdict | undefined {
  if (action.kind === 'named') runNamedAction(draft, action, proposal, grants);
  else runRecordAction(draft, action, proposal, grants);
  checkSoughtValues(draft);
  const { findings } = draft;
  const report = new Report(findings.of('override'));

  if (report.deniedBy(findings.of('authz'))) return report.denied();
  if (report.deniedBy(findings.of('param_binding'))) return report.denied();
  if (report.deniedBy(findings.of('shape'))) return report.denied();
  if (report.deniedBy(findings.of('check'))) return report.denied();
  if (draft.missingFacts.length > 0) return undefined;
  if (report.deniedBy(applyLimits(draft))) return report.denied();
  if (draft.missingKeys.length > 0) return undefined;
  if (report.deniedBy(staleApproval(draft, action))) return report.denied();
  if (action.kind === 'named') draft.returned = returnedBy(draft, action);
  if (draft.holds.length > 0) return report.pending(hold(draft, action, proposal), findings.of('confirm'));
  return report.allowed();
}

function whyUnreadable(
  { reads, unfit, actor, now }: Draft,
  verdict: Verdict | undefined,
): Denial | undefined {
  if (reads.excess) return { rule: 'max_length', field: null, message: reads.excess };
  // A record that is out of the actor's scope must still look like one that does not exist.
  if (!unfit || (verdict?.outcome === 'denied' && !mayRead(actor, unfit.record, now))) return undefined;
  const message = `The stored ${unfit.record.entity}.${unfit.field} does not fit the contract, and a rule relies on it.`;
  return { rule: 'stored_value', field: null, message };
}

/**
 * A flagged message can get a proposal denied before the `limit` stage, where it might have frozen the agent.
 * A detector may only tighten a decision, so such a proposal is decided once more without the flags.
 */
function mayEscapeFreeze(draft: Draft, { findings }: Verdict): boolean {
  return (
    findings.some((finding) => isDenial(finding) && finding.stage !== 'limit') &&
    !draft.dryRun &&
    draft.conversation.foundFlag &&
    draft.contract.limits.some(({ enforcement }) => enforcement.effect === 'freeze')
  );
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
  frozenDenial(draft);
  draft.load('inboxes', actor.identity.userName);
  if (action && holds(actor, action.name)) foresee(draft, action, proposal);
  return draft.missingKeys;
}
