import assert from 'node:assert';
import type { Expression } from '../expression/expression.js';
import type { Span } from '../expression/node.js';
import { maxDiagnostics } from './bounds.js';
import type { SourceFile } from './contract.js';
import { cleanText, compareText, type Diagnostic, type Excerpt, type Location } from './diagnostic.js';
import { locateSpan } from './yaml/locate-span.js';
import type { Scalar } from './yaml/tree.js';

export interface Mistake {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
  readonly first?: Location;
  readonly related?: { readonly at: Location; readonly label: string };
}

/** Thrown to stop compiling once a report holds `maxDiagnostics`. */
export class ReportFull extends Error {}

/** Collects the errors of one compilation, and knows enough about them to keep their echoes out. */
export class Report {
  /** Names whose definition is faulty. A use of one is not reported as unknown. */
  readonly faultyNames = new Set<string>();
  /** A whole file or section was unreadable, so any name might be defined there. */
  incomplete = false;
  /** Where each compiled grant, entity, field, action, effect, move, check, limit and expression was written. */
  readonly places = new Map<object, Location>();
  /** The YAML that each expression was compiled from. */
  readonly scalars = new Map<Expression, Scalar>();

  readonly #texts: ReadonlyMap<string, string>;
  readonly #mistakes = new Map<string, Mistake & { readonly at: Location }>();

  constructor(files: readonly SourceFile[]) {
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
    if (this.#mistakes.size === maxDiagnostics) {
      this.#mistakes.set('', {
        at,
        code: 'too_many_errors',
        message: `Checking stopped here, after ${String(maxDiagnostics)} errors.`,
        hint: 'Fix the other errors and check again.',
      });
      throw new ReportFull();
    }
    const key = JSON.stringify([at, mistake.code, mistake.message]);
    this.#mistakes.set(key, { ...mistake, at });
  }

  mayBeDefined(name: string): boolean {
    return this.incomplete || this.faultyNames.has(name);
  }

  /** Sorted by file and position. */
  diagnostics(): Diagnostic[] {
    return [...this.#mistakes.values()]
      .sort((a, b) => compareText(a.at.file, b.at.file) || a.at.start - b.at.start)
      .map(({ code, message, hint, at, first, related }) => ({
        code,
        message,
        hint,
        ...this.#excerpt(at),
        ...(first && { first: this.#excerpt(first) }),
        ...(related && { related: { ...this.#excerpt(related.at), label: related.label } }),
      }));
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
