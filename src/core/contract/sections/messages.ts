import { compileExpression } from '../../expression/compile.js';
import type { Environment, Expression } from '../../expression/expression.js';
import type { Span } from '../../expression/node.js';
import type { Rule } from '../contract.js';
import type { Mistake, Report } from '../report.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readText } from '../yaml/read.js';
import type { Scalar, Tree } from '../yaml/tree.js';

/** In 0.1.0, braces in a message were text. A stored contract with such a message keeps it, and loses no action. */
const concerns = { actions: [] };
const escapeHint = "For the braces themselves, write `{{ '{{' }}`.";

/** A rule's `message`, with its template if it states a value. */
export function readMessage(
  tree: Tree | undefined,
  environment: Environment,
  report: Report,
): Pick<Rule, 'message' | 'template'> | undefined {
  const scalar = readText(tree, report);
  if (!scalar) return undefined;
  const { text } = scalar;
  const message = text.trim();
  const template: (string | Expression)[] = [];
  let from = text.indexOf(message);
  for (let open = text.indexOf('{{'); open >= 0; open = text.indexOf('{{', from)) {
    const close = closingBraces(text, open + 2);
    if (close === undefined) {
      const mistake = { code: 'invalid_message', message: 'This `{{` has no `}}`.', hint: escapeHint };
      refuse(scalar, { start: open, end: open + 2 }, mistake, report);
      return { message };
    }
    const expression = readPlaceholder(scalar, { start: open + 2, end: close }, environment, report);
    if (!expression) return { message };
    template.push(text.slice(from, open), expression);
    from = close + 2;
  }
  return template.length > 0 ? { message, template: [...template, text.slice(from).trimEnd()] } : { message };
}

/** Braces in a string, and those that close a map, do not end the expression. */
function closingBraces(text: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]/g)) {
    if (token === '{') depth += 1;
    else if (token === '}' && depth > 0) depth -= 1;
    else if (token === '}' && text[start + index + 1] === '}') return start + index;
  }
  return undefined;
}

function readPlaceholder(
  scalar: Scalar,
  { start, end }: Span,
  environment: Environment,
  report: Report,
): Expression | undefined {
  // With blanks for the words before it, its spans are those of the whole message.
  const source = ' '.repeat(start) + scalar.text.slice(start, end);
  const compiled = compileExpression(source, environment);
  if ('expression' in compiled) {
    report.places.set(compiled.expression, locateSpan(scalar, { start, end }, report.textOf(scalar.at.file)));
    report.scalars.set(compiled.expression, scalar);
    return compiled.expression;
  }
  for (const { span, ...mistake } of compiled.problems) {
    const isEcho = mistake.code === 'unknown_name' && report.mayBeDefined(source.slice(span.start, span.end));
    if (!isEcho) refuse(scalar, span, mistake, report);
  }
  return undefined;
}

function refuse(scalar: Scalar, span: Span, mistake: Mistake, report: Report): void {
  report.add(locateSpan(scalar, span, report.textOf(scalar.at.file)), { ...mistake, concerns });
}
