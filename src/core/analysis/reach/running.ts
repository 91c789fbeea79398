import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import type { ActionEffect, NamedAction } from '../../contract/contract.js';

/** The effect that makes an assignment. */
export interface Assigner {
  readonly action: NamedAction;
  readonly effect: ActionEffect;
}

export interface RunningChange {
  readonly kind: 'number' | 'list';
  /** What decides the change: all that is added or taken away, and the conditions on the way. */
  readonly operands: readonly Node[];
}

/**
 * The change, if a field's new value is always its own with something added or taken away, as a balance or a
 * history is. `node` is what the effect assigns or, with no effect, the field's `bind`.
 */
export function runningChange(node: Node, field: string, by?: Assigner): RunningChange | undefined {
  const kind = isNumeric(node.type) ? 'number' : node.type.kind === 'list' ? 'list' : undefined;
  if (!kind || (by && by.effect.operation !== 'update')) return undefined;
  const resolved = (part: Node): Node => {
    const definition = part.kind === 'variable' ? by?.action.lets.get(part.name) : undefined;
    return definition ? resolved(definition.node) : part;
  };
  const target = by?.effect.target;
  const record = target ? canonicalText(resolved(target.node)) : 'old';

  const operands: Node[] = [];
  const changedBy = (operand: Node): boolean => operands.push(operand) > 0;
  // Lets can share a part many times over, so each is judged once.
  const known = new Map<Node, boolean>();
  const keepsOwn = (written: Node): boolean => {
    const part = resolved(written);
    const answer = known.get(part) ?? judge(part);
    known.set(part, answer);
    return answer;
  };
  const judge = (part: Node): boolean => {
    if (part.kind === 'select')
      return part.member === field && canonicalText(resolved(part.target)) === record;
    const [a, b, c] = part.kind === 'call' ? part.args : [];
    if (part.kind !== 'call' || !a || !b) return false;
    if (part.name === '?:' && c) return keepsOwn(b) && (isUpdate(a) || (keepsOwn(c) && changedBy(a)));
    if (part.name === '+')
      return keepsOwn(a) ? changedBy(b) : kind === 'number' && keepsOwn(b) && changedBy(a);
    return part.name === '-' && keepsOwn(a) && changedBy(b);
  };
  return keepsOwn(node) ? { kind, operands } : undefined;
}

function isUpdate(test: Node): boolean {
  return test.kind === 'has' && test.operand.kind === 'variable' && test.operand.name === 'old';
}
