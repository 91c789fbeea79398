import { isDate } from '../values/instant.js';
import type { Word } from './words.js';

const months = 'january february march april may june july august september october november december'.split(
  ' ',
);
const month = `(?<month>${months.flatMap((name) => [name, name.slice(0, 3)]).join('|')}|sept)`;
const day = String.raw`(?<day>0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?`;
const year = String.raw`(?<year>(?:19|2[01])\d\d)`;
const maxDateWords = 6;

const spelledOut = [
  `${day} (?:of |\\. )?${month}(?:(?: \\.)?(?: ,)? ${year})?`,
  `${month}(?: \\.)? ${day}(?:(?: ,)? ${year})?`,
  `${month} ${year}`,
].map((form) => new RegExp(`^${form}(?= |$)`));

/** A date at `start`. One that is incomplete, or could be read in two ways, has no `date`. */
export function dateAt(words: readonly Word[], start: number): { count: number; date?: string } | undefined {
  const first = words[start]?.key ?? '';
  const iso = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:t\d\d:[\d:.+z-]+)?$/.exec(first);
  if (iso) return { count: 1, date: dateOf(iso[1], iso[3], iso[4]) };

  const [, left, , right, last] = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/.exec(first) ?? [];
  if (last) {
    const [one, other] = [dateOf(last, left, right), dateOf(last, right, left)];
    return { count: 1, date: one && other && one !== other ? undefined : (one ?? other) };
  }

  if (!/^(?:\d|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)/.test(first)) return undefined;
  const text = words
    .slice(start, start + maxDateWords)
    .map(({ key }) => key)
    .join(' ');
  const found = spelledOut.find((form) => form.test(text))?.exec(text);
  if (!found?.groups) return undefined;
  const { groups } = found;
  const number = months.findIndex((name) => name.startsWith(groups.month ?? '')) + 1;
  return { count: found[0].split(' ').length, date: dateOf(groups.year, String(number), groups.day) };
}

function dateOf(year = '', month = '', day = ''): string | undefined {
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  return isDate(date) ? date : undefined;
}
