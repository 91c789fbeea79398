import { canonicalDecimal } from '../values/decimal.js';

const maxNumberCharacters = 80;
const codes = 'eur|usd|gbp|chf|jpy|cny|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|inr|brl|mxn|zar|sgd|hkd';
const currency = String.raw`(?:(?:us|[acr])?\p{Sc}|${codes})`;
const currencyWord = new RegExp(`^(?:${currency}|(?:euro|dollar|pound|franc)s?)$`, 'u');
const signed = new RegExp(String.raw`^([-−–+]?)${currency}?([-−–]?)([\d.,][\d.,'’ ]*)${currency}?$`, 'u');
const money = new RegExp(String.raw`${currency}|[.,]\d\d$`, 'u');

/** The first that fits gives the whole part and the fraction. So `1.234` has a fraction, and `1,234` has none. */
const spellings = [
  /^(0|[1-9]\d*|)(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:(?: \d{3})+|(?:['’]\d{3})+))(?:[.,](\d+))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^(0|[1-9]\d*),(\d+)$/,
];

/** The one value that this lower-case text stands for, if it is a number. */
export function readNumber(text: string): string | undefined {
  const [, before, after, digits] = (text.length <= maxNumberCharacters && signed.exec(text)) || [];
  if (!digits || (before && after) || (before === '+' && digits.includes(' '))) return undefined;
  const [, whole, fraction = '0'] = spellings.find((form) => form.test(digits))?.exec(digits) ?? [];
  if (whole === undefined) return undefined;
  const sign = (before && before !== '+') || after ? '-' : '';
  return canonicalDecimal(`${sign}0${whole.replace(/\D/g, '')}.${fraction}`);
}

export function isCurrency(word = ''): boolean {
  return currencyWord.test(word);
}

/** A number that has a currency or cents is not a group of an identifier. */
export function isMoney(text: string): boolean {
  return readNumber(text) !== undefined && money.test(text);
}

/** After one of these, the digits are not the whole number. */
export function isScale(word = ''): boolean {
  return /^(?:%|k|m|bn|percent|(?:cent|hundred|thousand|million|billion)s?|pence)$/.test(word);
}
