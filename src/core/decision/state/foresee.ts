import type { Action } from '../../contract/contract.js';
import { asId } from '../../values/decimal.js';
import { own } from '../../values/value.js';
import { proposed } from '../stages/candidate.js';
import type { Proposal } from '../decision.js';
import type { Draft } from '../draft.js';
import { foreseeLimits } from '../stages/limit.js';
import { isRecordId } from './term.js';
import { drawnOn } from '../stages/totals.js';

/**
 * Asks at once for the keys that the stages would ask for one after another, so that a usual
 * proposal is loaded in one round. It only saves time: no verdict depends on it.
 */
export function foresee(draft: Draft, action: Action, proposal: Proposal): void {
  if (action.kind === 'named') {
    foreseeLimits(draft, action.name, '');
    for (const { entity, operation } of action.effects) foreseeLimits(draft, entity, operation);
    return;
  }
  const { entity, operation } = action;
  const { id } = proposal;
  const target = id === undefined ? null : draft.record(entity.name, id);
  foreseeLimits(draft, entity.name, operation);
  if (operation === 'delete') return;
  if (id !== undefined && isRecordId(id)) {
    for (const draw of entity.drawnBy) drawnOn(draft, draw, id);
  }
  for (const { name, shape, bind } of entity.indexedFields) {
    if (shape.type !== 'reference') continue;
    const anchorId =
      (bind ? undefined : asId(proposed(proposal, name))) ?? (target ? own(target.data, name) : undefined);
    if (typeof anchorId !== 'string' || !isRecordId(anchorId)) continue;
    draft.record(shape.entity, anchorId);
    for (const draw of entity.draws) {
      if (draw.reference === name) drawnOn(draft, draw, anchorId);
    }
  }
}
