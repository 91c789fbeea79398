import type { Action, Contract } from '../contract/contract.js';
import type { Actor } from './actor.js';
import { denyIfStale, hold } from './approval.js';
import {
  authorizeChosenId,
  authorizeFields,
  authorizeResult,
  authorizeTarget,
  denyUngranted,
  grantsFor,
  type RoleGrant,
} from './authz.js';
import { applyBindings } from './binding.js';
import { Candidate } from './candidate.js';
import { checkChosenId, checkUnreferenced, runChecks } from './checks.js';
import { conclude } from './conclude.js';
import type { Decision, Proposal, StoredRecord } from './decision.js';
import { Draft, type Occasion } from './draft.js';
import { foresee } from './foresee.js';
import { denyIfFrozen } from './freeze.js';
import type { Held } from './held.js';
import { applyLimits } from './limits.js';
import { pinOfCandidate } from './pins.js';
import { denyUnknownFields, takeInput } from './shape.js';
import type { Need, State } from './state.js';
import { drawDown, keepAnchorsCovered } from './totals.js';

/** The keys to load before asking again. */
export interface Undecided {
  readonly needs: readonly Need[];
}

/** Decides a proposal, or names the keys that it still needs. It changes nothing. */
export function decide(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  state: State,
  occasion: Occasion,
): Decision | Undecided {
  const draft = new Draft(contract, actor, state, occasion, proposal.dryRun);
  const action = contract.actions.get(proposal.action);
  const grants = action ? grantsFor(draft, action) : [];
  let held: Held | undefined;
  denyIfFrozen(draft);
  if (!action || grants.length === 0) denyUngranted(draft, proposal, action);
  if (action && !draft.denied) {
    foresee(draft, action, proposal);
    if (draft.needs.length === 0) held = runStages(draft, action, proposal, grants);
  }
  return draft.needs.length > 0 ? { needs: draft.needs } : conclude(draft, action?.name ?? null, held);
}

function runStages(
  draft: Draft,
  action: Action,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): Held | undefined {
  writeRecord(draft, action, proposal, grants);
  if (draft.reachesLimits) applyLimits(draft);
  if (draft.denied) return undefined;
  if (draft.approving) denyIfStale(draft, draft.approving);
  return !draft.approving && draft.holds.length > 0 ? hold(draft, action, proposal) : undefined;
}

function writeRecord(draft: Draft, action: Action, proposal: Proposal, grants: readonly RoleGrant[]): void {
  const { entity, operation } = action;
  if (operation === 'create') {
    authorizeChosenId(draft, proposal);
    if (draft.denied) return;
    if (proposal.id !== undefined) checkChosenId(draft, entity, proposal.id);
    save(new Candidate(draft, entity, proposal.id ?? draft.newRecordId(), undefined), proposal, grants);
    return;
  }
  const reached = authorizeTarget(draft, action, proposal, grants);
  if (!reached) return;
  const { target } = reached;
  if (operation === 'update') save(new Candidate(draft, entity, target.id, target), proposal, reached.grants);
  else remove(draft, action, proposal, target);
}

// Bindings need typed values, and a grant's condition needs bound ones, so the first three stages
// interleave. `conclude` reports them in the pipeline's order.
function save(candidate: Candidate, proposal: Proposal, grants: readonly RoleGrant[]): void {
  const { draft, entity } = candidate;
  takeInput(candidate, proposal);
  const covering = authorizeFields(candidate, proposal, grants);
  if (covering.length === 0) return;
  applyBindings(candidate, proposal);
  authorizeResult(candidate, covering);
  if (draft.denied) return;

  runChecks(candidate, candidate.old ? 'update' : 'create');
  draft.pins.push(() => pinOfCandidate(candidate, proposal));
  const write = candidate.toWrite();
  draft.writes.push(write);
  drawDown(draft, entity, write);
  if (proposal.id !== undefined) keepAnchorsCovered(draft, entity, write);
}

function remove(draft: Draft, { entity }: Action, proposal: Proposal, target: StoredRecord): void {
  denyUnknownFields(draft, proposal, new Map());
  runChecks(new Candidate(draft, entity, target.id, target), 'delete');
  draft.pins.push(() => [entity.name, target.id, target.data]);
  draft.writes.push({ ...target, operation: 'delete', version: target.version + 1, before: target.data });
  checkUnreferenced(draft, entity, target.id);
}
