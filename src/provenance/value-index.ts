import { canonicalDecimal, isPlainDecimal } from '../expression/decimal.js';
import type { Sought } from './provenance.js';
import { minStandaloneCharacters, spelling, termsOf, type Term } from './terms.js';
import { hasDigit, lowerCase } from './words.js';

/** The whole values of some messages. */
export class ValueIndex {
  /** Each term as it was first written, by its lower-case form without spaces. */
  readonly written = new Map<string, string>();
  readonly #numbers = new Set<string>();
  readonly #dates = new Set<string>();
  /** For phrases: each message's terms, with a line break on both sides of each. */
  readonly #messages: string[] = [];
  readonly #pairs = new Set<string>();

  /** If `generous`, a term in doubt counts both as one value and as several. */
  constructor(private readonly generous = false) {}

  add(text: string): void {
    const terms = termsOf(text);
    for (const term of terms) {
      if (!term.doubtful || this.generous) this.#addTerm(term);
      if (term.doubtful && this.generous) for (const word of term.words) this.#addTerm({ words: [word] });
    }
    const spellings = terms.map(({ words }) => spelling(words));
    for (const pair of pairsOf(spellings)) this.#pairs.add(pair);
    this.#messages.push(lines(spellings));
  }

  has({ type, value }: Sought): boolean {
    if (type === 'number') return isPlainDecimal(value) && this.#numbers.has(canonicalDecimal(value));
    if (type === 'date') return this.#dates.has(value);
    if (!/[\p{L}\p{N}]/u.test(value)) return false;
    const isIdentifier = hasDigit(value) && /^[\p{L}\p{Nd} +()]+$/u.test(value);
    const key = lowerCase(isIdentifier ? value.replaceAll(' ', '') : value);
    return this.written.has(key) || this.#dates.has(value) || this.#hasPhrase(value);
  }

  #addTerm({ words, number, date }: Term): void {
    const key = spelling(words, '');
    if (!this.written.has(key)) this.written.set(key, words.map(({ text }) => text).join(' '));
    if (number !== undefined) this.#numbers.add(number);
    if (date !== undefined) this.#dates.add(date);
  }

  #hasPhrase(value: string): boolean {
    const terms = termsOf(value);
    const spellings = terms.map(({ words }) => spelling(words));
    // With no plain word in it, it would be neighbouring values glued together.
    const isPhrase =
      terms.some(({ date }) => date) || spellings.some((each) => /^\p{L}[\p{L}\p{M}'’-]*$/u.test(each));
    if (
      !isPhrase ||
      startsWithIdentifier(terms) ||
      !pairsOf(spellings).every((pair) => this.#pairs.has(pair))
    )
      return false;
    const phrase = lines(spellings);
    return this.#messages.some((message) => message.includes(phrase));
  }
}

/** An account with the next word attached is not that account. */
function startsWithIdentifier([first]: readonly Term[]): boolean {
  const key = first && !first.date ? spelling(first.words, '') : '';
  return key.length >= minStandaloneCharacters && /[\d@]/.test(key);
}

function pairsOf(spellings: readonly string[]): string[] {
  return spellings.slice(1).map((each, at) => `${spellings[at] ?? ''}\n${each}`);
}

function lines(spellings: readonly string[]): string {
  return `\n${spellings.join('\n')}\n`;
}
