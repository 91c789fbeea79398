import type { RecordAction } from '../../contract/contract.js';
import { authorizeChosenId, authorizeTarget, type RoleGrant } from '../stages/authz.js';
import { Candidate } from '../stages/candidate.js';
import { checkChosenId } from '../stages/check.js';
import type { Proposal } from '../decision.js';
import type { Draft } from '../draft.js';
import { denyUnknownFields } from '../stages/shape.js';
import { remove, save } from './write.js';

export function runRecordAction(
  draft: Draft,
  action: RecordAction,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): void {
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
  if (operation === 'update') {
    save(new Candidate(draft, entity, target.id, target), proposal, reached.grants);
  } else {
    denyUnknownFields(draft, proposal, new Map());
    remove(draft, entity, target);
  }
}
