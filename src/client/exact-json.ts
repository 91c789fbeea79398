import { CountersignError } from '../core/error.js';
import { stringifyJson } from '../core/values/stringify.js';

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Any decimal of this many digits comes back from a double as it was written. */
const exactDigits = 15;

/** A number that a double would change becomes a `bigint` if it is whole, and a string if not. */
export function readJson(text: string): unknown {
  let mark: string | undefined;
  const marked = text.replace(stringOrNumber, (token) => {
    if (token.startsWith('"')) return token;
    if (/^-?\d+$/.test(token))
      return Number.isSafeInteger(Number(token)) ? token : `"${(mark ??= crypto.randomUUID())}${token}"`;
    return String(Number(token)) === token ? token : `"${token}"`;
  });
  const prefix = mark;
  if (prefix === undefined) return JSON.parse(marked);
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(prefix) ? BigInt(value.slice(prefix.length)) : value,
  );
}

export function writeJson(value: unknown): string {
  requireExact(value);
  return stringifyJson(value);
}

/** Refuses a number that may have lost digits already, and `NaN`, which JSON would turn into an absent value. */
export function requireExact(value: unknown): void {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(requireExact);
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return;
  if (Math.abs(value) < Number.MAX_SAFE_INTEGER && Number(value.toPrecision(exactDigits)) === value) return;
  throw new CountersignError(
    'inexact_number',
    'A number is not exact. Send it as a string of digits, such as "19.99".',
  );
}
