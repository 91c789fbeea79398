import { Decimal, isPlainDecimal } from '../expression/decimal.js';
import { JsonNumber } from '../json/json.js';

const maxNumberLength = 200;

/** The exact value of a JSON number or a plain decimal string. */
export function numberIn(json: unknown): Decimal | undefined {
  if (typeof json === 'string') {
    return json.length <= maxNumberLength && isPlainDecimal(json) ? new Decimal(json) : undefined;
  }
  if (!(json instanceof JsonNumber) || json.text.length > maxNumberLength) return undefined;
  // decimal.js turns an extreme exponent into zero or infinity.
  return /e[+-]?0*[1-9]\d{3}/i.test(json.text) ? undefined : new Decimal(json.text);
}
