import { operandsOfBind } from '../../contract/bind-operands.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Entity, Field, NamedAction } from '../../contract/contract.js';
import { reachOf } from '../../analysis/reach/reach.js';
import { runningChange, type Assigner } from '../../analysis/reach/running.js';
import type { WritePath } from '../../analysis/reach/write-path.js';
import type { Node } from '../../expression/node.js';
import type { Write } from '../decision.js';
import type { Draft } from '../draft.js';
import type { HeldWrite } from './held.js';
import { changedFields, isTimestamp } from './outcome.js';
import { recordKey } from '../state/state.js';

/** What decides the change, if a write only adds to this field or takes from it. */
export function operandsOfChange(entity: Entity, field: string, by?: Assigner): readonly Node[] | undefined {
  const bind = entity.fields.get(field)?.bind;
  const value = bind ?? by?.effect.set.get(field)?.value;
  return value && runningChange(value.node, field, bind ? undefined : by)?.operands;
}

/**
 * The draft's writes, each with the running balances of its record: the fields that this proposal only adds to
 * or takes from, and that its proposer cannot set, and the numbers that are bound to those, as `left` is to `cap - spent`.
 */
export function withRunningBalances(draft: Draft, action: NamedAction | undefined): HeldWrite[] {
  const records = new Map<string, { moved: Set<string>; replaced: Set<string>; isKept: boolean }>();
  const keyOf = ({ entity, id }: Write): string => recordKey(entity, id);
  draft.writes.forEach((write, place) => {
    const record = records.get(keyOf(write)) ?? { moved: new Set(), replaced: new Set(), isKept: true };
    records.set(keyOf(write), record);
    const entity = draft.contract.entities.get(write.entity);
    const effect = draft.steps[place]?.effect;
    const by = action && effect && 'set' in effect ? { action, effect } : undefined;
    record.isKept &&= write.operation === 'update';
    for (const name of changedFields(write)) {
      if (entity && operandsOfChange(entity, name, by)) record.moved.add(name);
      else if (!isTimestamp(write, name, draft.now) && !isBoundNumber(entity?.fields.get(name)))
        record.replaced.add(name);
    }
  });
  return draft.writes.map((write) => {
    const record = records.get(keyOf(write));
    if (!record?.isKept) return { ...write, running: [] };
    const running = [...record.moved].filter(
      (name) =>
        !record.replaced.has(name) &&
        !maySet(draft, write.entity, name) &&
        !(record.replaced.size > 0 && mayMoveOtherwise(draft, action, write.entity, name)),
    );
    const entity = draft.contract.entities.get(write.entity);
    const changed = changedFields(write);
    // Bound fields come after their operands.
    for (const { name } of entity?.boundFields.filter(isBoundNumber) ?? []) {
      const operands = entity ? operandsOfBind(entity, name).filter((each) => changed.includes(each)) : [];
      const follows = operands.length > 0 && operands.every((each) => running.includes(each));
      if (follows && changed.includes(name) && !record.moved.has(name)) running.push(name);
    }
    return { ...write, running };
  });
}

function isBoundNumber(field: Field | undefined): boolean {
  return field?.bind !== undefined && isNumberShape(field.shape);
}

function maySet({ contract, actor }: Draft, entity: string, field: string): boolean {
  if (reachOf(contract).canSet(entity, field)) return true;
  // Rules hold the proposals of people and services too, and what those can reach is in their own grants.
  if (actor.kind === 'agent' || contract.entities.get(entity)?.fields.get(field)?.bind) return false;
  const updates = actor.roles.flatMap(({ grants }) => grants.get(`${entity}.update`) ?? []);
  return updates.some(({ fields }) => fields?.has(field) ?? true);
}

/**
 * Whoever approves placing an order approves it at its total, and not only the postage that placing adds. So where
 * a proposal does more to a record than move its balances, being able to add to one is as good as setting it.
 */
function mayMoveOtherwise(
  draft: Draft,
  action: NamedAction | undefined,
  entity: string,
  field: string,
): boolean {
  const isOther = (path: WritePath): boolean => path.operation === 'update' && path.effect?.action !== action;
  return reachOf(draft.contract).writing(entity, field).some(isOther);
}
