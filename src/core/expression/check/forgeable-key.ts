import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { isJoined } from '../type.js';
import { childrenOf } from '../walk.js';

/** Refuses an id made with `+`, here or in a named value that it reads: `'a:b' + ':c'` is `'a' + ':b:c'`. */
export function forgeableKeyProblem(node: Node): ExpressionProblem | undefined {
  if (!isJoined(node.type) || isConstant(node)) return undefined;
  return {
    code: 'forgeable_key',
    message: "This id is joined with `+`, so a part that holds the separator could reach another's record.",
    hint: 'Join the parts with `key(…)`, as in `key(actor.user_name, number)`.',
    span: node.span,
  };
}

function isConstant(node: Node): boolean {
  return node.kind !== 'variable' && node.kind !== 'lookup' && childrenOf(node).every(isConstant);
}
