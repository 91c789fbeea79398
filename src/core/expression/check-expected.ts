import { strayEnumLiterals } from './enums.js';
import type { ExpressionProblem } from './expression.js';
import { misfitOf, type Misfit } from './misfit.js';
import { conversionHint } from './mismatch.js';
import type { Node } from './node.js';
import { suggestion } from './suggest.js';
import { describeType, isNumeric, type Type } from './type.js';

/** What is wrong with `node` in a place that takes `expected`. */
export function checkExpected(node: Node, expected: Type): ExpressionProblem[] {
  const { type, span } = node;
  const misfit = misfitOf(type, expected);
  if (!misfit) return strayEnumLiterals(expected, node);
  if (expected.kind !== 'boolean') return [{ code: 'wrong_type', ...explain(misfit), span }];
  const message = `A condition must be true or false, but this is of type ${describeType(type)}.`;
  const example = isNumeric(type) ? '`… > 0`' : type.kind === 'list' ? '`size(…) > 0`' : '`… == …`';
  const hint = `Compare it with something, as in ${example}, or test that it is present with \`has(…)\`.`;
  return [{ code: 'not_boolean', message, hint, span }];
}

function explain(misfit: Misfit): { message: string; hint: string } {
  const at = misfit.path && ` at \`${misfit.path}\``;
  if (misfit.kind === 'type') {
    const { actual, expected } = misfit;
    return {
      message: `Expected ${describeType(expected)}${at}, but this is of type ${describeType(actual)}.`,
      hint: conversionHint([actual, expected]) ?? typeHint(actual, expected),
    };
  }
  const { kind, name, members } = misfit;
  if (kind === 'unknown')
    return { message: `The object${at} may not have \`${name}\`.`, hint: suggestion(name, members.keys()) };
  const message = `The object${at} ${kind === 'missing' ? 'lacks' : 'may lack'} \`${name}\`, which is required.`;
  return { message, hint: `Give it a value: \`{'${name}': …}\`.` };
}

function typeHint(actual: Type, expected: Type): string {
  return isNumeric(actual) && isNumeric(expected)
    ? 'Make it whole with `round(…)`, `floor(…)` or `ceil(…)`, or with `int(…)`, which fails on a fraction.'
    : `Write an expression of type ${describeType(expected)}.`;
}
