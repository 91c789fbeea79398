import type { ASTNode } from '@marcbachmann/cel-js';
import type { FlagQuestion, ConversationOrigin, Sought } from '../provenance/provenance.js';
import type { Node, Span } from './node.js';
import type { HiddenRecords } from './hidden-records.js';
import type { Members } from './type.js';
import type { Value, Values } from '../values/value.js';
import type { Referrers } from './referrers.js';

/** What an expression may name. */
export interface Environment {
  readonly variables: Members;
  /** The fields of each entity, without `id`. */
  readonly entities: ReadonlyMap<string, Members>;
  /** It may reach records by key, through `records`, and ask for an `origin`. */
  readonly lookups?: boolean;
  /**
   * For a test's invariants, which decide nothing. `records.<entity>` is also the list of all its records, `initial`
   * reads as `records` does, and the cost has no bound.
   */
  readonly wholeStore?: true;
  /** The entity whose rule it is. */
  readonly self?: string;
  /** A condition known to be true, whose guards therefore count here. */
  readonly assuming?: Expression;
  readonly functions?: SharedFunctions;
  /** The `let` values that can be written out. One that is not among `variables` always is. */
  readonly definitions?: ReadonlyMap<string, Node>;
}

/** A contract's own functions. */
export interface SharedFunctions {
  readonly byName: ReadonlyMap<string, SharedFunction>;
  /** How much has been written out for their calls so far. */
  readonly expanded: { parts: number };
}

export interface SharedFunction {
  readonly name: string;
  readonly parameters: readonly string[];
  readonly source: string;
  /** Absent if the definition is faulty. */
  readonly ast?: ASTNode;
}

/** What those names hold during one evaluation. `undefined` means absent. */
export interface Context {
  variable(name: string): Value | undefined;
  record(entity: string, id: string): Values | undefined;
  /** The ids of the records that refer to one, whoever may read them. Without it, reading such a list fails. */
  referrers?(list: Referrers, id: string): readonly string[] | undefined;
  /** Without it, no scoped lookup finds anything. */
  mayRead?(entity: string, id: string): boolean;
  /** Without it, a record that may not be read is simply absent. */
  readonly hiddenRecords?: HiddenRecords;
  /** A conversation is about other records of this entity. */
  isPinnedOut?(entity: string, id: string): boolean;
  originOf?(sought: Sought): ConversationOrigin | undefined;
  isFlagged?(question: FlagQuestion): boolean | undefined;
  /** For a `let` that reads a flag. */
  possibilitiesOf?(name: string): Possibilities | undefined;
  /** How many records were asked for that are not loaded yet. The result is thrown away if any was. */
  unloadedCount?(): number;
}

/** Returns `undefined`, and never throws, when the expression fails to evaluate. */
export type Evaluator = (context: Context) => Value | undefined;

/** What a condition could come to with some of the raised flags, all or none. `undefined` is a failure. */
export type Possibilities = ReadonlySet<boolean | undefined>;

export interface Expression {
  readonly source: string;
  /** The same for sources that differ only in spacing, quoting, comments or spare brackets. */
  readonly canonical: string;
  readonly node: Node;
  /** The environment's variables that it names. */
  readonly variables: ReadonlySet<string>;
  readonly evaluate: Evaluator;
  /** Present if it reads a flag. `evaluate` then gives the worst of them. */
  readonly possibilities?: (context: Context) => Possibilities;
}

export interface ExpressionProblem {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
  readonly span: Span;
  /** Where it is in a function's body. `span` is then the call that led there. */
  readonly within?: { readonly shared: SharedFunction; readonly span: Span };
}

export type Compiled =
  { readonly expression: Expression } | { readonly problems: readonly ExpressionProblem[] };
