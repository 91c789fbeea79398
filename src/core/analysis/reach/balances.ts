import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Entity } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { flowOf } from './flow.js';
import { actionFrame } from './frames.js';
import { isStamp, usesUp } from './gains.js';
import type { Reach } from './reach.js';
import type { WritePath } from './write-path.js';

/**
 * Whether agents change the field only by spending: it is a balance that they draw on, what they have spent of
 * a stored cap, the time of the last spend, or is bound to these. A total that they add items to is none.
 */
export function onlyTracksSpending(reach: Reach, entity: Entity, name: string): boolean {
  if (!reach.canChange(entity.name, name)) return true;
  const field = entity.fields.get(name);
  if (!field || reach.canReplace(entity.name)) return false;
  const updatesOf = (each: string): WritePath[] =>
    reach
      .pathsTo(entity.name)
      .filter(({ operation, grant }) => operation === 'update' && grant.fields?.has(each) !== false);
  if (field.bind) {
    // A `bind` may follow itself through `old`, so the walk keeps to a set.
    const names = new Set([name]);
    for (const each of names) for (const operand of operandsOfBind(entity, each)) names.add(operand);
    return [...names].every(
      (each) => entity.fields.get(each)?.bind !== undefined || onlyTracksSpending(reach, entity, each),
    );
  }
  const updates = updatesOf(name);
  if (!isNumberShape(field.shape)) {
    const isSpend = ({ effect }: WritePath): boolean => {
      const value = effect?.values.get(name);
      const others = [...(effect?.values.keys() ?? [])].filter((each) => isNumber(entity, each));
      return !!value && isStamp(value) && others.some((each) => onlyTracksSpending(reach, entity, each));
    };
    return updates.every(isSpend);
  }
  if (!updates.every((path) => reach.runs(path, name))) return false;
  return (
    updates.every((path) => usesUp(reach, path, name, 'rises')) ||
    updates.some((path) => isHeldTo(reach, path, name))
  );
}

/** Whether a rule lets the write use the field up only so far: to nothing, or to a cap in the same record. */
function isHeldTo(reach: Reach, path: WritePath, name: string): boolean {
  const { entity, effect } = path;
  const isCap = (other: string): boolean =>
    other !== name && isNumber(entity, other) && !reach.canSet(entity.name, other);
  const ofAction = (effect?.action.checks ?? []).some(({ assert }) => {
    const sources = effect ? flowOf(assert.node, actionFrame(effect.action)).sources : [];
    const reads = sources
      .filter((source) => source.kind === 'field')
      .filter((read) => read.entity === entity.name);
    return reads.some(
      ({ field, sense }) =>
        field === name &&
        usesUp(reach, path, name, sense) &&
        (sense === 'rises' || reads.some((other) => other.sense === 'rises' && isCap(other.field))),
    );
  });
  const ofEntity = [
    ...entity.checks.map(({ assert }) => assert),
    ...[...entity.fields.values()].flatMap(({ assert, bind }) => assert ?? bind ?? []),
  ];
  return ofAction || ofEntity.some(({ variables }) => variables.has(name) && [...variables].some(isCap));
}

function isNumber({ fields }: Entity, name: string): boolean {
  const shape = fields.get(name)?.shape;
  return !!shape && isNumberShape(shape);
}
