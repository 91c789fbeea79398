import { flagIn } from './builtins/flags.js';
import { canonicalText } from './canonical.js';
import { checkExpected } from './check/expected.js';
import { check } from './check/check.js';
import type { CheckContext } from './check/context.js';
import { checkBody } from './check/functions.js';
import { costOf } from './cost.js';
import { evaluatorOf } from './evaluator.js';
import type {
  Compiled,
  Environment,
  Evaluator,
  Expression,
  ExpressionProblem,
  SharedFunction,
} from './expression.js';
import { guardsOf, type Guards } from './check/guards.js';
import { maxCostSteps } from './bounds.js';
import type { Node } from './node.js';
import { explorerOf, worstOf } from './possibilities.js';
import { parseSource, withBrackets } from './syntax.js';
import type { Type } from './type.js';
import { freeVariables } from './walk.js';

/** Returns an expression that is well typed and of bounded cost, or its problems in source order. */
export function compileExpression(source: string, environment: Environment, expected?: Type): Compiled {
  const ast = parseSource(source);
  if (Array.isArray(ast)) return { problems: ast.sort(bySpan) };

  const problems: ExpressionProblem[] = [];
  const node = check(ast, contextOf(environment, problems));
  if (node && expected) problems.push(...checkExpected(node, expected));
  if (node && !environment.wholeStore) problems.push(...checkCost(node));
  if (!node || problems.length > 0) {
    return {
      problems: problems.map((each) => ({ ...each, span: withBrackets(source, each.span) })).sort(bySpan),
    };
  }
  const canonical = canonicalText(node);
  return {
    expression: { source, canonical, node, variables: freeVariables(node), ...evaluationOf(node) },
  };
}

/** The problems that a function has whatever its arguments are. */
export function problemsOfFunction(shared: SharedFunction, environment: Environment): ExpressionProblem[] {
  const problems: ExpressionProblem[] = [];
  checkBody(shared, [], { start: 0, end: shared.source.length }, contextOf(environment, problems), check);
  return problems;
}

function contextOf(environment: Environment, problems: ExpressionProblem[]): CheckContext {
  const guards = assumedGuards(environment);
  return {
    environment,
    locals: new Map(),
    loopVariables: [],
    calls: [],
    expanded: { parts: 0, levels: 0 },
    guards,
    problems,
  };
}

function evaluationOf(node: Node): Pick<Expression, 'evaluate' | 'possibilities'> {
  const possibilities = flagIn(node) && explorerOf(node);
  const inOneView: Evaluator = possibilities
    ? (context) => worstOf(possibilities(context))
    : evaluatorOf(node);
  const evaluate: Evaluator = (context) =>
    context.hiddenRecords ? context.hiddenRecords.agreed(inOneView, context) : inOneView(context);
  return { evaluate, ...(possibilities && { possibilities }) };
}

function assumedGuards({ assuming }: Environment): Guards {
  const condition = assuming && parseSource(assuming.source);
  return condition && !Array.isArray(condition) ? guardsOf(condition, true) : [];
}

function checkCost(node: Node): ExpressionProblem[] {
  const steps = costOf(node);
  if (steps <= maxCostSteps) return [];
  const [estimate, limit] = [Math.ceil(steps), maxCostSteps].map((count) => count.toLocaleString('en-US'));
  const message = `On the largest input this could take ${String(estimate)} steps; the limit is ${String(limit)}.`;
  const hint = 'Nest fewer loops, or lower the maximum length of the lists and strings that it reads.';
  return [{ code: 'too_costly', message, hint, span: node.span }];
}

function bySpan(a: ExpressionProblem, b: ExpressionProblem): number {
  return a.span.start - b.span.start || a.span.end - b.span.end;
}
