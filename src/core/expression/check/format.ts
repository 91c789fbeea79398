import type { ASTNode } from '@marcbachmann/cel-js';
import { maxFractionDigits } from '../../values/decimal.js';
import { own } from '../../values/value.js';
import type { Node } from '../node.js';
import { describeType, idType, isNumeric } from '../type.js';
import { integer } from './build.js';
import { checkCall } from './call.js';
import { report, withinSize, type Check, type CheckContext } from './context.js';
import { stringLiteral } from './literal.js';

const bases = { b: 2, o: 8, x: 16, X: 16 };
const defaultPlaces = 6;
const usage = "Write both out, as in `'%s owes %.2f'.format([name, amount])`.";

/** `'%s!'.format([name])` comes to `string(name) + '!'`, so the values in its list may differ in type. */
export function checkFormat(
  ast: ASTNode,
  args: readonly ASTNode[],
  context: CheckContext,
  check: Check,
): Node | undefined {
  const [pattern, list] = args;
  if (pattern?.op !== 'value' || typeof pattern.args !== 'string' || list?.op !== 'list' || args.length > 2)
    return report(
      context,
      ast,
      'invalid_format',
      '`format` takes a string literal and a list of values.',
      usage,
    );
  const pieces = pattern.args.split(/(%(?:\.\d+)?.?)/su).filter((piece) => piece !== '');
  const isClause = (piece: string): boolean => piece.startsWith('%') && piece !== '%%';
  if (pieces.filter(isClause).length !== list.args.length)
    return report(
      context,
      ast,
      'invalid_format',
      'Each clause needs one value, and each value one clause.',
      usage,
    );

  const values = list.args.map((each) => check(each, context));
  const parts = pieces.map((piece) => {
    if (!isClause(piece)) return stringLiteral(piece === '%%' ? '%' : piece, pattern);
    const value = values.shift();
    return value && printed(piece, value, context);
  });
  const [first = stringLiteral('', pattern), ...rest] = parts.every((part) => part !== undefined)
    ? parts
    : [];
  if (parts.includes(undefined)) return undefined;
  return rest.reduce<Node | undefined>(
    (text, part) => withinSize(checkCall('+', [text, part], ast, context), context),
    first,
  );
}

function printed(clause: string, value: Node, context: CheckContext): Node | undefined {
  const { type, span } = value;
  if (clause === '%s' && type.kind === 'record')
    return { kind: 'select', target: value, member: 'id', type: idType, span };
  if (clause === '%s' || (clause === '%d' && isNumeric(type)))
    return checkCall('string', [value], span, context);
  const base = own(bases, clause.slice(1));
  if (base && type.kind === 'integer') {
    const digits = checkCall('#radix', [value, integer(base, span)], span, context);
    return clause === '%X' ? checkCall('upperAscii', [digits], span, context) : digits;
  }
  const fixed = /^%(?:\.(\d+))?f$/.exec(clause);
  const places = Number(fixed?.[1] ?? defaultPlaces);
  if (fixed && isNumeric(type) && places <= maxFractionDigits)
    return checkCall('#fixed', [value, integer(places, span)], span, context);
  const hint = 'Use `%s`; for a number also `%d` or `%.2f`; for an integer also `%b`, `%o`, `%x` or `%X`.';
  return report(
    context,
    span,
    'invalid_format',
    `\`${clause}\` cannot print this ${describeType(type)}.`,
    hint,
  );
}
