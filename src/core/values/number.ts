import { canonicalDecimal, isPlainDecimal } from './decimal.js';
import { JsonNumber } from './json.js';

const maxNumberLength = 200;

/** The exact value of a JSON number or a plain decimal string, in its one spelling. */
export function numberIn(json: unknown): string | undefined {
  if (typeof json === 'string') {
    return json.length <= maxNumberLength && isPlainDecimal(json) ? canonicalDecimal(json) : undefined;
  }
  if (!(json instanceof JsonNumber) || json.text.length > maxNumberLength) return undefined;
  // Written out, a larger exponent would make a short body a long text.
  return /e[+-]?0*[1-9]\d{2}/i.test(json.text) ? undefined : canonicalDecimal(json.text);
}
