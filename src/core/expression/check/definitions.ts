import type { Environment } from '../expression.js';
import type { Node } from '../node.js';
import { extentOf, freeVariables, mapChildren, nodesIn, placedAt } from '../walk.js';

/** Variables that each join the one before to itself would double at every step. */
const maxJoinParts = 200;

/**
 * The text with each variable in `joins` replaced by how it was joined. One stays if it is too large, or if a
 * variable of an enclosing loop hides it or one of its parts.
 */
export function withJoinsWrittenOut(
  node: Node,
  environment: Environment,
  loopVariables: readonly string[] = [],
): Node {
  if (node.kind === 'call' && node.name === '+')
    return mapChildren(node, (part) => withJoinsWrittenOut(part, environment, loopVariables));
  if (node.kind !== 'variable') return node;
  const join = environment.joins?.get(node.name);
  if (!join || extentOf(join).parts > maxJoinParts) return node;
  const isHidden = [node.name, ...freeVariables(join)].some((name) => loopVariables.includes(name));
  return isHidden ? node : placedAt(node.span, join);
}

/** For what runs after a write: a part that reads a record may by then differ from the one that was joined. */
export function withSteadyJoins(environment: Environment): Environment {
  const readsRecord = (node: Node): boolean =>
    node.kind === 'lookup' || (node.kind === 'select' && node.target.type.kind === 'record');
  const joins = [...(environment.joins ?? [])].filter(
    ([, join]) => extentOf(join).parts <= maxJoinParts && !nodesIn(join).some(readsRecord),
  );
  return { ...environment, joins: new Map(joins) };
}
