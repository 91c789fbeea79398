import cardValidator from 'card-validator';
import { ibanWordCount } from '../../core/provenance/checksums.js';
import { wordsOf } from '../../core/provenance/words.js';
import { isOtherNumber, precedes, type Span } from './span.js';

/** Unbroken, or grouped as cards are printed. No network issues from 0 or 1, where timestamps begin. */
const candidate =
  /(?<![a-z\d]|\d\.)(?=[2-9])(?=(\d{14,19}|\d{4}([ .-]|\s\s)(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{4,5}))(\2\d{3}(?!\d))?(?![a-z\d]|[.-]\d{4}))/gi;
const spacedIban = /\b[a-z]{2}\d\d(?: [a-z\d]{1,4}\b){3,8}/gi;
const label = /card|visa|amex|\bpan\b|\bcc\b|karte|carte|tarjeta/i;

export function cardNumbersIn(text: string): Span[] {
  const searched = text.replace(spacedIban, (run) => {
    const ibanCharacters = run.split(' ', ibanWordCount(wordsOf(run), 0)).join(' ').length;
    return run.slice(ibanCharacters).padStart(run.length, '\n');
  });
  return Array.from(searched.matchAll(candidate)).flatMap(
    ({ index: start, 1: groups = '', 3: last = '' }) => {
      if (isOtherNumber(text, start) && !precedes(label, text, start)) return [];
      const card = [groups, groups + last].find(isCardNumber);
      return card ? [{ start, end: start + card.length, reason: 'holds a payment card number' }] : [];
    },
  );
}

function isCardNumber(written: string): boolean {
  return cardValidator.number(written.replace(/\D/g, ''), { luhnValidateUnionPay: true }).isValid;
}
