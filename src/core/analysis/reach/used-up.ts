import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import type { Field } from '../../contract/contract.js';
import type { Reach } from './reach.js';
import { agentMovesFrom, statesNeeded, statesOf } from './states.js';
import type { WritePath } from './write-path.js';

/**
 * The reference inputs whose record a call uses up: a rule or a transition asks for a state of it, an
 * effect always leaves that state, and no write by an agent alone returns to it.
 */
export function usedUpBy(reach: Reach, call: WritePath): string[] {
  const inputs = call.named ? [...call.entity.fields.values()] : [];
  return inputs.flatMap(({ name, shape }) => {
    if (shape.type !== 'reference' || reach.mayName(shape.entity)) return [];
    const { entity } = shape;
    const record: Node = {
      kind: 'variable',
      name,
      type: { kind: 'record', entity },
      span: { start: 0, end: 0 },
    };
    const sets = reach.unattended(entity).flatMap(({ action, effect }) => {
      const { when, forEach, target } = effect?.definition ?? {};
      if (action !== call.action || !effect || !target || when || forEach) return [];
      return canonicalText(effect.inlined(target.node)) === canonicalText(record) ? [...effect.values] : [];
    });
    const leaves = (field: Field | undefined, value: Node): boolean => {
      if (!field || value.kind !== 'literal' || statesOf(field).length === 0) return false;
      const reached = agentMovesFrom(reach, entity, field, [value.value]);
      return !statesNeeded(reach, call, record, field).some((state) => reached.has(state));
    };
    return sets.some(([field, value]) => leaves(reach.field(entity, field), value)) ? [name] : [];
  });
}
