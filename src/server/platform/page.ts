import { ServiceError } from './errors/service-error.js';

export const defaultPageItems = 100;
export const maxPageItems = 500;

export interface PageRequest {
  readonly limit: number;
  /** The caller may have made it up: check the number and form of its parts, else throw `invalidCursor()`. */
  readonly cursor: string[] | undefined;
  readonly filters: Map<string, string>;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly next_cursor: string | null;
}

/** Refuses unknown parameters, since a misspelt filter would otherwise widen the list silently. */
export function readPage(query: object, allowedFilters: Iterable<string>): PageRequest {
  const known = new Set(['limit', 'cursor', ...allowedFilters]);
  const filters = new Map<string, string>();
  for (const [name, value] of Object.entries(query)) {
    if (!known.has(name)) {
      throw invalidQuery(`Unknown query parameter. This list takes: ${[...known].join(', ')}.`);
    }
    if (typeof value !== 'string') throw invalidQuery(`Give "${name}" only once.`);
    if (!isStorableText(value)) throw invalidQuery(`"${name}" must be Unicode text without NUL.`);
    filters.set(name, value);
  }
  const limit = filters.get('limit');
  const cursor = filters.get('cursor');
  filters.delete('limit');
  filters.delete('cursor');
  return {
    limit: limit === undefined ? defaultPageItems : readLimit(limit),
    cursor: cursor === undefined ? undefined : decodeCursor(cursor),
    filters,
  };
}

export function encodeCursor(parts: readonly string[]): string {
  return Buffer.from(JSON.stringify(parts)).toString('base64url');
}

/** `rows` is the result of asking for `limit + 1`: the extra row only shows that another page follows. */
export function pageOf<Row, Item>(
  rows: readonly Row[],
  limit: number,
  cursorOf: (row: Row) => readonly string[],
  present: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((row) => present(row)),
    next_cursor: last === undefined ? null : encodeCursor(cursorOf(last)),
  };
}

export function invalidCursor(): ServiceError {
  return new ServiceError('invalid_cursor', '"cursor" must be a next_cursor that this list returned.');
}

function invalidQuery(detail: string): ServiceError {
  return new ServiceError('invalid_query', detail);
}

function readLimit(text: string): number {
  const limit = Number(text);
  if (/^\d+$/.test(text) && limit >= 1 && limit <= maxPageItems) return limit;
  throw invalidQuery(`"limit" must be a whole number from 1 to ${String(maxPageItems)}.`);
}

function decodeCursor(text: string): string[] {
  let parts: unknown;
  try {
    parts = JSON.parse(Buffer.from(text, 'base64url').toString());
  } catch {
    throw invalidCursor();
  }
  // Base64 decoding skips what it does not understand, so only a round trip shows the text to be whole.
  if (Array.isArray(parts) && parts.every(isStorableText) && encodeCursor(parts) === text) return parts;
  throw invalidCursor();
}

function isStorableText(value: unknown): value is string {
  return typeof value === 'string' && value.isWellFormed() && !value.includes('\0');
}
