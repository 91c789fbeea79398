import { canonicalText } from '../../expression/canonical.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context, Evaluator } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { own } from '../../values/value.js';
import type { Candidate } from '../stages/candidate.js';
import type { Proposal } from '../decision.js';

const conditions = new WeakMap<Node, Evaluator>();

/**
 * Whether an effect gives this field a value, even the one that it has. `done ? 'closed' : ticket.state`
 * gives none while `done` is false. That must be spelt with the effect's own target: a value that merely
 * equals the stored one, as that of a second reference to the same record, may be the caller's choice.
 */
export function isSetByEffect({ draft, cause }: Candidate, { input }: Proposal, name: string): boolean {
  const assigned = cause?.effect.set.get(name);
  if (!cause || !assigned || own(input, name) === undefined) return false;
  const { action, effect, sources } = cause;
  const definitionOf = (node: Node): Node | undefined =>
    node.kind === 'variable' ? action.lets.get(node.name)?.node : undefined;
  const spelling = (node: Node): string => {
    const definition = definitionOf(node);
    return definition ? spelling(definition) : canonicalText(node);
  };
  const keeps = (node: Node, context: Context): boolean => {
    const definition = definitionOf(node);
    if (definition)
      return keeps(
        definition,
        draft.context((each) => context.variable(each), 'before'),
      );
    if (node.kind === 'select')
      return (
        node.member === name && !!effect.target && spelling(node.target) === spelling(effect.target.node)
      );
    const [condition, then, otherwise] = node.kind === 'call' && node.name === '?:' ? node.args : [];
    if (!condition || !then || !otherwise) return false;
    const evaluate = conditions.get(condition) ?? evaluatorOf(condition);
    conditions.set(condition, evaluate);
    return keeps(evaluate(context) === true ? then : otherwise, context);
  };
  return !keeps(assigned.value.node, sources.context);
}
