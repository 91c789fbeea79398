/** A call of a contract's own function is replaced by its body, with the arguments in the parameters' places. */
import type { ASTNode } from '@marcbachmann/cel-js';
import { maxCallLevels, maxExpandedParts, maxExpandedPartsInContract } from '../bounds.js';
import type { ExpressionProblem, SharedFunction } from '../expression.js';
import type { Node, Span } from '../node.js';
import { withBrackets } from '../syntax.js';
import { extentOf, placedAt } from '../walk.js';
import { report, spanOf, type Check, type CheckContext, type Meaning } from './context.js';
import { withLocal } from './locals.js';
import { checkMeaning } from './optionals.js';

/** All that a body sees besides its parameters, so that it means the same wherever it is called. */
const sharedVariables = ['actor', 'now', 'conversation'];

export function checkSharedCall(
  ast: ASTNode,
  shared: SharedFunction,
  argAsts: readonly ASTNode[],
  context: CheckContext,
  check: Check,
): Node | undefined {
  const { name, parameters } = shared;
  const args = argAsts.map((arg) => checkMeaning(arg, context, check));
  if (args.length !== parameters.length) {
    const message = `\`${name}\` takes ${String(parameters.length)} argument${parameters.length === 1 ? '' : 's'}.`;
    return report(context, ast, 'wrong_arguments', message, `Write \`${name}(${parameters.join(', ')})\`.`);
  }
  if (context.calls.includes(name)) {
    const cycle = [...context.calls.slice(context.calls.indexOf(name)), name];
    const message = `A function cannot call itself: ${cycle.map((each) => `\`${each}\``).join(' → ')}.`;
    return report(
      context,
      ast,
      'function_cycle',
      message,
      'Loop over a list with `map`, `all` or `sum` instead.',
    );
  }
  if (context.calls.length === maxCallLevels) {
    const message = `Functions call each other more than ${String(maxCallLevels)} deep here.`;
    return report(context, ast, 'too_deep', message, 'Write one of them out in its place.');
  }
  if (!spend(shared.source.length + args.reduce((sum, arg) => sum + partsOf(arg), 0), ast, context))
    return undefined;
  const body = checkBody(shared, args, ast, context, check);
  return body && spend(partsOf(body), ast, context) ? placedAt(spanOf(ast), body) : undefined;
}

/** An argument that is `undefined` has no type, so only the problems that no argument could mend are found. */
export function checkBody(
  shared: SharedFunction,
  args: readonly (Meaning | undefined)[],
  call: Span,
  context: CheckContext,
  check: Check,
): Node | undefined {
  const { name, parameters, source, ast } = shared;
  if (!ast) return undefined;
  const whole = { start: 0, end: source.length };
  const { environment } = context;
  const problems: ExpressionProblem[] = [];
  const body = check(ast, {
    ...context,
    environment: {
      ...environment,
      self: undefined,
      variables: new Map([...environment.variables].filter(([each]) => sharedVariables.includes(each))),
    },
    locals: new Map(parameters.map((parameter, at) => [parameter, args[at] && meaningAt(whole, args[at])])),
    guards: [],
    calls: [...context.calls, name],
    problems,
  });
  for (const problem of problems) {
    const within =
      problem.code === 'too_large'
        ? undefined
        : (problem.within ?? { shared, span: withBrackets(source, problem.span) });
    context.problems.push({ ...problem, ...(within && { within }), span: spanOf(call) });
  }
  return problems.length > 0 ? undefined : body;
}

/** `cel.bind(name, value, expression)` */
export function checkBind(
  ast: ASTNode,
  args: readonly ASTNode[],
  context: CheckContext,
  check: Check,
): Node | undefined {
  const [name, value, body] = args;
  if (name?.op !== 'id' || !value || !body || args.length > 3) {
    const hint = 'Write `cel.bind(total, a + b, total <= 100)`.';
    return report(
      context,
      ast,
      'invalid_loop',
      '`cel.bind` takes a name, its value, and one expression.',
      hint,
    );
  }
  return check(body, withLocal(context, name.args, checkMeaning(value, context, check)));
}

/** Functions that each call the one before twice would take forever to write out. */
function spend(parts: number, at: Span, context: CheckContext): boolean {
  const { expanded, environment } = context;
  const inContract = environment.functions?.expanded ?? { parts: 0 };
  if (expanded.parts > maxExpandedParts) return false;
  expanded.parts += parts;
  inContract.parts += parts;
  if (expanded.parts <= maxExpandedParts && inContract.parts <= maxExpandedPartsInContract) return true;
  const whose = expanded.parts > maxExpandedParts ? 'this expression' : 'the contract';
  expanded.parts = Infinity;
  report(
    context,
    at,
    'too_large',
    `With its functions written out, ${whose} is too large.`,
    'Call a function once, and name the result with `let`.',
  );
  return false;
}

function partsOf(meaning: Meaning | undefined): number {
  if (meaning?.kind !== 'optional') return meaning ? extentOf(meaning).parts : 0;
  return meaning.tests.reduce((sum, test) => sum + partsOf(test), partsOf(meaning.value));
}

function meaningAt(span: Span, meaning: Meaning): Meaning {
  if (meaning.kind !== 'optional') return placedAt(span, meaning);
  const { tests, value } = meaning;
  return {
    ...meaning,
    tests: tests.map((test) => placedAt(span, test)),
    value: value && placedAt(span, value),
  };
}
