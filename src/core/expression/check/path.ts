import type { ASTNode } from '@marcbachmann/cel-js';
import { checkExpected } from './expected.js';
import { asTable } from './build.js';
import { stringLiteral } from './literal.js';
import { checkLookup, checkTable, isTable, namesRecords, recordsName, reportRecords } from './lookup.js';
import { pathOf } from './guards.js';
import type { Node } from '../node.js';
import { report, spanOf, type Check, type CheckContext } from './context.js';
import { writtenOut } from './definitions.js';
import { closest, suggestion } from '../suggest.js';
import {
  booleanType,
  describeType,
  idType,
  integerType,
  mapKeyType,
  type Members,
  type Type,
} from '../type.js';
import { ownReferrers } from '../referrers.js';

type Path = Extract<ASTNode, { op: 'id' | '.' | '[]' }>;
type Step = Extract<ASTNode, { op: '.' | '.?' | '[]' | '[?]' }>;

export function checkPath(ast: Path, context: CheckContext, check: Check): Node | undefined {
  if (ast.op === '[]' && isTable(ast.args[0], context))
    return checkLookup(ast, ast.args[0], ast.args[1], context, check);
  if (context.environment.wholeStore && ast.op === '.' && namesRecords(ast.args[0], context))
    return checkTable(ast, context);
  if (namesRecords(ast, context)) return reportRecords(ast, context);
  if (ast.op === 'id') return checkVariable(ast, context);
  const target = check(ast.args[0], context);
  if (ast.op === '.') return target && selectFrom(ast, target, ast.args[1], context);
  const key = check(ast.args[1], context);
  return target && key && indexInto(ast, target, key, context);
}

/** Whether it is a variable or a member that is declared optional. */
export function mayBeAbsent(node: Node, context: CheckContext): boolean {
  if (node.kind === 'select')
    return membersOf(node.target.type, context)?.get(node.member)?.optional === true;
  return node.kind === 'variable' && context.environment.variables.get(node.name)?.optional === true;
}

/** `has(operand)` or `operand != null`. Only the last step of the path may be absent. */
export function checkPresence(
  ast: ASTNode,
  operandAst: ASTNode,
  context: CheckContext,
  check: Check,
): Node | undefined {
  const operand = check(operandAst, { ...context, guards: [...context.guards, pathOf(operandAst)] });
  if (!operand) return undefined;
  if (['variable', 'select', 'index', 'lookup'].includes(operand.kind)) {
    // A named value that fails to evaluate has no value, and must not pass for an absent one.
    const required =
      operand.kind === 'variable' && !context.environment.variables.get(operand.name)?.optional;
    return { kind: 'has', operand, required, type: booleanType, span: spanOf(ast) };
  }
  const hint = 'Name a field, as in `has(memo)` or `has(quote.note)`.';
  return report(context, operandAst, 'invalid_guard', 'Only a field can be absent.', hint);
}

function checkVariable(ast: Extract<Path, { op: 'id' }>, context: CheckContext): Node | undefined {
  const name = ast.args;
  const span = spanOf(ast);
  if (context.locals.has(name)) {
    const meaning = context.locals.get(name);
    return meaning && meaning.kind !== 'optional' ? { ...meaning, span } : undefined;
  }
  if (context.loopVariables.includes(name) && context.environment.variables.has(name)) {
    const message = `A loop around the call of this function hides \`${name}\`.`;
    return report(context, ast, 'hidden_name', message, "Give the loop's variable another name.");
  }
  const referrers = ownReferrers(name, span, context.environment.self, context.environment.entities);
  if (referrers) return referrers;
  const variable = context.environment.variables.get(name);
  const isOwn = context.calls.length === 0;
  const definition =
    !variable && isOwn && writtenOut({ name, span }, context.environment, context.loopVariables);
  if (definition) return definition;
  if (!variable)
    return report(context, ast, 'unknown_name', `\`${name}\` is not known here.`, nameHint(name, context));
  if (variable.optional) requireGuard(ast, context);
  return { kind: 'variable', name, type: variable.type, span };
}

function nameHint(name: string, context: CheckContext): string {
  const { variables, lookups } = context.environment;
  const names = [...context.locals.keys(), ...variables.keys(), ...(lookups ? [recordsName] : [])];
  const owners = [...variables].filter(([, { type }]) => membersOf(type, context)?.has(name));
  const nearest =
    closest(name, [...names, 'true', 'false', 'null']) ??
    owners.map(([owner]) => `${owner}.${name}`).sort()[0];
  if (nearest !== undefined) return `Did you mean \`${nearest}\`?`;
  if (context.calls.length > 0)
    return `A function sees only its parameters, \`actor\`, \`now\`, \`conversation\` and \`records\`, where its caller does. Add \`${name}\` to \`params\`.`;
  return `${suggestion(name, names)} Text goes in quotes: \`'${name}'\`.`;
}

function membersOf(type: Type, context: CheckContext): Members | undefined {
  if (type.kind === 'object') return type.members;
  if (type.kind !== 'record') return undefined;
  return new Map(context.environment.entities.get(type.entity)).set('id', { type: idType, optional: false });
}

export function selectFrom(ast: Step, target: Node, name: string, context: CheckContext): Node | undefined {
  if (target.type.kind !== 'map') return select(ast, target, name, context);
  return {
    kind: 'index',
    target,
    key: stringLiteral(name, ast),
    type: target.type.element,
    span: spanOf(ast),
  };
}

function select(ast: Step, target: Node, name: string, context: CheckContext): Node | undefined {
  const members = membersOf(target.type, context);
  const member = members?.get(name);
  if (!member) {
    const message = `There is no \`${name}\` in this ${describeType(target.type)}.`;
    const hint = members
      ? suggestion(name, members.keys())
      : 'Only records, objects and maps have members. A function needs brackets, as in `.size()`.';
    return report(
      context,
      typeof ast.args[1] === 'string' ? { start: ast.pos, end: ast.end } : ast.args[1],
      'unknown_member',
      message,
      hint,
    );
  }
  if (member.optional) requireGuard(ast, context);
  return { kind: 'select', target, member: name, type: member.type, span: spanOf(ast) };
}

export function indexInto(ast: Step, container: Node, key: Node, context: CheckContext): Node | undefined {
  const name = key.kind === 'literal' && key.type.kind === 'string' && key.value;
  if (typeof name === 'string' && membersOf(container.type, context))
    return select(ast, container, name, context);
  const target = asTable(container);
  const { type } = target;
  if (type.kind !== 'list' && type.kind !== 'map') {
    const hint =
      'Only a list or a map can be indexed, or an object whose values have one type. Read a member of an object as `a.b`.';
    return report(
      context,
      target.span,
      'type_mismatch',
      `This ${describeType(type)} cannot be indexed.`,
      hint,
    );
  }
  const keyType = key.type.kind === 'record' ? key.type : mapKeyType;
  const problems = checkExpected(key, type.kind === 'list' ? integerType : keyType);
  context.problems.push(...problems);
  return problems.length > 0
    ? undefined
    : { kind: 'index', target, key, type: type.element, span: spanOf(ast) };
}

/** Reports each unguarded path once: one guard in front usually cures all of its uses. */
function requireGuard(ast: ASTNode, context: CheckContext): void {
  const path = pathOf(ast);
  const message = `\`${path}\` is optional, and is read without a guard.`;
  if (context.guards.includes(path) || context.problems.some((problem) => problem.message === message))
    return;
  const hint = `Write \`has(${path}) && …\` to require it, or \`!has(${path}) || …\` to let it be absent.`;
  report(context, ast, 'unguarded_optional', message, hint);
}
