import type { ASTNode } from '@marcbachmann/cel-js';
import type { Environment, ExpressionProblem } from '../expression.js';
import type { Guards } from './guards.js';
import type { Node, Span } from '../node.js';
import type { Type } from '../type.js';

/** What the type checker knows at one place in an expression. */
export interface CheckContext {
  readonly environment: Environment;
  /** Loop variables. One has no type if its list has a problem. */
  readonly locals: ReadonlyMap<string, Type | undefined>;
  readonly guards: Guards;
  readonly problems: ExpressionProblem[];
}

/** `undefined` means that a problem has been reported, so nothing built on it reports another. */
export type Check = (ast: ASTNode, context: CheckContext) => Node | undefined;

export function spanOf({ start, end }: Span): Span {
  return { start, end };
}

export function report(
  context: CheckContext,
  at: Span,
  code: string,
  message: string,
  hint: string,
): Node | undefined {
  context.problems.push({ code, message, hint, span: spanOf(at) });
  return undefined;
}
