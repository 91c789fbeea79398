/** A stretch of text with no space in it, or one mark of punctuation. */
export interface Word {
  readonly text: string;
  /** In lower case. */
  readonly key: string;
  /** More than one space comes before it: a line break, say, or a tab. */
  readonly afterGap: boolean;
}

/** These are part of a word only inside it, as in `bob@example.co.uk`, `1,250.00` and `O'Brien`. */
const inner = String.raw`.,;:!?'’*`;
const separators = String.raw`\s"“”„‘«»()\[\]{}<>|\x60—…、。，；：！？（）「」`;
const areaCode = String.raw`\(\d{1,5}\)(?=[ -]?\d)`;
const solid = `(?:[^${inner}${separators}]|${areaCode})+`;
const word = new RegExp(String.raw`(\s*)((?:[.,](?=\d))?${solid}(?:[${inner}]+${solid})*|\S)`, 'gu');

export function wordsOf(text: string): Word[] {
  const spaced = text
    .replace(/(?<!\S)(iban|account|amount):/gi, '$1: ')
    .replace(/(?<=\p{L})['’]s(?=\s|$)/giu, " ' s")
    .replace(/(?<!\S)(?:[-−–]\p{Sc}|−|minus) (?=\p{Sc}?\d)/giu, '-')
    .trimEnd();
  return Array.from(spaced.matchAll(word), ([, space = '', found = '']) => ({
    text: found,
    key: lowerCase(found),
    afterGap: space.length > 1 || /[^\p{Zs}]/u.test(space),
  }));
}

/** Leaves alone a look-alike such as the Kelvin sign, which `toLowerCase` would turn into `k`. */
export function lowerCase(text: string): string {
  return text.replace(/\p{Lu}/gu, (letter) => {
    const lower = letter.toLowerCase();
    return lower.toUpperCase() === letter ? lower : letter;
  });
}

/**
 * What a reader sees. A mark that reverses the text stays, and so spoils the value that it touches.
 * Long runs of accents are broken up (UAX #15), as normalising one takes quadratic time.
 */
export function visibleText(text: string): string {
  return text
    .replace(/(?![\u202d\u202e])\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/(\p{M}{30})(?=\p{M})/gu, '$1\u034f')
    .normalize('NFC');
}

export function hasHiddenCharacters(text: string): boolean {
  return /[\p{C}\p{Default_Ignorable_Code_Point}]|[^\S ]/u.test(text);
}

export function hasDigit(text: string): boolean {
  return /\p{Nd}/u.test(text);
}
