import { flagIn, isFlagCall } from '../../expression/builtins/flags.js';
import type { Node } from '../../expression/node.js';
import { implies } from '../exposure/implies.js';

/** What raising a flag can do to a condition. */
export type FlagDirection = 'none' | 'to_true' | 'to_false' | 'unproved';

/** `ofLet` is asked only about a `let` that reads a flag. */
export function directionOf(node: Node, ofLet: (name: string) => FlagDirection): FlagDirection {
  if (!flagIn(node)) return 'none';
  const of = (part: Node): FlagDirection => directionOf(part, ofLet);
  if (node.kind === 'variable') return ofLet(node.name);
  if (node.kind === 'comprehension')
    return ['all', 'exists'].includes(node.macro) && !flagIn(node.target) ? of(node.body) : 'unproved';
  if (node.kind !== 'call') return 'unproved';
  if (isFlagCall(node)) return node.args.some(flagIn) ? 'unproved' : 'to_true';

  const [a, b, c] = node.args;
  if (a && node.name === '!') return reversed(of(a));
  if (!a || !b) return 'unproved';
  if (node.name === '&&' || node.name === '||') return joined(of(a), of(b));
  if (node.name === '==' || node.name === '!=') {
    const [constant, other] = a.kind === 'literal' ? [a, b] : [b, a];
    if (constant.kind !== 'literal' || typeof constant.value !== 'boolean') return 'unproved';
    return constant.value === (node.name === '==') ? of(other) : reversed(of(other));
  }
  if (!c || node.name !== '?:' || node.type.kind !== 'boolean') return 'unproved';
  return joined(ofSwitch(of(a), b, c), joined(of(b), of(c)));
}

/** Going from one branch to the other has a direction only if one is the stricter. */
function ofSwitch(test: FlagDirection, then: Node, otherwise: Node): FlagDirection {
  if (test === 'none' || implies(otherwise, then)) return test;
  return implies(then, otherwise) ? reversed(test) : 'unproved';
}

function reversed(direction: FlagDirection): FlagDirection {
  return direction === 'to_true' ? 'to_false' : direction === 'to_false' ? 'to_true' : direction;
}

function joined(a: FlagDirection, b: FlagDirection): FlagDirection {
  if (a === 'none' || b === 'none') return a === 'none' ? b : a;
  return a === b ? a : 'unproved';
}
