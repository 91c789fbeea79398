/**
 * A typed value, in the one form that expressions read and the database stores. Its type says how
 * to read a string: numbers are plain decimal strings, a date is `YYYY-MM-DD`, a datetime is UTC
 * with nine fractional digits (so that text order is time order), a duration is whole nanoseconds, and
 * a reference is the id.
 */
export type Value = string | boolean | readonly Value[] | Values;

/** An absent optional field has no key. */
export interface Values {
  readonly [name: string]: Value;
}

/** Names come from contracts and callers, so `constructor` must not find the prototype's. */
export function own<T>(values: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function isList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

/** The length of its JSON, but for escapes, without writing that out. */
export function charactersOf(value: Value): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value === 'boolean') return String(value).length;
  let inner = 0;
  if (isList(value)) for (const item of value) inner += charactersOf(item) + 1;
  else for (const name of Object.keys(value)) inner += name.length + 4 + charactersOf(value[name] ?? '');
  return Math.max(inner + 1, 2);
}

export function isValues(value: Value | null | undefined): value is Values {
  return typeof value === 'object' && value !== null && !isList(value);
}

/**
 * Stands in a record's data for a value that an application stored and that does not fit its field. It is
 * neither absent nor of any type, since no list holds both text and a boolean, so whatever reads it fails.
 */
export const unfitValue: Value = ['$unfit', false];

export function isUnfit(value: Value | undefined): boolean {
  return isList(value) && value[0] === '$unfit' && value[1] === false;
}
