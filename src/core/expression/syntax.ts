import { Environment as Cel, ParseError, type ASTNode } from '@marcbachmann/cel-js';
import type { ExpressionProblem } from './expression.js';
import { maxNestingLevels, maxSourceCharacters, maxTreeLevels } from './bounds.js';
import type { Span } from './node.js';

const cel = new Cel({
  enableOptionalTypes: true,
  limits: { maxDepth: maxNestingLevels, maxListElements: maxSourceCharacters },
});

const stringsAndComments = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\/\/.*/g;

/** Habits from other languages and from word processors, each with its cure. */
const slips: readonly (readonly [RegExp, string])[] = [
  [/[‘’“”][^‘’“”]*[‘’“”]?/g, 'Replace the curly quotes with straight ones: \' or ".'],
  [/\?\./g, 'The question mark comes second, as in `old.?memo.orValue(…)`.'],
  [/\?\?/g, 'Give a default with `.orValue(…)`.'],
  [/===|(?<![=!<>])=(?![=<>])/g, 'Use `==` to compare.'],
  [/!==|<>|≠/g, 'Use `!=` for "is not equal to".'],
  [/=<|≤/g, 'Use `<=`.'],
  [/≥/g, 'Use `>=`.'],
  [/=>/g, 'Use `>=` to compare. A loop is written `items.all(item, item > 0)`.'],
  [/(?<!\.)\band\b|(?<!&)&(?!&)/gi, 'Use `&&` for "and".'],
  [/(?<!\.)\bor\b|(?<!\|)\|(?!\|)/gi, 'Use `||` for "or".'],
  [/(?<!\.)\bnot\b/gi, 'Use `!` for "not", as in `!(a in b)`.'],
  [/[^\S \t\r\n]|\p{Cf}/gu, 'This is an invisible character. Delete it, or type a plain space.'],
];

export function parseSource(source: string): ASTNode | ExpressionProblem[] {
  const span = { start: 0, end: source.length };
  if (source.length > maxSourceCharacters) {
    const message = `An expression may have at most ${String(maxSourceCharacters)} characters.`;
    return [{ code: 'too_long', message, hint: 'Split it into several rules.', span }];
  }
  if (source.trim() === '') {
    const hint = 'Write a value or a condition, such as `amount <= 100`.';
    return [{ code: 'syntax', message: 'The expression is empty.', hint, span }];
  }
  try {
    const { ast } = cel.parse(source);
    return isDeeperThan(maxTreeLevels, ast) ? [tooDeep(span)] : ast;
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    if (error.code === 'limit_exceeded') return [tooDeep(span)];
    const found = slipsIn(source);
    return found.length > 0 ? found : [explain(error, source)];
  }
}

/** The parser's own limit does not count chains of operators, which the checker recurses into. */
function isDeeperThan(levels: number, part: unknown): boolean {
  if (Array.isArray(part)) return part.some((each) => isDeeperThan(levels, each));
  if (typeof part !== 'object' || part === null || !('args' in part)) return false;
  return levels === 0 || isDeeperThan(levels - 1, part.args);
}

/** Whether a name stands anywhere in some syntax, or in a list of it. */
export function mentions(part: unknown, name: string): boolean {
  if (Array.isArray(part)) return part.some((each) => mentions(each, name));
  if (typeof part !== 'object' || part === null || !('args' in part) || !('op' in part)) return false;
  return part.op === 'id' ? part.args === name : mentions(part.args, name);
}

function tooDeep(span: Span): ExpressionProblem {
  const message = 'This expression is nested too deeply, or has too many parts.';
  return { code: 'too_deep', message, hint: 'Split it into several rules, or use `in` with a list.', span };
}

function blank(source: string, pattern: RegExp): string {
  return source.replace(pattern, (text) => '_'.repeat(text.length));
}

function slipsIn(source: string): ExpressionProblem[] {
  let code = blank(source, stringsAndComments);
  return slips.flatMap(([pattern, hint]) => {
    const matches = [...code.matchAll(pattern)];
    code = blank(code, pattern);
    return matches.map(({ index, 0: text }) => ({
      code: 'syntax',
      message: 'This is not part of the expression language.',
      hint,
      span: { start: index, end: index + text.length },
    }));
  });
}

function explain(error: ParseError, source: string): ExpressionProblem {
  const { start, end } = error.range ?? { start: 0, end: source.length };
  const problem = (message: string, hint: string, span = { start, end }): ExpressionProblem => ({
    code: 'syntax',
    message,
    hint,
    span,
  });
  if (start >= source.length) {
    const last = source.trimEnd().length;
    const hint = 'Look for a bracket that is not closed, or an operator with nothing after it.';
    return problem('The expression ends too soon.', hint, { start: last - 1, end: last });
  }
  if (error.code.endsWith('_string'))
    return problem('This string is not closed.', 'End it on the same line with the quote that began it.');
  if (error.code.includes('escape'))
    return problem(`${error.summary}.`, "Double the backslash, or write a raw string: `r'\\d+'`.");
  if (error.code === 'invalid_macro_argument')
    return problem('A loop starts with a name for the item.', 'Write `items.all(item, item > 0)`.');
  if (error.code === 'reserved_identifier')
    return problem(`${error.summary}.`, 'Choose another name. A choice is written `condition ? a : b`.');
  const hint =
    'Look for a missing operator, comma, quote or bracket before it. Numbers are written like `1000.50`.';
  return problem(`\`${source.slice(start, end)}\` is not expected here.`, hint);
}

/** The parser leaves grouping brackets out of spans, so that of `(a + b) * c` would start at `a`. */
export function withBrackets(source: string, span: Span): Span {
  let { start, end } = span;
  let open = 0;
  for (const character of blank(source.slice(start, end), stringsAndComments)) {
    if (character === '(') open++;
    else if (character === ')' && open > 0) open--;
    else if (character === ')') start = Math.max(source.lastIndexOf('(', start - 1), 0);
  }
  for (; open > 0; open--) end = source.indexOf(')', end) + 1 || end;
  return { start, end };
}
