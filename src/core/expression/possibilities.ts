import { flagIn, isFlagCall } from './builtins/flags.js';
import { evaluatorOf } from './evaluator.js';
import type { Context, Possibilities } from './expression.js';
import type { Node } from './node.js';
import { compareText } from './compare.js';
import { isList, isValues, type Value } from '../values/value.js';

type Explorer = (context: Context) => Possibilities;

const failure: Possibilities = new Set([undefined]);

/**
 * Everything that a condition could come to if any of the raised flags were lowered. One more flag can
 * only add to it, so a flag never hides a part that is false or that fails to evaluate.
 */
export function explorerOf(node: Node): Explorer {
  if (!flagIn(node) || isFlagCall(node)) {
    const evaluate = evaluatorOf(node);
    const lowered = isFlagCall(node) ? [false] : [];
    return (context) => {
      const value = evaluate(context);
      return typeof value === 'boolean' ? new Set([value, ...lowered]) : failure;
    };
  }
  if (node.kind === 'variable') return (context) => context.possibilitiesOf?.(node.name) ?? failure;
  if (node.kind === 'comprehension') return loopOf(node);
  // No contract with a flag anywhere else compiles.
  if (node.kind !== 'call') return () => failure;

  const [a, b, c] = node.args.map(explorerOf);
  const branching =
    (ifTrue: Explorer | undefined, ifFalse: Explorer | undefined): Explorer =>
    (context) =>
      followed(a?.(context) ?? failure, (truth) => (truth ? ifTrue : ifFalse)?.(context) ?? failure);
  const notB: Explorer = (context) => followed(b?.(context) ?? failure, (truth) => new Set([!truth]));
  switch (node.name) {
    case '!':
      return branching(always(false), always(true));
    case '&&':
      return branching(b, always(false));
    case '||':
      return branching(always(true), b);
    case '?:':
      return branching(b, c);
    case '==':
      return branching(b, notB);
    case '!=':
      return branching(notB, b);
    default:
      return () => failure;
  }
}

/** Failing is worse than being false, since nobody can approve it. */
export function worstOf(possibilities: Possibilities): boolean | undefined {
  return possibilities.has(undefined) ? undefined : !possibilities.has(false);
}

function always(truth: boolean): Explorer {
  const possibilities = new Set([truth]);
  return () => possibilities;
}

function followed(first: Possibilities, next: (truth: boolean) => Possibilities): Possibilities {
  return new Set([...first].flatMap((truth) => (truth === undefined ? [truth] : [...next(truth)])));
}

function loopOf({ macro, target, variable, body }: Extract<Node, { kind: 'comprehension' }>): Explorer {
  if (macro !== 'all' && macro !== 'exists') return () => failure;
  const [containerOf, explore, proceedOn] = [evaluatorOf(target), explorerOf(body), macro === 'all'];
  return (context) => {
    const container = containerOf(context);
    const items = isValues(container) ? Object.keys(container).sort(compareText) : container;
    if (!isList(items)) return failure;
    const unloaded = context.unloadedCount?.();
    const visit = (item: Value): Possibilities =>
      explore({ ...context, variable: (name) => (name === variable ? item : context.variable(name)) });
    let possibilities: Possibilities = new Set([proceedOn]);
    for (const item of items) {
      if (possibilities.has(proceedOn))
        possibilities = followed(possibilities, (truth) =>
          truth === proceedOn ? visit(item) : new Set([truth]),
        );
      // Stopping at something that is not loaded would take one round of loading for each item.
      else if (context.unloadedCount?.() !== unloaded) visit(item);
    }
    return possibilities;
  };
}
