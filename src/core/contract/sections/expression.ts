import { compileExpression } from '../../expression/compile.js';
import type { Environment, Expression, ExpressionProblem } from '../../expression/expression.js';
import { maxSourceCharacters } from '../../expression/bounds.js';
import { namespaces } from '../../expression/check/namespaces.js';
import { mentions, parseSource } from '../../expression/syntax.js';
import { closest } from '../../expression/suggest.js';
import type { Type } from '../../expression/type.js';
import type { Span } from '../../expression/node.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { reportWrongType } from '../yaml/read.js';
import { typeOfTree, type Scalar, type Tree } from '../yaml/tree.js';

export const condition: Type = { kind: 'boolean' };

/** The text of an expression, and the YAML that holds it. */
export function readSource(
  tree: Tree | undefined,
  report: Report,
): { source: string; scalar: Scalar } | undefined {
  if (tree?.kind !== 'scalar' || typeOfTree(tree) === 'null') {
    const hint = 'Write one expression, in quotes if it starts with a bracket. Join conditions with `&&`.';
    reportWrongType(tree, 'an expression', hint, report);
    return undefined;
  }
  return { source: typeOfTree(tree) === 'boolean' ? tree.text.toLowerCase() : tree.text, scalar: tree };
}

export function readExpression(
  yaml: Tree | undefined,
  environment: Environment,
  expected: Type | undefined,
  report: Report,
): Expression | undefined {
  const written = readSource(yaml, report);
  if (!written) return undefined;
  const { source, scalar: tree } = written;
  const compiled = compileExpression(source, environment, expected);
  if ('expression' in compiled) {
    report.places.set(compiled.expression, tree.at);
    report.scalars.set(compiled.expression, tree);
    return compiled.expression;
  }

  if (isCutByComment(tree, report.textOf(tree.at.file))) {
    report.add(tree.at, {
      code: 'yaml_needs_quotes',
      message: 'YAML reads ` #` as the start of a comment, so the expression ends here.',
      hint: 'Put the whole expression in quotes.',
    });
    return undefined;
  }
  const problems = compiled.problems
    .filter((problem) => !isEcho(problem, source, report))
    .map((problem) => withQuotingHint(problem, tree, expected));
  reportProblems(problems, tree, report);
  return undefined;
}

/** The variables that an expression names and the environment lacks. */
export function unknownNamesIn(tree: Tree, environment: Environment): string[] {
  if (tree.kind !== 'scalar') return [];
  const compiled = compileExpression(tree.text, environment);
  const ast = parseSource(tree.text);
  // Until a variable named `sets` is declared, `sets.size()` reads as a function of that namespace.
  const prefixes = namespaces.filter((name) => !environment.variables.has(name) && mentions(ast, name));
  return ('problems' in compiled ? compiled.problems : [])
    .filter(({ code, within }) => code === 'unknown_name' && !within)
    .flatMap(({ span }) => /\w+/.exec(tree.text.slice(span.start, span.end))?.[0] ?? [])
    .concat(prefixes);
}

export function reportProblems(problems: readonly ExpressionProblem[], scalar: Scalar, report: Report): void {
  const place = (text: Scalar, span: Span): Location => locateSpan(text, span, report.textOf(text.at.file));
  for (const { span, within, ...mistake } of problems) {
    const body = within && report.functionBodies.get(within.shared);
    const related = body !== scalar && {
      related: { at: place(scalar, span), label: 'reached through this call' },
    };
    if (body) report.add(place(body, within.span), { ...mistake, ...related });
    else report.add(place(scalar, span), mistake);
  }
}

function isCutByComment({ style, text, at }: Scalar, fileText: string): boolean {
  if (style !== 'plain' || text.length > maxSourceCharacters || !/^[ \t]+#/.test(fileText.slice(at.end)))
    return false;
  return /['"]/.test(text.replace(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/g, ''));
}

function isUnknownName({ code }: ExpressionProblem): boolean {
  return code === 'unknown_name' || code === 'unknown_member';
}

function isEcho(problem: ExpressionProblem, source: string, report: Report): boolean {
  const [name = ''] = /\w+$/.exec(source.slice(problem.span.start, problem.span.end)) ?? [];
  if (problem.code === 'unknown_function') return report.incomplete;
  return isUnknownName(problem) && report.mayBeDefined(name);
}

/** `bind: "EUR"` loses its quotes to YAML, which leaves a name. */
function withQuotingHint(
  problem: ExpressionProblem,
  { style, text }: Scalar,
  expected: Type | undefined,
): ExpressionProblem {
  if (expected?.kind !== 'string' || !isUnknownName(problem) || !/^\w+$/.test(text)) return problem;
  const meant = closest(text, expected.values ?? []);
  if (meant && meant !== text) return { ...problem, hint: `Did you mean the value ${quoted(meant)}?` };
  if (style === 'plain' && !meant) return problem;
  return {
    ...problem,
    hint: `For fixed text, quote it once for YAML and once for CEL: ${quoted(`"'${text}'"`)}.`,
  };
}
