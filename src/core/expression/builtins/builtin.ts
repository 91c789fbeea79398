import type { Evaluator, ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { maxLengthOf, weightOf, type Type } from '../type.js';
import type { Value } from '../../values/value.js';

export type Parameter = Type['kind'] | 'number' | 'any';

/** Makes a call's evaluator, once, from its checked arguments. */
export type Implementation = (args: readonly Node[], compile: (node: Node) => Evaluator) => Evaluator;

/** One overload of an operator or function. `f(x, y)` and `x.f(y)` are the same call. */
export interface Builtin {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  /** The last parameter may repeat. */
  readonly variadic?: true;
  /** A function here returns `undefined` when the arguments do not fit together. */
  readonly result: Type | ((...types: Type[]) => Type | undefined);
  /** For a result whose length depends on a literal argument: its type, given what `result` says. */
  readonly refine?: (type: Type, args: readonly Node[]) => Type;
  readonly implementation: Implementation;
  /** Worst-case steps, without those of the arguments. One, if not given. */
  readonly cost?: (args: readonly Node[]) => number;
  /** The hint for arguments that do not fit, where the list of parameters would not tell enough. */
  readonly usage?: string;
  /** It judges the parts that this argument is joined from, so a `let` there is written out. */
  readonly readsPartsOf?: number;
  /** Mistakes that the types do not show. */
  readonly problems?: (...args: Node[]) => readonly ExpressionProblem[];
  /** If given, a call on a literal is evaluated when it is compiled; this is the hint should it fail. */
  readonly literalHint?: string;
}

/**
 * Implements a call that fails when any argument does. The checker has matched the arguments to
 * the parameters, and values are checked as they are read, so `apply` may name their narrow types.
 */
export function strict(apply: (...values: never[]) => Value | undefined): Implementation {
  const call = apply as (...values: Value[]) => Value | undefined;
  return (args, compile) => {
    const operands = args.map(compile);
    const [first, second] = operands;
    if (first && second && operands.length === 2) {
      return (context) => {
        const a = first(context);
        const b = a === undefined ? a : second(context);
        return a === undefined || b === undefined ? undefined : call(a, b);
      };
    }
    return (context) => {
      const values = operands.map((operand) => operand(context));
      return values.every((value) => value !== undefined) ? call(...values) : undefined;
    };
  };
}

/** Like `strict`, for a call that is prepared from its arguments' types or literal values. */
export function prepared(prepare: (...args: Node[]) => Parameters<typeof strict>[0]): Implementation {
  return (args, compile) => strict(prepare(...args))(args, compile);
}

export function literalText(node: Node | undefined): string | undefined {
  return node?.kind === 'literal' && typeof node.value === 'string' ? node.value : undefined;
}

const scannedCharactersPerStep = 16;

export function scanSteps(type: Type): number {
  return maxLengthOf(type) / scannedCharactersPerStep;
}

/** The cost of one pass over each string argument. */
export function scanCost(args: readonly Node[]): number {
  return args.reduce((sum, { type }) => sum + scanSteps(type), 1);
}

/** The cost of one pass over every part of each argument. */
export function passCost(args: readonly Node[]): number {
  return args.reduce((sum, { type }) => sum + weightOf(type), 0);
}
