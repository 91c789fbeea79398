/**
 * People are asked once. Each user's inbox lists what is held for them and what was lately rejected, by
 * fingerprint, so that the same proposal again gets the same answer.
 */
import assert from 'node:assert';
import type { Contract } from '../../contract/contract.js';
import { holds, type Actor } from '../actor.js';
import { decide } from '../decide.js';
import type { Decision, Proposal, Unchanged } from '../decision.js';
import { keysMissing, missingKeys, type Undecided } from '../missing.js';
import { Draft, type DecisionContext } from '../draft.js';
import { fingerprintOf, formerFingerprints } from './fingerprint.js';
import { frozenDenial } from '../freeze.js';
import { unexpired, type InboxEntry } from './held.js';
import { confirmationsOf } from './review.js';
import { Tables, type State } from '../state/state.js';
import { withRuleNames } from '../actions/given-input.js';
import { withJsonTextRead } from '../json-text.js';
import { capFindings, refuse } from '../verdict.js';
import { isOutdated } from './approvers.js';

/** Decides a proposal, and holds it only if the same one is neither held nor lately rejected. */
export function proposeOnce(
  contract: Contract,
  actor: Actor,
  given: Proposal,
  state: State,
  context: DecisionContext,
): Decision | Undecided | Unchanged {
  // First of all, so that a rejected proposal is still the same one when it is spelt as text.
  const proposal = withRuleNames(contract, withJsonTextRead(contract, given));
  const { userName } = actor.identity;
  const stored = state.get('inboxes', userName);
  if (!stored) {
    const attempt = decide(contract, actor, proposal, state, context);
    return missingKeys([{ table: 'inboxes', key: userName }, ...keysMissing(attempt)]);
  }
  const inbox = stored.length === 0 ? stored : unexpired(stored, context.now);
  const fingerprint = (): string => fingerprintOf(contract, actor, proposal, context.keyedHash);
  const sought = inbox.length > 0 && holds(actor, proposal.action) ? fingerprint() : undefined;
  // A rejection outlasts a rename. What was held before one can no longer be approved, so it is asked anew.
  const former = sought === undefined ? [] : formerFingerprints(contract, actor, proposal, context.keyedHash);
  const same = inbox.filter(
    ({ fingerprint: each, rejected }) => each === sought || (rejected && former.includes(each ?? '')),
  );
  const earlier = same.find(({ rejected }) => rejected) ?? same[0];
  if (earlier?.rejected)
    return denyAgain(new Draft(contract, actor, state, context, proposal.dryRun), proposal, earlier);

  const decision = decide(contract, actor, proposal, state, context);
  if (decision.kind === 'undecided' || proposal.dryRun) return decision;
  if (earlier) return asHeld(contract, decision, earlier, inbox, state);
  if (!decision.held) return decision;
  const { id, expiresAt } = decision.held;
  const entry = {
    id,
    fingerprint: sought ?? fingerprint(),
    expiresMs: Date.parse(expiresAt),
    rejected: false,
  };
  decision.updates.set('inboxes', userName, [...inbox, entry]);
  return decision;
}

/** A rejected proposal is denied without running the rules: they might allow it by now, against the approver's word. */
function denyAgain(draft: Draft, { action }: Proposal, { id }: InboxEntry): Decision | Undecided {
  const frozen = frozenDenial(draft);
  if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
  if (frozen) return refuse(draft, action, 'authz', frozen);
  const message = 'An approver rejected the same proposal. Tell the user, and do not propose it again.';
  return { ...refuse(draft, action, 'approval', { rule: 'rejected', field: null, message }), repeats: id };
}

/**
 * The answer to a proposal that is held already is the held one. If no rule holds it any more, as when the user has
 * since typed the account, it is carried out under that id and leaves the inbox, so that it cannot be made twice.
 */
function asHeld(
  contract: Contract,
  decision: Decision,
  { id }: InboxEntry,
  inbox: readonly InboxEntry[],
  state: State,
): Decision | Undecided | Unchanged {
  const { outcome, findings } = decision;
  if (findings.some(({ stage, effect }) => stage === 'authz' || effect === 'freeze')) return decision;
  const overrides = findings.filter(({ effect }) => effect === 'override');
  if (outcome === 'denied' && overrides.length === 0) return { kind: 'unchanged', id };

  const held = state.get('held', id);
  if (held === undefined) return missingKeys([{ table: 'held', key: id }]);
  assert(held, 'An inbox lists only what is held.');
  if (decision.held && isOutdated(contract, held)) {
    // Nobody could approve it, so it is held again under the present rules, for the time that it has left.
    const renewed = { ...decision.held, id, expiresAt: held.expiresAt };
    return { ...decision, id, held: renewed, updates: new Tables().set('held', id, renewed) };
  }
  if (outcome !== 'allowed') {
    if (overrides.length === 0) return { kind: 'unchanged', id };
    // An attempt to set a bound field is a sign of a hijacked agent, so auditors see each one.
    const reported = capFindings([...overrides, ...confirmationsOf(held)]);
    return { ...decision, ...reported, id, outcome: 'pending', held, updates: new Tables(), repeats: id };
  }
  decision.updates.set('held', id, null).set(
    'inboxes',
    held.identity.userName,
    inbox.filter((entry) => entry.id !== id),
  );
  return { ...decision, id, held };
}
