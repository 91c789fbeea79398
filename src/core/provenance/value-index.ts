import { canonicalDecimal, isPlainDecimal } from '../values/decimal.js';
import type { Sought } from './provenance.js';
import { minStandaloneCharacters, spelling, segmentsOf, type Segment } from './segments.js';
import { hasDigit, lowerCase, wordsOf, type Word } from './words.js';

/** The whole values of some messages. */
export class ValueIndex {
  /** Each segment as it was first written, by its lower-case form without spaces. */
  readonly written = new Map<string, string>();
  readonly #numbers = new Set<string>();
  readonly #dates = new Set<string>();
  /** For phrases: each message's segments, with a line break on both sides of each. */
  readonly #messages: string[] = [];
  readonly #pairs = new Set<string>();
  /** By a word's lower-case form, the endings that it must have letter for letter. */
  readonly #exactEndings = new Map<string, Set<string>>();

  /** If `generous`, a segment in doubt counts both as one value and as several. */
  constructor(private readonly generous = false) {}

  add(text: string): void {
    const segments = segmentsOf(text);
    for (const segment of segments) {
      if (!this.generous) for (const word of segment.words) this.#noteCase(word);
      if (!segment.doubtful || this.generous) this.#addSegment(segment);
      if (segment.doubtful && this.generous)
        for (const word of segment.words) this.#addSegment({ words: [word] });
    }
    const spellings = segments.map(({ words }) => spelling(words));
    for (const pair of pairsOf(spellings)) this.#pairs.add(pair);
    this.#messages.push(lines(spellings));
  }

  has({ type, value }: Sought): boolean {
    if (type === 'number') return isPlainDecimal(value) && this.#numbers.has(canonicalDecimal(value));
    if (type === 'date') return this.#dates.has(value);
    if (!/[\p{L}\p{N}]/u.test(value)) return false;
    const isIdentifier = hasDigit(value) && /^[\p{L}\p{Nd} +()]+$/u.test(value);
    const key = lowerCase(isIdentifier ? value.replaceAll(' ', '') : value);
    const isFound = this.written.has(key) || this.#dates.has(value) || this.#hasPhrase(value);
    return isFound && this.#keepsCase(value);
  }

  #noteCase({ key, text }: Word): void {
    const ending = caseSensitiveEnding(text);
    if (ending) this.#exactEndings.set(key, (this.#exactEndings.get(key) ?? new Set<string>()).add(ending));
  }

  #keepsCase(value: string): boolean {
    if (this.#exactEndings.size === 0) return true;
    return [...wordsOf(value), ...wordsOf(value.replaceAll(' ', ''))].every(({ key, text }) => {
      const endings = this.#exactEndings.get(key);
      return !endings || [...endings].some((ending) => text.endsWith(ending));
    });
  }

  #addSegment({ words, number, date }: Segment): void {
    const key = spelling(words, '');
    if (!this.written.has(key)) this.written.set(key, words.map(({ text }) => text).join(' '));
    if (number !== undefined) this.#numbers.add(number);
    if (date !== undefined) this.#dates.add(date);
  }

  #hasPhrase(value: string): boolean {
    const segments = segmentsOf(value);
    const spellings = segments.map(({ words }) => spelling(words));
    // With no plain word in it, it would be neighbouring values glued together.
    const isPhrase =
      segments.some(({ date }) => date) || spellings.some((each) => /^\p{L}[\p{L}\p{M}'’-]*$/u.test(each));
    if (
      !isPhrase ||
      startsWithIdentifier(segments) ||
      !pairsOf(spellings).every((pair) => this.#pairs.has(pair))
    )
      return false;
    const phrase = lines(spellings);
    return this.#messages.some((message) => message.includes(phrase));
  }
}

/**
 * The part of a word that names something else in another letter case: what follows a link's host, or all
 * of a long code that was typed in both cases. Hexadecimal digits and IBANs mean the same in either.
 */
function caseSensitiveEnding(word: string): string | undefined {
  const path = /^(?:\w+:\/\/[^/?#]+|[^/?#.]+\.[^/?#]+)([/?#].+)$/.exec(word)?.[1];
  if (path) return path;
  const isCode = /^[\w+/=-]{11,}$/.test(word) && /\d/.test(word) && /[a-z]/.test(word) && /.[A-Z]/.test(word);
  return isCode && !/^(?:(?:0x)?[\da-f-]+|[a-z]{2}\d\d[a-z\d]{11,30})$/i.test(word) ? word : undefined;
}

/** An account with the next word attached is not that account. */
function startsWithIdentifier([first]: readonly Segment[]): boolean {
  const key = first && !first.date ? spelling(first.words, '') : '';
  return key.length >= minStandaloneCharacters && /[\d@]/.test(key);
}

function pairsOf(spellings: readonly string[]): string[] {
  return spellings.slice(1).map((each, at) => `${spellings[at] ?? ''}\n${each}`);
}

function lines(spellings: readonly string[]): string {
  return `\n${spellings.join('\n')}\n`;
}
