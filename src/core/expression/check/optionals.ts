/**
 * CEL's optional values exist only while an expression is checked. `old.?memo.orValue('')` comes to
 * `has(old) && has(old.memo) ? old.memo : ''`, and is evaluated and analysed as that is.
 */
import type { ASTNode } from '@marcbachmann/cel-js';
import type { Node, Span } from '../node.js';
import { booleanType, describeType, isNumeric, maxLengthOf } from '../type.js';
import { integer, itemAt, listOf, truth } from './build.js';
import { checkCall } from './call.js';
import {
  report,
  spanOf,
  withinSize,
  type Check,
  type CheckContext,
  type Meaning,
  type Optional,
} from './context.js';
import { assuming, checkCondition, strayEnumLiterals } from './expected.js';
import { pathOf } from './guards.js';
import { withLocal } from './locals.js';
import { checkLookup, isTable } from './lookup.js';
import { qualifiedName } from './namespaces.js';
import { indexInto, mayBeAbsent, selectFrom } from './path.js';

type Method = Extract<ASTNode, { op: 'rcall' }>;
type Step = Extract<ASTNode, { op: '.' | '.?' | '[]' | '[?]' }>;

/** With the number of arguments of each. */
const makers = new Map([
  ['optional.of', 1],
  ['optional.ofNonZeroValue', 1],
  ['optional.none', 0],
  ['first', 0],
  ['last', 0],
  ['or', 1],
  ['optMap', 2],
  ['optFlatMap', 2],
]);
const readers = new Map([
  ['hasValue', 0],
  ['value', 0],
  ['orValue', 1],
]);

export const optionalNames: readonly string[] = [...makers.keys(), ...readers.keys()];

const none: Optional = { kind: 'optional', tests: [], value: undefined };

export function isOptional(ast: ASTNode, context: CheckContext): boolean {
  switch (ast.op) {
    case '.?':
    case '[?]':
      return true;
    case '.':
    case '[]':
      return isOptional(ast.args[0], context);
    case '?:':
      return isOptional(ast.args[1], context) || isOptional(ast.args[2], context);
    case 'id':
      return context.locals.get(ast.args)?.kind === 'optional';
    case 'rcall':
      return makers.has(qualifiedName(ast, context));
    default:
      return false;
  }
}

export function readsOptional(ast: Method): boolean {
  return readers.has(ast.args[0]);
}

/** For what is given a name, which may be an optional value. */
export function checkMeaning(ast: ASTNode, context: CheckContext, check: Check): Meaning | undefined {
  return isOptional(ast, context) ? checkOptional(ast, context, check) : check(ast, context);
}

export function reportOptional(ast: ASTNode, context: CheckContext, check: Check): Node | undefined {
  if (!checkOptional(ast, context, check)) return undefined;
  const hint = 'End it with `.orValue(…)`, `.hasValue()` or `.value()`.';
  return report(context, ast, 'unguarded_optional', 'This value may be absent.', hint);
}

/** `hasValue`, `value` and `orValue`. */
export function checkOptionalRead(ast: Method, context: CheckContext, check: Check): Node | undefined {
  const [name, receiver, args] = ast.args;
  if (!hasArguments(ast, name, readers, context)) return undefined;
  if (name === 'hasValue') return checkHasValue(ast, receiver, context, check);
  const optional = checkOptional(receiver, context, check);
  const fallback = args[0] && check(args[0], context);
  if (!optional || (args[0] && !fallback)) return undefined;
  const { value } = optional;
  if (!value)
    return (
      fallback ?? report(context, ast, 'invalid_literal', 'This never has a value.', 'Use `.orValue(…)`.')
    );
  if (fallback) {
    context.problems.push(...strayEnumLiterals(value.type, fallback));
    return checkCall('?:', [isPresent(optional, ast), value, fallback], ast, context);
  }
  if (optional.isTested && optional.tests.length === 1) return value;
  const items = checkCall(
    '?:',
    [isPresent(optional, ast), listOf(value, ast), listOf(undefined, ast)],
    ast,
    context,
  );
  return items && itemAt(items, integer(0, ast), ast);
}

export function checkHasValue(at: Span, ast: ASTNode, context: CheckContext, check: Check): Node | undefined {
  const optional = checkOptional(ast, context, check);
  if (!optional?.value || optional.isTested) return optional && isPresent(optional, at);
  // A value that fails to evaluate is not one that is there.
  const evaluates = checkCall('==', [optional.value, optional.value], at, context);
  return evaluates && isPresent({ ...optional, tests: [...optional.tests, evaluates] }, at);
}

/** Two optional values are equal if both are absent, or both have the same value. */
export function checkOptionalsEqual(
  at: Span,
  asts: readonly ASTNode[],
  context: CheckContext,
  check: Check,
): Node | undefined {
  const [a, b] = asts.map((ast) => checkOptional(ast, context, check));
  if (!a || !b) return undefined;
  const same = a.value && b.value ? checkCall('==', [a.value, b.value], at, context) : truth(false, at);
  const [both, neither] = [
    checkCall('&&', [isPresent(b, at), same], at, context),
    checkCall('!', [isPresent(b, at)], at, context),
  ];
  return checkCall('?:', [isPresent(a, at), both, neither], at, context);
}

function isPresent({ tests, value }: Optional, at: Span): Node {
  const [first = truth(true, at), ...rest] = tests;
  if (!value) return truth(false, at);
  return rest.reduce<Node>(
    (a, b) => ({ kind: 'call', name: '&&', args: [a, b], type: booleanType, span: spanOf(at) }),
    first,
  );
}

/** An optional field counts as an optional value, so that `memo.orValue('')` needs no `.?`. */
function checkOptional(ast: ASTNode, context: CheckContext, check: Check): Optional | undefined {
  if (!isOptional(ast, context)) {
    const optional = checkField(ast, context, check);
    if (!optional || optional.isTested) return optional;
    const hint = 'Write `map[?key]`, `a.?b` or `optional.of(…)` for a value that may be absent.';
    report(context, ast, 'type_mismatch', 'This is not an optional value.', hint);
    return undefined;
  }
  const optional = optionalOf(ast, context, check);
  const parts = optional?.value ? [isPresent(optional, ast), optional.value] : [];
  return parts.every((part) => withinSize(part, context)) ? optional : undefined;
}

function checkField(ast: ASTNode, context: CheckContext, check: Check): Optional | undefined {
  const value = check(ast, guarding(ast, context));
  return value && extended([], value, mayBeAbsent(value, context));
}

function guarding(ast: ASTNode, context: CheckContext): CheckContext {
  return { ...context, guards: [...context.guards, pathOf(ast)] };
}

function extended(tests: readonly Node[], value: Node, isTested: boolean): Optional {
  const test: Node = { kind: 'has', operand: value, type: booleanType, span: value.span };
  return { kind: 'optional', tests: isTested ? [...tests, test] : tests, value, isTested };
}

function optionalOf(ast: ASTNode, context: CheckContext, check: Check): Optional | undefined {
  switch (ast.op) {
    case '.':
    case '.?':
    case '[]':
    case '[?]':
      return checkStep(ast, context, check);
    case '?:': {
      const [conditionAst, thenAst, otherwiseAst] = ast.args;
      const condition = checkCondition(conditionAst, context, check);
      const then = checkOptional(thenAst, assuming(context, conditionAst, true), check);
      const otherwise = checkOptional(otherwiseAst, assuming(context, conditionAst, false), check);
      return condition && then && otherwise && chosen(condition, then, otherwise, ast, context);
    }
    case 'rcall':
      return checkMaker(ast, context, check);
    default: {
      const local = ast.op === 'id' ? context.locals.get(ast.args) : undefined;
      return local?.kind === 'optional' ? local : undefined;
    }
  }
}

/** Each step after a `.?` or a `[?]` is optional too. */
function checkStep(ast: Step, context: CheckContext, check: Check): Optional | undefined {
  const [targetAst, step] = ast.args;
  if (typeof step !== 'string' && isTable(targetAst, context)) {
    const record = checkLookup(ast, targetAst, step, context, check);
    return record && extended([], record, true);
  }
  const before = (isOptional(targetAst, context) ? checkOptional : checkField)(targetAst, context, check);
  const key = typeof step === 'string' ? step : check(step, context);
  if (!before || key === undefined) return undefined;
  if (!before.value || isEmpty(before.value)) return none;
  const inner = guarding(ast, context);
  const value =
    typeof key === 'string'
      ? selectFrom(ast, before.value, key, inner)
      : indexInto(ast, before.value, key, inner);
  return value && extended(before.tests, value, value.kind === 'index' || mayBeAbsent(value, context));
}

/** `[]` and `{}` have no type of item to give. */
function isEmpty(node: Node): boolean {
  return node.kind === 'object' ? node.entries.size === 0 : node.kind === 'list' && node.items.length === 0;
}

function checkMaker(ast: Method, context: CheckContext, check: Check): Optional | undefined {
  const name = qualifiedName(ast, context);
  const [, receiver, [first = receiver, second = receiver]] = ast.args;
  if (!hasArguments(ast, name, makers, context)) return undefined;
  if (name === 'optional.none') return none;
  if (name === 'or') {
    const [a, b] = [receiver, first].map((each) => checkOptional(each, context, check));
    return a && b && chosen(isPresent(a, ast), { ...a, tests: [] }, b, ast, context);
  }
  if (name === 'optMap' || name === 'optFlatMap') {
    const before = checkOptional(receiver, context, check);
    if (first.op !== 'id')
      report(
        context,
        first,
        'invalid_loop',
        `\`${name}\` starts with a name for the value.`,
        `Write \`.${name}(value, …)\`.`,
      );
    if (!before || first.op !== 'id') return undefined;
    if (!before.value) return none;
    const inner = withLocal(context, first.args, before.value);
    const after = name === 'optMap' ? present(check(second, inner)) : checkOptional(second, inner, check);
    return after && { kind: 'optional', tests: [...before.tests, ...after.tests], value: after.value };
  }
  const value = check(first, context);
  if (!value || name === 'optional.of') return present(value);
  if (name !== 'optional.ofNonZeroValue') return endOf(name, value, ast, context);
  const test = isNonZero(value, ast, context);
  return test && { kind: 'optional', tests: [test], value };
}

function present(value: Node | undefined): Optional | undefined {
  return value && extended([], value, false);
}

function chosen(
  condition: Node,
  then: Optional,
  otherwise: Optional,
  at: Span,
  context: CheckContext,
): Optional | undefined {
  const test = checkCall('?:', [condition, isPresent(then, at), isPresent(otherwise, at)], at, context);
  if (!then.value || !otherwise.value)
    return test && { kind: 'optional', tests: [test], value: then.value ?? otherwise.value };
  const value = checkCall('?:', [condition, then.value, otherwise.value], at, context);
  return test && value && { kind: 'optional', tests: [test], value };
}

function endOf(name: string, list: Node, at: Span, context: CheckContext): Optional | undefined {
  if (list.type.kind !== 'list') {
    report(
      context,
      at,
      'type_mismatch',
      `\`${name}\` cannot be applied to ${describeType(list.type)}.`,
      'Give it a list.',
    );
    return undefined;
  }
  if (maxLengthOf(list.type) === 0) return none;
  const place =
    name === 'first'
      ? integer(0, at)
      : checkCall('-', [checkCall('size', [list], at, context), integer(1, at)], at, context);
  return place && extended([], itemAt(list, place, at), true);
}

function isNonZero(value: Node, at: Span, context: CheckContext): Node | undefined {
  const { type } = value;
  if (type.kind === 'boolean') return value;
  if (isEmpty(value)) return truth(false, at);
  if (type.kind === 'duration') return checkCall('!=', [value, { ...integer(0, at), type }], at, context);
  const measure = isNumeric(type)
    ? value
    : 'maxLength' in type
      ? checkCall('size', [value], at, context)
      : undefined;
  return measure
    ? checkCall('!=', [measure, integer(0, at)], at, context)
    : checkCall('==', [value, value], at, context);
}

function hasArguments(
  ast: Method,
  name: string,
  counts: ReadonlyMap<string, number>,
  context: CheckContext,
): boolean {
  const count = counts.get(name);
  if (ast.args[2].length === count) return true;
  const message = `\`${name}\` takes ${['no arguments', 'one argument', 'two arguments'][count ?? 0] ?? ''}.`;
  report(context, ast, 'type_mismatch', message, 'docs/reference/expressions.md has its form.');
  return false;
}
