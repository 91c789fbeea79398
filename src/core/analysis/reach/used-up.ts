import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import type { Field } from '../../contract/contract.js';
import type { Reach } from './reach.js';
import { agentMovesFrom, statesNeeded, statesOf } from './states.js';
import type { WritePath } from './write-path.js';

/**
 * The reference inputs whose record a call uses up: a rule or a transition asks for a state of it, an
 * effect always leaves that state, and no write by an agent alone returns to it. Or an effect always takes an id
 * that is made from the record's alone.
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
    if (takesIdOf(reach, call, name, entity)) return [name];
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

/** As in `id: key(order)`, where no agent can free the id again. */
function takesIdOf(reach: Reach, call: WritePath, input: string, entity: string): boolean {
  // An application's table may take several spellings of one key.
  if (reach.contract.entities.get(entity)?.table) return false;
  const isFixed = (node: Node): boolean => {
    if (node.kind === 'variable') return node.name === input;
    if (node.kind === 'select')
      return node.member === 'id' && node.target.kind === 'variable' && isFixed(node.target);
    return (
      node.kind === 'literal' || (node.kind === 'call' && node.name === 'key' && node.args.every(isFixed))
    );
  };
  return reach.paths.some(({ action, role, operation, entity: created, effect }) => {
    const { when, forEach, target } = effect?.definition ?? {};
    if (action !== call.action || role !== call.role || operation !== 'create') return false;
    if (!effect || !target || when || forEach || !isFixed(effect.inlined(target.node))) return false;
    return reach.unattended(created.name).every((path) => path.operation !== 'delete');
  });
}
