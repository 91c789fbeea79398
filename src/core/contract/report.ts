import assert from 'node:assert';
import type { Expression, SharedFunction } from '../expression/expression.js';
import type { Span } from '../expression/node.js';
import { maxDiagnostics } from './bounds.js';
import type { SourceFile } from './contract.js';
import { cleanText, compareText, type Diagnostic, type Excerpt, type Location } from './diagnostic.js';
import type { Concern, Suspension } from './suspension.js';
import { locateSpan } from './yaml/locate-span.js';
import type { Scalar } from './yaml/tree.js';

export interface Mistake {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
  readonly first?: Location;
  readonly related?: { readonly at: Location; readonly label: string };
  /**
   * What to deny if a stored contract has this mistake. Every refusal of something that a release accepted
   * gives it. Without it, a check of the linked contract suspends every action, and an earlier one is fatal.
   */
  readonly concerns?: Concern;
}

type Placed = Mistake & { readonly at: Location };

/** Thrown to stop compiling once a report holds `maxDiagnostics`. */
export class ReportFull extends Error {}

/** Collects the errors of one compilation, and leaves out those that only follow from an earlier one. */
export class Report {
  /** Names whose definition is faulty. A use of one is not reported as unknown. */
  readonly faultyNames = new Set<string>();
  /** A whole file or section was unreadable, so any name might be defined there. */
  incomplete = false;
  /** Where each compiled grant, entity, field, action, effect, move, check, limit and expression was written. */
  readonly places = new Map<object, Location>();
  /** The YAML that each expression was compiled from. */
  readonly scalars = new Map<Expression, Scalar>();
  readonly functionBodies = new Map<SharedFunction, Scalar>();

  readonly #texts: ReadonlyMap<string, string>;
  readonly #mistakes = new Map<string, Placed>();
  readonly #tolerated = new Map<string, Placed & { readonly concerns: Concern }>();
  #defaultConcern: Concern | undefined;
  #use: Mistake['related'];

  /** With `isStored`, a mistake that says what it concerns is kept apart, as a suspension. */
  constructor(
    files: readonly SourceFile[],
    private readonly isStored = false,
  ) {
    this.#texts = new Map(files.map(({ path, text }) => [path, cleanText(text)]));
  }

  get isEmpty(): boolean {
    return this.#mistakes.size === 0;
  }

  textOf(file: string): string {
    return this.#texts.get(file) ?? '';
  }

  /** Where a part of an expression was written. */
  placeOfSpan(expression: Expression, span: Span): Location {
    const scalar = this.scalars.get(expression);
    assert(scalar);
    return locateSpan(scalar, span, this.textOf(scalar.at.file));
  }

  /** A mistake under an anchor is reported once, however many aliases repeat it. */
  add(at: Location, mistake: Mistake): void {
    const key = JSON.stringify([at, mistake.code, mistake.message]);
    const concerns = mistake.concerns ?? this.#defaultConcern;
    if (this.isStored && concerns) {
      // An alias repeats a mistake for other actions, so none of its concerns may be dropped.
      this.#tolerated.set(key + JSON.stringify(concerns), { ...mistake, at, concerns });
      return;
    }
    if (this.#mistakes.size === maxDiagnostics) {
      this.#mistakes.set('', {
        at,
        code: 'too_many_errors',
        message: `Checking stopped here, after ${String(maxDiagnostics)} errors.`,
        hint: 'Fix the other errors and check again.',
      });
      throw new ReportFull();
    }
    this.#mistakes.set(key, { related: this.#use, ...mistake, at });
  }

  /** Reads a shared definition, so that each mistake in it also points at the use that it does not suit. */
  onBehalfOf<Result>(use: Location | undefined, read: () => Result): Result {
    this.#use = use && { at: use, label: 'as it is used here' };
    const result = read();
    this.#use = undefined;
    return result;
  }

  /** From here on the contract is whole, so no mistake keeps a stored one from loading. */
  linked(actions: Iterable<string>): void {
    this.#defaultConcern = { actions: [...actions] };
  }

  mayBeDefined(name: string): boolean {
    return this.incomplete || this.faultyNames.has(name);
  }

  /** Sorted by file and position. */
  diagnostics(): Diagnostic[] {
    return [...this.#mistakes.values()].sort(byPlace).map((mistake) => this.#diagnostic(mistake));
  }

  suspensions(): Suspension[] {
    return [...this.#tolerated.values()].sort(byPlace).map((mistake) => ({
      ...mistake.concerns,
      actions: [...new Set(mistake.concerns.actions)].sort(compareText),
      diagnostic: this.#diagnostic(mistake),
    }));
  }

  #diagnostic({ code, message, hint, at, first, related }: Placed): Diagnostic {
    return {
      code,
      message,
      hint,
      ...this.#excerpt(at),
      ...(first && { first: this.#excerpt(first) }),
      ...(related && { related: { ...this.#excerpt(related.at), label: related.label } }),
    };
  }

  #excerpt({ file, start, end }: Location): Excerpt {
    const text = this.textOf(file);
    let line = 1;
    let lineStart = 0;
    for (let at = text.indexOf('\n'); at >= 0 && at < start; at = text.indexOf('\n', at + 1)) {
      line += 1;
      lineStart = at + 1;
    }
    const before = text.slice(lineStart, start);
    const column = before.replace(/[\uDC00-\uDFFF]/g, '').length + 1;
    return { file, line, column, text: text.slice(start, end).trimEnd() };
  }
}

function byPlace(a: Placed, b: Placed): number {
  return compareText(a.at.file, b.at.file) || a.at.start - b.at.start;
}
