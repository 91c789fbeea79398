import type { ASTNode } from '@marcbachmann/cel-js';
import { forgeableKeyProblem } from './forgeable-key.js';
import type { Node } from '../node.js';
import { report, spanOf, type Check, type CheckContext } from './context.js';
import { suggestion } from '../suggest.js';
import { describeType } from '../type.js';
import { childrenOf } from '../walk.js';

export const recordsName = 'records';
/** With `wholeStore`: the environment has each entity a second time, as `initial.<entity>`. */
export const initialName = 'initial';
/** With `wholeStore`: the variable that lists an entity's ids is this and its name. No contract can spell it. */
export const tablePrefix = '@all ';
export const maxTableRecords = 20_000;

type Table = Extract<ASTNode, { op: '.' }>;

export function namesRecords(ast: ASTNode, { locals, environment }: CheckContext): boolean {
  if (ast.op !== 'id' || locals.has(ast.args) || environment.variables.has(ast.args)) return false;
  return ast.args === recordsName || (ast.args === initialName && environment.wholeStore === true);
}

/** `records.<entity>` */
export function isTable(ast: ASTNode, context: CheckContext): ast is Table {
  return ast.op === '.' && namesRecords(ast.args[0], context);
}

/** For `records` where no lookup is allowed, or with no key. */
export function reportRecords(ast: ASTNode, context: CheckContext): Node | undefined {
  if (!context.environment.lookups) {
    const hint = 'Look records up in a binding, a check, a `let`, an effect or a move.';
    return report(context, ast, 'invalid_lookup', '`records` cannot be read here.', hint);
  }
  const hint = 'Write `records.<entity>[key]`, or `key in records.<entity>` to ask whether it exists.';
  return report(context, ast, 'invalid_lookup', 'Records are reached only by key.', hint);
}

function entityOf(table: Table, context: CheckContext): string | undefined {
  const { entities } = context.environment;
  const [root, entity] = table.args;
  if (entities.has(entity)) return root.args === initialName ? `${initialName}.${entity}` : entity;
  const at = { start: table.end - entity.length, end: table.end };
  const hint = suggestion(entity, entities.keys());
  report(context, at, 'unknown_entity', `There is no entity \`${entity}\`.`, hint);
  return undefined;
}

/** `records.<entity>` with no key, where that is a list. */
export function checkTable(table: Table, context: CheckContext): Node | undefined {
  const entity = entityOf(table, context);
  if (entity === undefined) return undefined;
  const type = { kind: 'list', element: { kind: 'record', entity }, maxLength: maxTableRecords } as const;
  return { kind: 'variable', name: tablePrefix + entity, type, span: spanOf(table) };
}

export function checkLookup(
  ast: ASTNode,
  table: Table,
  keyAst: ASTNode,
  context: CheckContext,
  check: Check,
): Node | undefined {
  const key = check(keyAst, context);
  if (!context.environment.lookups) return reportRecords(table.args[0], context);
  const entity = entityOf(table, context);
  if (entity === undefined || !key) return undefined;
  if (key.type.kind !== 'string' && key.type.kind !== 'record') {
    const message = `An id is a string, but this is of type ${describeType(key.type)}.`;
    return report(context, key.span, 'wrong_type', message, 'Make an id with `key(…)` or `string(…)`.');
  }
  const forgeable = forgeableKeyProblem(key);
  if (forgeable) return report(context, key.span, forgeable.code, forgeable.message, forgeable.hint);
  const scoped = context.loopVariables.includes('actor') || !readsOnlyActor(key);
  return { kind: 'lookup', entity, key, scoped, type: { kind: 'record', entity }, span: spanOf(ast) };
}

/** A stored field does not count, even of the actor's own record: an agent may have written it. */
export function readsOnlyActor(node: Node): boolean {
  if (node.kind === 'variable') return node.name === 'actor';
  if (node.kind === 'lookup' || (node.kind === 'select' && node.target.type.kind === 'record')) return false;
  return childrenOf(node).every(readsOnlyActor);
}
