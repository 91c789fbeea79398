import type { ASTNode } from '@marcbachmann/cel-js';
import type { Node } from '../node.js';
import { elementOf, isNumeric } from '../type.js';
import { integer, itemAt } from './build.js';
import { checkCall } from './call.js';
import type { CheckContext } from './context.js';

export const namespaces = ['cel', 'lists', 'math', 'optional', 'sets', 'strings'];

/** The same functions as those without the prefix, which the analyses know by that name. */
export const aliases: ReadonlyMap<string, string> = new Map([
  ['math.abs', 'abs'],
  ['math.ceil', 'ceil'],
  ['math.floor', 'floor'],
  ['math.greatest', 'max'],
  ['math.least', 'min'],
]);

/** `math.abs` for `math.abs(x)`, and `abs` for `x.abs()`. A field named `math` hides the namespace. */
export function qualifiedName(
  ast: Extract<ASTNode, { op: 'rcall' }>,
  { locals, environment }: CheckContext,
): string {
  const [name, receiver] = ast.args;
  if (receiver.op !== 'id' || !namespaces.includes(receiver.args)) return name;
  return locals.has(receiver.args) || environment.variables.has(receiver.args)
    ? name
    : `${receiver.args}.${name}`;
}

/** Applies a function by the name that was written. */
export function checkNamedCall(
  written: string,
  args: readonly (Node | undefined)[],
  ast: ASTNode,
  context: CheckContext,
): Node | undefined {
  const name = aliases.get(written) ?? written;
  const [only] = args;
  if ((name !== 'min' && name !== 'max') || !only || args.length > 1)
    return checkCall(name, args, ast, context);
  if (name !== written && isNumeric(only.type)) return only;
  if (only.type.kind !== 'list' || elementOf(only.type).kind === 'boolean')
    return checkCall(name, args, ast, context);
  const sorted = checkCall('sort', args, ast, context);
  const ordered = name === 'min' ? sorted : checkCall('reverse', [sorted], ast, context);
  return ordered && itemAt(ordered, integer(0, ast), ast);
}
