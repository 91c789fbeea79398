import type { Action, Contract } from '../contract/contract.js';
import type { Actor } from './actor.js';
import {
  authorizeChosenId,
  authorizeFields,
  authorizeResult,
  authorizeTarget,
  denyUngranted,
  grantsFor,
  type HeldGrant,
} from './authz.js';
import { applyBindings } from './binding.js';
import { Candidate } from './candidate.js';
import { checkChosenId, checkUnreferenced, runChecks } from './checks.js';
import { conclude } from './conclude.js';
import type { Decision, Proposal, StoredRecord } from './decision.js';
import { Draft } from './draft.js';
import { foresee } from './foresee.js';
import { denyUnknownFields, takeInput } from './shape.js';
import type { Need, State } from './state.js';
import { drawDown, keepAnchorsCovered } from './totals.js';

/** What a pure function cannot make for itself. */
export interface Occasion {
  /** In the stored form of a datetime. */
  readonly now: string;
  /** An id that no record has had. */
  readonly newId: () => string;
}

/** Decides a proposal, or names the keys to load before asking again. It changes nothing. */
export function decide(
  contract: Contract,
  actor: Actor,
  proposal: Proposal,
  state: State,
  { now, newId }: Occasion,
): Decision | { readonly needs: readonly Need[] } {
  const draft = new Draft(contract, actor, state, now);
  const action = contract.actions.get(proposal.action);
  const grants = action ? grantsFor(draft, action) : [];
  if (action && grants.length > 0) {
    foresee(draft, action, proposal);
    if (draft.needs.length === 0) runStages(draft, action, proposal, grants, newId);
  } else {
    denyUngranted(draft, proposal, action);
  }
  return draft.needs.length > 0 ? { needs: draft.needs } : conclude(draft, action?.name ?? null);
}

function runStages(
  draft: Draft,
  action: Action,
  proposal: Proposal,
  grants: readonly HeldGrant[],
  newId: () => string,
): void {
  const { entity, operation } = action;
  if (operation === 'create') {
    authorizeChosenId(draft, proposal);
    if (draft.denied) return;
    if (proposal.id !== undefined) checkChosenId(draft, entity, proposal.id);
    save(new Candidate(draft, entity, proposal.id ?? newId(), undefined), proposal, grants);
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
function save(candidate: Candidate, proposal: Proposal, grants: readonly HeldGrant[]): void {
  const { draft, entity } = candidate;
  takeInput(candidate, proposal);
  const covering = authorizeFields(candidate, proposal, grants);
  if (covering.length === 0) return;
  applyBindings(candidate, proposal);
  authorizeResult(candidate, covering);
  if (draft.denied) return;

  runChecks(candidate);
  const write = candidate.toWrite();
  draft.writes.push(write);
  drawDown(draft, entity, write);
  if (proposal.id !== undefined) keepAnchorsCovered(draft, entity, write);
}

function remove(draft: Draft, { entity }: Action, proposal: Proposal, target: StoredRecord): void {
  denyUnknownFields(draft, proposal, new Map());
  draft.writes.push({ ...target, operation: 'delete', version: target.version + 1, before: target.data });
  checkUnreferenced(draft, entity, target.id);
}
