import type { Word } from './words.js';

/** The countries whose IBANs have each length (ISO 13616). */
const countriesByLength = {
  15: 'no',
  16: 'be',
  18: 'dk fi fk fo gl nl sd',
  19: 'mk si',
  20: 'at ba ee kz lt lu mn xk',
  21: 'ch hr li lv',
  22: 'bg bh cr de gb ge ie me rs va',
  23: 'ae gi il iq om so tl',
  24: 'ad cz es md pk ro sa se sk tn vg',
  25: 'ly pt st',
  26: 'is tr',
  27: 'bi dj fr gr it mc mr sm',
  28: 'al az by cy do gt hn hu lb ni pl sv',
  29: 'br eg ps qa ua',
  30: 'jo kw mu ye',
  31: 'mt sc',
  32: 'lc',
  33: 'ru',
};
const ibanLengths = new Map(
  Object.entries(countriesByLength).flatMap(([length, countries]) =>
    countries.split(' ').map((country) => [country, Number(length)] as const),
  ),
);

/** How many words from `start` make a valid IBAN; 0 if none do. A checksum alone would pass one fragment in 97. */
export function ibanWordCount(words: readonly Word[], start: number): number {
  const length = ibanLengths.get(words[start]?.key.slice(0, 2) ?? '') ?? 0;
  let iban = '';
  let end = start;
  while (iban.length < length && end < words.length) iban += words[end++]?.key ?? '';
  if (iban.length !== length || !/^[a-z]{2}\d\d[a-z\d]+$/.test(iban)) return 0;
  const digits = (iban.slice(4) + iban.slice(0, 4)).replace(/[a-z]/g, (letter) =>
    String(parseInt(letter, 36)),
  );
  return BigInt(digits) % 97n === 1n ? end - start : 0;
}

/** Four groups of four digits, or groups of 4, 6 and 5, that pass Luhn's check. */
export function cardWordCount(words: readonly Word[], start: number): number {
  const groups = words.slice(start, start + 4).map(({ key }) => key);
  const card = /^\d{4} (?:\d{4} \d{4} \d{4}|\d{6} \d{5})(?= |$)/.exec(groups.join(' '))?.[0].split(' ') ?? [];
  const sum = Array.from(card.join(''), Number)
    .reverse()
    .reduce((total, digit, at) => total + (at % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0)), 0);
  return sum % 10 === 0 ? card.length : 0;
}
