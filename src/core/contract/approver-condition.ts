import type { Expression } from '../expression/expression.js';
import type { Node } from '../expression/node.js';
import { freeVariables, mapChildren, nodesIn } from '../expression/walk.js';

export const approverVariable = 'approver';

/**
 * The `when` of `approvers`, in two halves. What it reads of the proposal is worked out when that is held, so
 * that an inbox can ask the rest of each person without loading a record.
 */
export interface SplitCondition {
  /** Its largest parts that are the same for every approver. */
  readonly given: readonly Node[];
  /** The whole, with each of those as the variable `#0`, `#1` and so on. */
  readonly rest: Node;
}

export function splitCondition({ node: root, variables }: Expression): SplitCondition {
  const given: Node[] = [];
  const visit = (node: Node, known: readonly string[]): Node => {
    const free = [...freeVariables(node)];
    if (free.length === 0 && !nodesIn(node).some(readsRecord)) return node;
    if (free.every((name) => known.includes(name)))
      return { kind: 'variable', name: `#${given.push(node) - 1}`, type: node.type, span: node.span };
    return mapChildren(node, (child) => {
      const isBody = node.kind === 'comprehension' && child !== node.target;
      return visit(child, isBody ? known.filter((name) => name !== node.variable) : known);
    });
  };
  const rest = visit(
    root,
    [...variables].filter((name) => name !== approverVariable),
  );
  return { given, rest };
}

export function readsRecord(node: Node): boolean {
  return (
    node.kind === 'lookup' ||
    (node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id')
  );
}
