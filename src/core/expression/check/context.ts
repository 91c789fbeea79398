import type { ASTNode } from '@marcbachmann/cel-js';
import type { Environment, ExpressionProblem } from '../expression.js';
import type { Guards } from './guards.js';
import type { Node, Span } from '../node.js';
import { maxExpandedLevels, maxTreeParts } from '../bounds.js';
import { extentOf } from '../walk.js';

/** A value that may be absent. */
export interface Optional {
  readonly kind: 'optional';
  /** It is present if these all hold. Each may rely on those before it, and `value` on all. */
  readonly tests: readonly Node[];
  /** Absent if it is never present. */
  readonly value: Node | undefined;
  /** The last test is `has` of the value. */
  readonly isTested?: boolean;
}

export type Meaning = Node | Optional;

/** What the type checker knows at one place in an expression. */
export interface CheckContext {
  readonly environment: Environment;
  /** What each loop variable, parameter and bound name stands for. Nothing, if that has a problem. */
  readonly locals: ReadonlyMap<string, Meaning | undefined>;
  /** Of the loops that will enclose this place in the tree, which for a function's body include its caller's. */
  readonly loopVariables: readonly string[];
  /** The shared functions that are being written out, outermost first. */
  readonly calls: readonly string[];
  readonly expanded: { parts: number; levels: number };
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

/** A name that is used twice doubles the tree, and with it the work of all that walks the tree. */
export function withinSize(node: Node | undefined, context: CheckContext): Node | undefined {
  if (!node) return undefined;
  const { parts, levels } = extentOf(node);
  return parts <= maxTreeParts && levels <= maxExpandedLevels ? node : reportTooLarge(node.span, context);
}

export function reportTooLarge(at: Span, context: CheckContext): Node | undefined {
  const message = 'With its functions, bound names and optional values written out, this is too large.';
  return report(
    context,
    at,
    'too_large',
    message,
    'Name a part of it with `let`, or split it into several rules.',
  );
}
