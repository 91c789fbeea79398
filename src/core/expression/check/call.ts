import { builtinOf, functionNames, overloadsOf } from '../builtins/catalog.js';
import { withJoinsWrittenOut } from './definitions.js';
import { asMap } from './literal.js';
import { evaluatorOf } from '../evaluator.js';
import type { Context } from '../expression.js';
import { asTable } from './build.js';
import { conversionHint } from '../compatibility.js';
import type { Node, Span } from '../node.js';
import { report, spanOf, type CheckContext } from './context.js';
import { closest } from '../suggest.js';
import { describeType } from '../type.js';
import { own } from '../../values/value.js';

const emptyContext: Context = { variable: () => undefined, record: () => undefined };

/** What other languages call our functions. */
const foreignNames = {
  len: 'size',
  length: 'size',
  count: 'size',
  includes: 'contains',
  lower: 'lowerAscii',
  toLowerCase: 'lowerAscii',
  upper: 'upperAscii',
  toUpperCase: 'upperAscii',
  every: 'all',
  any: 'exists',
  some: 'exists',
  double: 'decimal',
  datetime: 'timestamp',
  not: '!',
  sorted: 'sort',
  unique: 'distinct',
  total: 'sum',
  replaceAll: 'replace',
  orElse: 'orValue',
};

export function reportUnknownFunction(
  name: string,
  at: Span,
  known: Iterable<string>,
  context: CheckContext,
): Node | undefined {
  const nearest = own(foreignNames, name) ?? closest(name, known);
  const hint = context.environment.variables.has(name)
    ? `\`${name}\` is a value: write it without brackets.`
    : nearest === undefined
      ? 'docs/reference/expressions.md lists the functions.'
      : `Did you mean \`${nearest}\`?`;
  return report(context, at, 'unknown_function', `There is no function \`${name}\`.`, hint);
}

/** Applies an operator or a function to operands that have been checked. */
export function checkCall(
  name: string,
  operands: readonly (Node | undefined)[],
  at: Span,
  context: CheckContext,
): Node | undefined {
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  const given = builtinOf(name, operands) ? operands : withMaps(name, operands);
  const builtin = builtinOf(name, given);
  const args = given.map((arg, place) =>
    place === builtin?.readsPartsOf
      ? withJoinsWrittenOut(arg, context.environment, context.loopVariables)
      : arg,
  );
  const result = builtin?.result;
  const fitting = typeof result === 'function' ? result(...args.map((arg) => arg.type)) : result;
  if (!builtin || !fitting) return reportMismatch(name, operands, at, context);

  const problems = builtin.problems?.(...args) ?? [];
  context.problems.push(...problems);
  if (problems.length > 0) return undefined;

  const type = builtin.refine?.(fitting, args) ?? fitting;
  const call: Node = { kind: 'call', name, args, type, span: spanOf(at) };
  if (builtin.literalHint === undefined || args.some((arg) => arg.kind !== 'literal')) return call;
  const value = evaluatorOf(call)(emptyContext);
  if (value !== undefined) return { kind: 'literal', value, type, span: call.span };
  return report(
    context,
    args[0]?.span ?? at,
    'invalid_literal',
    `\`${name}\` cannot read this value.`,
    builtin.literalHint,
  );
}

/** Only `size` and the right side of `in` read as a map an object that is not written out. */
function withMaps(name: string, operands: readonly Node[]): Node[] {
  return operands.map((operand, at) =>
    (name === 'size' || (name === 'in' && at === 1) ? asTable : asMap)(operand),
  );
}

function reportMismatch(
  name: string,
  args: readonly Node[],
  at: Span,
  context: CheckContext,
): Node | undefined {
  const types = (name === '?:' ? args.slice(1) : args).map((arg) => arg.type);
  const message = `\`${name.replace('#', '')}\` cannot be applied to ${types.map(describeType).join(' and ') || 'nothing'}.`;
  const leaves = types.map((type) => (name === 'in' && type.kind === 'list' ? type.element : type));
  const convertible = !functionNames.has(name) || name === 'min' || name === 'max';
  const hint = (convertible ? conversionHint(leaves) : undefined) ?? usageHint(name);
  return report(context, at, 'type_mismatch', message, hint);
}

function usageHint(name: string): string {
  if (name === '==' || name === '!=' || name === '?:') return 'Give both sides the same type.';
  if (name === 'in')
    return 'Look for an item in a list of its type, or a key in a map. For text, use `contains`.';
  const usage = overloadsOf(name).find((builtin) => builtin.usage)?.usage;
  if (usage) return usage;
  const forms = overloadsOf(name).map(
    ({ parameters, variadic }) => `(${parameters.join(', ')}${variadic ? ', …' : ''})`,
  );
  return `\`${name}\` takes ${forms.join(' or ')}.`;
}
