import type { Entity } from '../../contract/contract.js';
import { authorizeFields, authorizeResult, type RoleGrant } from '../stages/authz.js';
import { applyBindings } from '../stages/param-binding.js';
import { Candidate } from '../stages/candidate.js';
import { checkUnreferenced, runEntityChecks } from '../stages/check.js';
import type { Proposal, StoredRecord } from '../decision.js';
import type { Draft } from '../draft.js';
import { markOrigins } from '../origins/mark-origins.js';
import { takeInput } from '../stages/shape.js';
import { drawDown, keepAnchorsCovered } from '../stages/totals.js';
import { checkTransitions } from '../stages/transitions.js';

/**
 * Creates or updates one record by its entity's rules. An effect has no `grants`.
 *
 * Bindings need typed values, and a grant's condition needs bound ones, so the first three stages
 * interleave. `conclude` reports them in the pipeline's order.
 */
export function save(candidate: Candidate, proposal: Proposal, grants?: readonly RoleGrant[]): void {
  const { draft, entity } = candidate;
  takeInput(candidate, proposal);
  const covering = grants && authorizeFields(candidate, proposal, grants);
  if (covering?.length === 0) return;
  applyBindings(candidate, proposal);
  if (covering) authorizeResult(candidate, covering);
  if (!draft.reachesLimits()) return;

  runEntityChecks(candidate, candidate.old ? 'update' : 'create');
  checkTransitions(candidate, proposal);
  markOrigins(candidate);
  const write = candidate.toWrite();
  draft.write(write);
  drawDown(draft, entity, write);
  if (proposal.id !== undefined) keepAnchorsCovered(draft, entity, write);
}

export function remove(draft: Draft, entity: Entity, target: StoredRecord): void {
  runEntityChecks(new Candidate(draft, entity, target.id, target), 'delete');
  draft.write({ ...target, operation: 'delete', version: target.version + 1, before: target.data });
  checkUnreferenced(draft, entity, target.id);
}
