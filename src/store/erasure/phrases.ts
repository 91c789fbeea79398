/** Finds any of many texts within another, as whole words, whatever their case, spacing and punctuation. */

/** Scripts that put no spaces between words. Each of their characters counts as one. */
const unspaced = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}';
const wordPattern = new RegExp(`[${unspaced}]|(?:(?![${unspaced}])[\\p{L}\\p{M}\\p{N}])+`, 'gu');
const unspacedPattern = new RegExp(`[${unspaced}]`, 'u');

/** A longer text is known by its start. */
const maxWords = 32;
const minCharacters = 4;
const minUnspacedCharacters = 2;
/** A shorter number is more likely to be an amount or a count. */
const minDigits = 7;
const maxIdentifierCharacters = 254;

interface Branch {
  readonly next: Map<string, Branch>;
  isEnd: boolean;
}

/** What a text is sought as. `undefined` if it would also be found where nobody copied it. */
export function phraseOf(text: string): string | undefined {
  if (/^\d{4}-\d\d-\d\d(?:T|$)|^-?\d+\.\d+$/.test(text)) return undefined;
  const words = wordsOf(text).slice(0, maxWords);
  const letters = words.join('');
  const least = /^\d+$/.test(letters)
    ? minDigits
    : unspacedPattern.test(letters)
      ? minUnspacedCharacters
      : minCharacters;
  return letters.length >= least ? words.join(' ') : undefined;
}

/**
 * Whether whoever else holds this text has it from the same person: an e-mail address, or a secret number such as
 * a passport's. A word, a name or an account number may be anybody's.
 */
export function isIdentifier(text: string, isSensitive: boolean): boolean {
  if (text.length > maxIdentifierCharacters) return false;
  return /^[^\s@]+@[^\s@.]+\.[^\s@]+$/.test(text) || (isSensitive && isSecretNumber(text));
}

/** `1234` and `May 2024` are not. */
function isSecretNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '').length;
  return digits >= minDigits || (digits >= minCharacters && text.length >= 8 && !/\s/.test(text));
}

export class Phrases {
  readonly #root: Branch = { next: new Map(), isEnd: false };

  /** Each is from `phraseOf`. */
  constructor(phrases: Iterable<string>) {
    for (const phrase of phrases) {
      let branch = this.#root;
      for (const word of phrase.split(' ')) {
        const next = branch.next.get(word) ?? { next: new Map(), isEnd: false };
        branch.next.set(word, next);
        branch = next;
      }
      branch.isEnd = true;
    }
  }

  areIn(text: string): boolean {
    if (this.#root.next.size === 0) return false;
    const words = wordsOf(text);
    return words.some((_, start) => {
      let branch: Branch | undefined = this.#root;
      for (let at = start; branch && !branch.isEnd; at++) branch = branch.next.get(words[at] ?? '');
      return branch !== undefined;
    });
  }
}

function wordsOf(text: string): string[] {
  // A tool's result is often JSON, in which an escape would join the word after it.
  const plain = text.replace(/\\u([\da-f]{4})|\\[nrt]/gi, (_, code?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : ' ',
  );
  return plain.normalize('NFKC').toLowerCase().match(wordPattern) ?? [];
}
