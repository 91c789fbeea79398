/**
 * Takes back one decision, whole or not at all, by a decision of its own. It puts back what was there, so it needs
 * no grant on the records, and passes their moves and immutable fields. It gives no total back, and draws none twice.
 */
import type { Entity } from '../../contract/contract.js';
import { holds } from '../actor.js';
import { withdraw } from '../approval/review.js';
import type { Decision, FindingWithValue, Unchanged, Write } from '../decision.js';
import type { Draft } from '../draft.js';
import { denial } from '../findings.js';
import { missingKeys, type Undecided } from '../missing.js';
import { recordKey } from '../state/state.js';
import { conclude, refuse } from '../verdict.js';
import { brokenBy, changedSince, repeatsCall, type Conflict } from './conflicts.js';
import { historyKey, isUndone, type LastWrite, type PastDecision, type PastWrite } from './history.js';
import { misfitIn, restoredData } from './restored-data.js';

export const undoGrant = 'agents.undo';
export const undoAction = 'agents:undo';

const losses = {
  not_kept: 'A version of this record has been erased, or is no longer kept.',
  contract: 'The contract has changed since, and no longer has a place for this record as it was.',
};

/** `unchanged` if there is nothing left of it to take back. */
export function undo(draft: Draft, past: PastDecision): Decision | Undecided | Unchanged {
  if (!holds(draft.actor, undoGrant)) {
    const message = `This ${draft.actor.kind} token does not hold ${undoGrant}.`;
    return refuse(draft, undoAction, 'authz', { rule: 'grant', field: null, message });
  }
  const undoes = { decision: past.id, original: past.original };
  if (past.proposerKind !== 'agent' && past.id === past.original) {
    const message = "Only an agent's decision, or an undo, can be undone.";
    return { ...refuse(draft, undoAction, 'authz', { rule: 'not_an_agent', field: null, message }), undoes };
  }
  if (past.isHeld) return withdraw(draft, past.id);
  if (past.readUnder !== draft.contract.id) {
    const message = 'The contract was changed just now. Run the undo again.';
    return { ...refuse(draft, undoAction, 'check', { rule: 'contract', field: null, message }), undoes };
  }

  const state = draft.load('undos', past.original);
  const findings = restore(draft, past);
  if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
  if (past.writes.length === 0 || isUndone(state, past)) return { kind: 'unchanged', id: past.id };
  if (findings.length > 0) return { ...conclude(draft, undoAction, { outcome: 'denied', findings }), undoes };
  draft.updates.set('undos', past.original, { last: draft.id, isUndone: !state?.isUndone });
  for (const write of draft.writes)
    draft.updates.set('lastWrites', historyKey(draft.contract, write), standing(write));
  return { ...conclude(draft, undoAction, { outcome: 'allowed', findings: [] }), undoes };
}

/** Adds the writes to the draft, last first, and returns the conflicts. */
function restore(draft: Draft, past: PastDecision): FindingWithValue[] {
  const findings: FindingWithValue[] = [];
  const report = ({ entity, id }: Pick<Write, 'entity' | 'id'>, { rule, message }: Conflict): void => {
    findings.push(denial('check', { rule, message, field: 'id', value: id, owner: entity }));
  };
  const made: [Entity, Write][] = [];
  for (const each of past.writes.toReversed()) {
    const entity = draft.contract.entities.get(each.entity);
    const lost = each.lost ?? 'contract';
    const result =
      entity && !each.lost ? inverseOf(draft, past, entity, each) : { rule: lost, message: losses[lost] };
    if ('rule' in result) report(each, result);
    else if (entity) {
      draft.write(result);
      made.push([entity, result]);
    }
  }
  if (findings.length > 0 || draft.isIncomplete) return findings;
  for (const [entity, write] of made) {
    const conflict = repeatsCall(draft.contract, past, entity, write) ?? brokenBy(draft, past, entity, write);
    if (conflict) report(write, conflict);
  }
  return findings;
}

function inverseOf(draft: Draft, past: PastDecision, entity: Entity, write: PastWrite): Write | Conflict {
  const { id, before, after, columns, created } = write;
  const current = draft.load('records', recordKey(entity.name, id));
  const last = lastWriteTo(draft, write);
  const conflict = changedSince(entity, write, last, current);
  if (conflict) return conflict;
  const version = ((current ?? last)?.version ?? 0) + 1;
  const common = { entity: entity.name, id, version, restores: write.follows ?? draft.id };
  if (!before) {
    const unmapped = created && { hashes: created.hashes, isUpdated: version > created.version + 1 };
    return { ...common, operation: 'delete', data: current?.data ?? {}, before: current?.data, unmapped };
  }

  const isContractNewer = past.contract !== draft.contract.id;
  const data = restoredData(draft, entity, { before, after, current: current?.data }, isContractNewer);
  if (entity.table && !current) {
    const message = `Not all of this ${entity.name}'s row was kept: it was too large, or has a column that the service may not read.`;
    return columns ? { ...common, operation: 'create', data, columns } : { rule: 'not_kept', message };
  }
  const misfit = misfitIn(entity, data, current?.data);
  if (misfit !== undefined)
    return { rule: 'contract', message: `${entity.name}.${misfit}, as it was, does not fit the contract.` };
  return current
    ? { ...common, operation: 'update', data, before: current.data }
    : { ...common, operation: 'create', data };
}

/** The store knows the committed writes. Those of the batch's earlier decisions come after them. */
export function lastWriteTo(draft: Draft, record: Pick<PastWrite, 'entity' | 'id'>): LastWrite | null {
  const recent = draft.state.uncommitted.findLast(
    ({ entity, id }) => id === record.id && entity === record.entity,
  );
  return recent ? standing(recent) : draft.load('lastWrites', historyKey(draft.contract, record));
}

/** A write that is no undo's is the work of a decision that is too new to be undone, so it needs no name. */
function standing({ restores = '', version, operation, data }: Write): LastWrite {
  return { decision: restores, version, data: operation === 'delete' ? null : data, isOlder: false };
}
