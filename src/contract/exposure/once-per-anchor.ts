import type { Node } from '../../expression/node.js';
import type { Reach } from '../reach/reach.js';
import { factsOf, operands } from '../reach/conditions.js';
import type { WritePath } from '../reach/write-path.js';

/**
 * The reference inputs whose record a call uses up: a rule asks for a state of it, an effect
 * always leaves that state, and no write by an agent alone returns to it.
 */
export function usedUpBy(writes: Reach, call: WritePath): string[] {
  const required = call.named ? factsOf(call, '', '').flatMap(({ node }) => operands(node, '&&')) : [];
  return required.flatMap((node) => {
    const [read, state] = node.kind === 'call' && node.name === '==' ? node.args : [];
    if (read?.kind !== 'select' || state?.kind !== 'literal' || read.type.kind !== 'string') return [];
    const { target: input, member } = read;
    if (input.kind !== 'variable' || input.type.kind !== 'record') return [];
    const { entity } = input.type;
    const isElse = (value: Node | undefined): boolean =>
      value?.kind === 'literal' && value.value !== state.value;
    const updates = writes.writing(entity, member).filter(({ operation }) => operation === 'update');
    const leaves = writes.unattended(entity).some(({ action, effect }) => {
      const { when, forEach, target } = effect?.definition ?? {};
      const written = target && effect?.inlined(target.node);
      return (
        action === call.action &&
        isElse(effect?.values.get(member)) &&
        !when &&
        !forEach &&
        written?.kind === 'variable' &&
        written.name === input.name
      );
    });
    const mayReturn =
      writes.mayName(entity) || !updates.every(({ effect }) => isElse(effect?.values.get(member)));
    return leaves && !mayReturn && call.entity.fields.has(input.name) ? [input.name] : [];
  });
}
