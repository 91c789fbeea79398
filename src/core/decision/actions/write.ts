/** Takes one record through the stages that judge single records: authz, param_binding, shape and check. */
import assert from 'node:assert';
import type { RecordAction } from '../../contract/contract.js';
import { isUnfit } from '../../values/value.js';
import type { Proposal, Write } from '../decision.js';
import type { Draft } from '../draft.js';
import { markOrigins } from '../origins/mark-origins.js';
import { reliedFields } from '../relied-fields.js';
import {
  authorizeChosenId,
  authorizeFields,
  authorizeResult,
  authorizeTarget,
  type RoleGrant,
} from '../stages/authz.js';
import { Candidate } from '../stages/candidate.js';
import { checkChosenId, checkUnreferenced, runEntityChecks } from '../stages/check.js';
import { applyBindings } from '../stages/param-binding.js';
import { checkWrittenSize, denyUnknownFields, takeInput } from '../stages/shape.js';
import { drawDown, keepAnchorsCovered } from '../stages/totals.js';
import { checkTransitions } from '../stages/transitions.js';
import { checkDirections } from '../stages/directions.js';
import { newIdFor } from './new-id.js';

/** A create, update or delete that the caller proposes itself. */
export function runRecordAction(
  draft: Draft,
  action: RecordAction,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): void {
  const { entity, operation } = action;
  const reached =
    operation === 'create'
      ? authorizeChosenId(draft, entity, proposal, grants)
      : authorizeTarget(draft, action, proposal, grants);
  if (!reached) return;
  const candidate = new Candidate(draft, entity, proposal.id ?? newIdFor(draft, entity), reached.target);
  if (operation === 'delete') {
    denyUnknownFields(candidate, proposal, new Map());
    remove(candidate);
  } else save(candidate, proposal, reached.grants);
  draft.findings.addAll(candidate.findings);
}

/**
 * Creates or updates one record by its entity's rules. An effect has no `grants`.
 *
 * Bindings need typed values, and a grant's condition needs bound ones, so the record is built in that
 * order. Its checks run only once it is whole.
 */
export function save(candidate: Candidate, proposal: Proposal, grants?: readonly RoleGrant[]): void {
  const isIdChosen = proposal.id !== undefined;
  if (!candidate.old && isIdChosen) checkChosenId(candidate);
  takeInput(candidate, proposal);
  const covering = grants && authorizeFields(candidate, proposal, grants);
  if (covering?.length === 0) return;
  denyReplacingUnfit(candidate, proposal);
  applyBindings(candidate, proposal);
  if (covering) authorizeResult(candidate, covering);
  if (candidate.findings.deniesBeforeLimit) return;

  runEntityChecks(candidate, candidate.old ? 'update' : 'create');
  checkTransitions(candidate, proposal);
  checkDirections(candidate);
  markOrigins(candidate);
  const write = candidate.toWrite();
  addWrite(candidate, write);
  // A total is held against its anchor as that stands now: a later effect may change it.
  drawDown(candidate, write);
  if (isIdChosen) keepAnchorsCovered(candidate, write);
}

export function remove(candidate: Candidate): void {
  const { old } = candidate;
  assert(old, 'Only a stored record is deleted.');
  runEntityChecks(candidate, 'delete');
  addWrite(candidate, { ...old, operation: 'delete', version: old.version + 1, before: old.data });
  checkUnreferenced(candidate);
}

/** A move, an immutable field and an anchor are judged against the stored value, but only by a write that sets them. */
function denyReplacingUnfit(candidate: Candidate, { input, unset }: Proposal): void {
  const { draft, entity, old, findings } = candidate;
  if (!old || !entity.table || !draft.action) return;
  const relied = reliedFields(draft.contract, draft.action);
  for (const field of [...Object.keys(input), ...unset]) {
    if (!isUnfit(candidate.previous(field)) || !relied.isCompared(entity.name, field)) continue;
    draft.unfit ??= { record: old, field };
    findings.deny('shape', {
      rule: 'stored_value',
      field,
      message: `The stored ${field} does not fit the contract.`,
    });
  }
}

function addWrite(candidate: Candidate, write: Write): void {
  candidate.draft.write(write);
  checkWrittenSize(candidate);
}
