import { JsonNumber } from './json.js';

/** `JSON.stringify`, except that a `JsonNumber` is written digit for digit. */
export function stringifyJson(value: unknown): string {
  if (value === undefined) return 'null';
  if (isPlain(value)) return JSON.stringify(value);
  if (typeof value === 'bigint') return String(value);
  if (value instanceof JsonNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(',')}]`;
  let members = '';
  for (const [key, member] of Object.entries(value as object)) {
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${stringifyJson(member)}`;
  }
  return `{${members}}`;
}

/** The built-in is several times faster, and writes these alike. */
function isPlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (value instanceof JsonNumber) return false;
  if (Array.isArray(value)) return value.every(isPlain);
  for (const key in value) if (!isPlain((value as Record<string, unknown>)[key])) return false;
  return true;
}
