import type { ASTNode } from '@marcbachmann/cel-js';
import type { Check, CheckContext } from './context.js';
import { guardsOf } from './guards.js';
import type { ExpressionProblem } from '../expression.js';
import { commonType, conversionHint } from '../compatibility.js';
import type { Node } from '../node.js';
import { suggestion } from '../suggest.js';
import { booleanType, describeType, isNumeric, type Members, type Type } from '../type.js';

export function assuming(context: CheckContext, condition: ASTNode, outcome: boolean): CheckContext {
  return { ...context, guards: [...context.guards, ...guardsOf(condition, outcome)] };
}

export function checkCondition(ast: ASTNode, context: CheckContext, check: Check): Node | undefined {
  const node = check(ast, context);
  const problems = node ? checkExpected(node, booleanType) : [];
  context.problems.push(...problems);
  return problems.length > 0 ? undefined : node;
}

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

/** The first place at which one type does not fit another. `path` is like `[].price`, or empty at the top. */
export type Misfit = { readonly path: string } & (
  | { readonly kind: 'type'; readonly actual: Type; readonly expected: Type }
  | { readonly kind: 'unknown' | 'missing' | 'optional'; readonly name: string; readonly members: Members }
);

/** Lengths and enum members are not compared: the `shape` stage checks the value itself. */
function misfitOf(actual: Type, expected: Type, path = ''): Misfit | undefined {
  if (actual.kind === 'object' && expected.kind === 'object')
    return memberMisfit(actual.members, expected.members, path);
  if (actual.kind === 'object' && expected.kind === 'map') {
    return [...actual.members]
      .map(([name, { type }]) => misfitOf(type, expected.element, `${path}.${name}`))
      .find((misfit) => misfit !== undefined);
  }
  if ('element' in actual && 'element' in expected && actual.kind === expected.kind)
    return actual.maxLength === 0 ? undefined : misfitOf(actual.element, expected.element, `${path}[]`);
  return isScalarOf(actual, expected) ? undefined : { kind: 'type', actual, expected, path };
}

function isScalarOf(actual: Type, expected: Type): boolean {
  const isOfKind =
    actual.kind === expected.kind ||
    (expected.kind === 'decimal' && isNumeric(actual)) ||
    (expected.kind === 'record' && actual.kind === 'string');
  return isOfKind && commonType(actual, expected) !== undefined;
}

function memberMisfit(actual: Members, members: Members, path: string): Misfit | undefined {
  const unknown = [...actual.keys()].find((name) => !members.has(name));
  if (unknown !== undefined) return { kind: 'unknown', name: unknown, members, path };
  for (const [name, wanted] of members) {
    const given = actual.get(name);
    if (!wanted.optional && (!given || given.optional))
      return { kind: given ? 'optional' : 'missing', name, members, path };
    const misfit = given && misfitOf(given.type, wanted.type, `${path}.${name}`);
    if (misfit) return misfit;
  }
  return undefined;
}

/** Finds the string literals in `node` that stand where `type` has an enum, and are none of its values. */
export function strayEnumLiterals(type: Type, node: Node): ExpressionProblem[] {
  if (node.kind === 'call' && node.name === '?:') {
    return node.args.slice(1).flatMap((branch) => strayEnumLiterals(type, branch));
  }
  if (node.kind === 'call' && node.name === '+' && type.kind === 'list') {
    return node.args.flatMap((part) => strayEnumLiterals(type, part));
  }
  if (node.kind === 'comprehension' && node.macro === 'map' && type.kind === 'list') {
    return strayEnumLiterals(type.element, node.body);
  }
  if (node.kind === 'list' && type.kind === 'list') {
    return node.items.flatMap((item) => strayEnumLiterals(type.element, item));
  }
  if (node.kind === 'object') {
    return [...node.entries].flatMap(([name, entry]) => {
      const member =
        type.kind === 'object' ? type.members.get(name)?.type : type.kind === 'map' && type.element;
      return member ? strayEnumLiterals(member, entry) : [];
    });
  }
  if (node.kind !== 'literal' || typeof node.value !== 'string') return [];
  if (type.kind !== 'string' || !type.values || type.values.includes(node.value)) return [];
  const message = `${JSON.stringify(node.value)} is not a value of this enum.`;
  return [
    { code: 'unknown_enum_value', message, hint: suggestion(node.value, type.values), span: node.span },
  ];
}
