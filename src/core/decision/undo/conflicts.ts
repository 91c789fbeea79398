/** The reasons for which a decision is not undone. Each is a denial that names the record in the way. */
import { blocksBy } from '../../analysis/anchors/blocks.js';
import type { Check, Contract, Entity } from '../../contract/contract.js';
import { referencesIn } from '../../contract/references.js';
import { compareNumbers } from '../../expression/compare.js';
import { referrersRead, type Referrers } from '../../expression/referrers.js';
import { nodesIn } from '../../expression/walk.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { own, type Values } from '../../values/value.js';
import { changedFields } from '../approval/outcome.js';
import type { Draft } from '../draft.js';
import type { StoredRecord, Write } from '../proposal.js';
import { reliedFields } from '../relied-fields.js';
import { Candidate, sameValue } from '../stages/candidate.js';
import { checkUnreferenced } from '../stages/check.js';
import { drawDown, drawnBy, drawnOn, keepAnchorsCovered } from '../stages/totals.js';
import { recordKey } from '../state/state.js';
import type { LastWrite, PastDecision, PastWrite } from './history.js';

export interface Conflict {
  readonly rule: string;
  readonly message: string;
}

/** Whether anything has written the record since: a decision that still stands, or the application that owns its table. */
export function changedSince(
  entity: Entity,
  { standsFor }: PastWrite,
  last: LastWrite | null,
  current: StoredRecord | null,
): Conflict | undefined {
  if (last?.decision !== standsFor)
    return {
      rule: 'changed',
      message: `This ${entity.name} has been changed since, by a decision that stands.`,
    };
  const isAsLeft =
    last.data && current
      ? !entity.table || isSameRow(entity, last.data, current.data, last.isOlder)
      : !last.data && !current;
  return isAsLeft
    ? undefined
    : { rule: 'changed', message: `The application has changed this ${entity.name} since.` };
}

/** With `isOlder`, a field that `logged` lacks may only have been mapped since. */
export function isSameRow({ fields }: Entity, logged: Values, row: Values, isOlder: boolean): boolean {
  return [...fields.keys()].every(
    (name) => sameValue(own(logged, name), own(row, name)) || (isOlder && own(logged, name) === undefined),
  );
}

/** What the undo's write would break. Call it once all of the undo's writes are among the draft's. */
export function brokenBy(
  draft: Draft,
  past: PastDecision,
  entity: Entity,
  write: Write,
): Conflict | undefined {
  const candidate = new Candidate(draft, entity, write.id, undefined);
  if (write.operation === 'delete') checkUnreferenced(candidate);
  else keepAnchorsCovered(candidate, write);
  if (write.operation !== 'delete' && past.newlyDrawing.includes(entity.name)) drawDown(candidate, write);
  const [found] = [...candidate.findings.of('check'), ...candidate.findings.of('limit')];
  if (found || write.operation === 'delete') return found;
  return (
    lostReferent(draft, entity, write) ?? overdrawn(draft, entity, write) ?? brokenCheck(draft, entity, write)
  );
}

function lostReferent(draft: Draft, entity: Entity, { data, before = {} }: Write): Conflict | undefined {
  const gone = [...entity.fields.values()].flatMap(({ name, shape }) => {
    const held = new Set(
      referencesIn(shape, own(before, name)).map((each) => recordKey(each.entity, each.id)),
    );
    return referencesIn(shape, own(data, name))
      .filter((each) => !held.has(recordKey(each.entity, each.id)) && !draft.record(each.entity, each.id))
      .map((each) => `${entity.name}.${name} would refer to a ${each.entity} that no longer exists.`);
  });
  return gone[0] === undefined ? undefined : { rule: 'reference', message: gone[0] };
}

/** A restored amount was never given back, so it is not drawn again. But an application may have spent it meanwhile. */
function overdrawn(draft: Draft, entity: Entity, write: Write): Conflict | undefined {
  const draw = entity.draws.find((each) => {
    const id = own(write.data, each.reference);
    if (each.fact || typeof id !== 'string' || !drawnBy(write, each)) return false;
    const [drawn, anchor] = [drawnOn(draft, each, id), draft.record(each.anchorEntity, id)];
    const cap = anchor && own(anchor.data, each.anchorField);
    return typeof cap !== 'string' || compareNumbers(drawn, cap) > 0;
  });
  return (
    draw && {
      rule: 'draws_down',
      message: `${draw.anchorEntity}.${draw.anchorField} no longer covers this ${entity.name}'s ${draw.field}.`,
    }
  );
}

/**
 * The checks that hold a record against its neighbours, such as "no two bookings overlap". Others may have been
 * allowed only because the record was gone. Any other check judged a proposal, and the restored version has passed it.
 */
function neighbourChecks({ checks }: Entity): Check[] {
  return checks.filter(
    ({ assert, enforcement }) =>
      enforcement.effect === 'deny' &&
      !['actor', 'now', 'old', 'conversation'].some((name) => assert.variables.has(name)) &&
      nodesIn(assert.node).some((node) => referrersRead(node)),
  );
}

/** The lists of referrers that an undo may read. */
export function listsReadByUndo({ entities }: Contract): Referrers[] {
  return [...entities.values()]
    .flatMap(neighbourChecks)
    .flatMap(({ assert }) => nodesIn(assert.node).flatMap((node) => referrersRead(node) ?? []));
}

function brokenCheck(
  draft: Draft,
  entity: Entity,
  { id, operation, data, before }: Write,
): Conflict | undefined {
  const holdsOf = ({ assert }: Check, values: Values): boolean => {
    const candidate = new Candidate(draft, entity, id, undefined);
    Object.assign(candidate.data, values);
    return assert.evaluate({ ...candidate.context(), mayRead: () => true }) === true;
  };
  const check = neighbourChecks(entity).find(
    (each) => each.on.includes(operation) && !holdsOf(each, data) && (!before || holdsOf(each, before)),
  );
  return check && { rule: check.name, message: check.message };
}

/**
 * A call stays made, so what it drew must stay drawn. A total does that by itself. A balance that the action lowered
 * does not, nor a record that its rules count or add up, nor a status or a record by which an action with no total is kept from being made twice.
 */
export function repeatsCall(
  contract: Contract,
  past: PastDecision,
  entity: Entity,
  write: Write,
): Conflict | undefined {
  const action = contract.actions.get(past.action ?? '');
  if (!past.hasActed || action?.kind !== 'named') return undefined;
  const subjects = [
    action.input,
    ...action.effects.flatMap((each) => contract.entities.get(each.entity) ?? []),
  ];
  const hasTotal = subjects.some(({ draws }) => draws.length > 0);
  const relied = reliedFields(contract, action);
  const isGuard = (name: string): boolean => {
    const field = entity.fields.get(name);
    if (!field || !(relied.reads(entity.name, name) || relied.isCompared(entity.name, name))) return false;
    return !hasTotal || isNumberShape(field.shape);
  };
  const isMarker =
    !hasTotal &&
    (write.operation === 'create' ||
      action.effects.some(
        (each) => each.entity === entity.name && each.operation === 'create' && each.target,
      ));
  const isCounted =
    write.operation === 'delete' &&
    blocksBy(contract, entity.name).some(({ actions }) => actions.includes(action.name));
  const field = write.operation === 'update' ? changedFields(write).find(isGuard) : undefined;
  if (write.operation === 'update' ? field === undefined : !isMarker && !isCounted) return undefined;
  const what = field === undefined ? `this ${entity.name}` : `${entity.name}.${field}`;
  return {
    rule: 'call_made',
    message: `Its call cannot be taken back, and undoing the write to ${what} would let it be made again.`,
  };
}
