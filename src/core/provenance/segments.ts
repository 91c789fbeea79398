import { cardWordCount, ibanWordCount } from './checksums.js';
import { dateAt } from './dates.js';
import { isCurrency, isMoney, isScale, readNumber } from './numbers.js';
import { hasDigit, wordsOf, type Word } from './words.js';

/** Words that belong together. No match starts or ends inside a segment. */
export interface Segment {
  readonly words: readonly Word[];
  /** The text cannot tell whether it is one value or several. */
  readonly doubtful?: boolean;
  readonly number?: string;
  readonly date?: string;
}

/** A word this long is a value of its own, and not one group of a spaced identifier. */
export const minStandaloneCharacters = 8;
const minSpacedCharacters = 5;
const group = /^[+(]?[\p{L}\p{Nd}]{1,5}\)?$/u;
const commonWords = new Set(
  (
    'and are but for from has iban into not now off once only our over pay per plus ref send sent than that the then ' +
    'this via was when will with you your asap card each next also'
  ).split(' '),
);

/** Divides text into whole values, in one pass. */
export function segmentsOf(text: string): Segment[] {
  const words = wordsOf(text);
  const segments: Segment[] = [];
  let run: Word[] = [];
  const endRun = (next?: Word): void => {
    if (run.length > 0) for (const segment of divide(run, next?.key)) segments.push(segment);
    run = [];
  };
  for (let at = 0, word = words[0]; word; word = words[at]) {
    const ibanCount = ibanWordCount(words, at);
    const known = ibanCount > 0 ? { count: ibanCount, date: undefined } : dateAt(words, at);
    const count = known?.count ?? 1;
    if (!known && isGroup(word, run, words[at + 1])) {
      run.push(word);
    } else {
      endRun(word);
      segments.push({ words: words.slice(at, at + count), date: known?.date });
    }
    at += count;
  }
  endRun();
  return segments;
}

/** Whether it may be one part of a spaced identifier or number. */
function isGroup({ text, key }: Word, run: readonly Word[], next: Word | undefined): boolean {
  if (hasDigit(key)) return !key.includes('@');
  const previous = run.at(-1)?.key;
  const following = next && hasDigit(next.key) ? next.key : undefined;
  if (/^[-−–/]$/.test(key))
    return following !== undefined && previous !== undefined && !isStandalone(run.at(-1));
  if (!/^[a-z]{1,5}$/.test(key) || commonWords.has(key) || isCurrency(key) || isScale(key)) return false;
  const inCapitals = text === text.toUpperCase();
  if (/^[a-z]{2}\d\d$/.test(run[0]?.key ?? '') && previous?.length === 4)
    return key.length === 4 || (inCapitals && key.length < 4);
  const fitting = [previous, following].filter((neighbour) => neighbour?.length === key.length);
  return key.length >= 3 && fitting.length >= (inCapitals ? 1 : 2);
}

/** A run of groups is one value, or several that each show where they end, or else in doubt. */
function divide(run: readonly Word[], next: string | undefined): Segment[] {
  const whole = asNumber(run, next);
  if (run.length === 1 || whole.number !== undefined) return [whole];

  const segments: Segment[] = [];
  const doubt = [{ words: run, doubtful: true }];
  for (let at = 0; at < run.length;) {
    const count = isStandalone(run[at]) ? 1 : cardWordCount(run, at);
    let end = at + Math.max(count, 1);
    while (count === 0 && end < run.length && !isStandalone(run[end])) end++;
    const words = run.slice(at, end);
    if (count === 0 && words.length === run.length)
      return isSpaced(run) && !isCurrency(next) ? [whole] : doubt;
    const after = run[end]?.key ?? next;
    const segment = asNumber(words, after);
    if (count === 0 && !isMoney(spelling(words)) && !(segment.number && isCurrency(after))) return doubt;
    segments.push(segment);
    at = end;
  }
  return segments;
}

function asNumber(words: readonly Word[], next: string | undefined): Segment {
  const broken = isScale(next) || words.slice(1).some(({ afterGap }) => afterGap);
  return { words, number: broken ? undefined : readNumber(spelling(words)) };
}

function isStandalone(word: Word | undefined): boolean {
  return word !== undefined && word.key.length >= minStandaloneCharacters && !/^\d{3}[.,]/.test(word.key);
}

/** A short group ends an identifier, so what follows one is something else. */
function isSpaced(run: readonly Word[]): boolean {
  const keys = run.map(({ key }) => key);
  const [first = ''] = keys;
  if (/^[+(]/.test(first)) return keys.every((key) => /^[+(]?\d{1,7}\)?$/.test(key));
  return (
    keys.join('').length >= minSpacedCharacters &&
    keys.every((key, at) => group.test(key) && (key.length >= first.length || at === keys.length - 1))
  );
}

export function spelling(words: readonly Word[], separator = ' '): string {
  return words.map(({ key }) => key).join(separator);
}
