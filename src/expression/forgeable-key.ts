import type { ExpressionProblem } from './expression.js';
import type { Node } from './node.js';
import { isJoined } from './type.js';
import { freeVariables } from './walk.js';

/** Refuses an id made with `+`, here or in a named value that it reads: `'a:b' + ':c'` is `'a' + ':b:c'`. */
export function forgeableKeyProblem(node: Node): ExpressionProblem | undefined {
  if (!isJoined(node.type) || freeVariables(node).size === 0) return undefined;
  return {
    code: 'forgeable_key',
    message: "This id is joined with `+`, so a part that holds the separator could reach another's record.",
    hint: 'Join the parts with `key(…)`, as in `key(actor.user_name, number)`.',
    span: node.span,
  };
}
