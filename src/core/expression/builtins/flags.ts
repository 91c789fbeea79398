import { flagNames, isFlagName, type FlagName } from '../../provenance/flags.js';
import type { Sought } from '../../provenance/provenance.js';
import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { suggestion } from '../suggest.js';
import { booleanType } from '../type.js';
import { childrenOf } from '../walk.js';
import { literalText, scanCost, type Builtin, type Parameter } from './builtin.js';

function nameProblems(...names: Node[]): ExpressionProblem[] {
  return names.flatMap((node) => {
    const text = literalText(node);
    if (isFlagName(text)) return [];
    const [message, hint] =
      text === undefined
        ? ['The name of a flag cannot be computed.', "Write it out, as in `flagged('injection')`."]
        : [`There is no flag ${JSON.stringify(text)}.`, suggestion(text, flagNames)];
    return [{ code: 'unknown_flag', message, hint, span: node.span }];
  });
}

function nameIn(node: Node | undefined): FlagName {
  return literalText(node) as FlagName;
}

const flagged: Builtin = {
  name: 'flagged',
  parameters: ['string'],
  result: booleanType,
  usage: '`flagged` takes the name of a flag, and may then take one string, reference, number or date.',
  problems: (name) => nameProblems(name),
  implementation: ([name]) => {
    const question = { name: nameIn(name) };
    return (context) => context.isFlagged?.(question);
  },
};

function flaggedValue(parameter: Parameter, type: Sought['type']): Builtin {
  return {
    ...flagged,
    parameters: ['string', parameter],
    cost: scanCost,
    implementation: (args, compile) => {
      const [name, operand] = [nameIn(args[0]), args.map(compile)[1]];
      return (context) => {
        const value = operand?.(context);
        return typeof value === 'string'
          ? context.isFlagged?.({ name, containing: { type, value } })
          : undefined;
      };
    },
  };
}

export const flagOverloads: readonly Builtin[] = [
  flagged,
  flaggedValue('string', 'text'),
  flaggedValue('record', 'text'),
  flaggedValue('number', 'number'),
  flaggedValue('date', 'date'),
  {
    name: 'flaggedAfter',
    parameters: ['string', 'string'],
    result: booleanType,
    usage: '`flaggedAfter` takes the names of two flags, the later one first.',
    problems: nameProblems,
    implementation: ([later, earlier]) => {
      const question = { name: nameIn(later), after: nameIn(earlier) };
      return (context) => context.isFlagged?.(question);
    },
  },
];

/** Such a call is no constant although its arguments are, since it reads the conversation. */
export function isFlagCall(node: Node): boolean {
  return node.kind === 'call' && flagOverloads.some(({ name }) => name === node.name);
}

/** The first part that asks about a flag, itself or through a `let`. */
export function flagIn(node: Node): Node | undefined {
  if (isFlagCall(node) || (node.kind === 'variable' && 'readsFlag' in node.type)) return node;
  return childrenOf(node).map(flagIn).find(Boolean);
}
