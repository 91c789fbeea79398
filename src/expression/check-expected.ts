import { isAssignable } from './compatibility.js';
import { strayEnumLiterals } from './enums.js';
import type { ExpressionProblem } from './expression.js';
import { conversionHint } from './mismatch.js';
import type { Node } from './node.js';
import { describeType, isNumeric, type Type } from './type.js';

/** What is wrong with `node` in a place that takes `expected`. */
export function checkExpected(node: Node, expected: Type): ExpressionProblem[] {
  const { type, span } = node;
  if (isAssignable(type, expected)) return strayEnumLiterals(expected, node);
  if (expected.kind === 'boolean') {
    const message = `A condition must be true or false, but this is of type ${describeType(type)}.`;
    const example = isNumeric(type) ? '`… > 0`' : type.kind === 'list' ? '`size(…) > 0`' : '`… == …`';
    const hint = `Compare it with something, as in ${example}, or test that it is present with \`has(…)\`.`;
    return [{ code: 'not_boolean', message, hint, span }];
  }
  const message = `Expected ${describeType(expected)}, but this is of type ${describeType(type)}.`;
  const hint =
    isNumeric(type) && isNumeric(expected)
      ? 'Make it whole with `round(…)`, `floor(…)` or `ceil(…)`, or with `int(…)`, which fails on a fraction.'
      : (conversionHint([type, expected]) ?? `Write an expression of type ${describeType(expected)}.`);
  return [{ code: 'wrong_type', message, hint, span }];
}
