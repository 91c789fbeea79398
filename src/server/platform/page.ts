import { z } from 'zod';
import { isUuid } from '../../store/writer/new-id.js';
import { ServiceError } from './errors/service-error.js';
import { digits, object, only, parseQuery, storableText, text } from './schema.js';

export const defaultPageItems = 100;
export const maxPageItems = 500;

export interface PageRequest {
  readonly limit: number;
  /** For `Cursors.read`. */
  readonly cursor?: string;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly next_cursor: string | null;
}

const cursorParts = z.array(storableText);

/** The parameters that every list takes. */
export const paging = {
  limit: digits(1, maxPageItems).default(defaultPageItems),
  cursor: storableText.optional().describe('The `next_cursor` of the page before.'),
};

export const pageQuery = only(paging);

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return object({ items: z.array(item), next_cursor: text.nullable() });
}

/** For a list whose filters depend on the contract, and so have no fixed schema. */
export function readPage(
  query: object,
  filterNames: readonly string[],
): PageRequest & { filters: Map<string, string> } {
  const filter = storableText.optional();
  const filters = Object.fromEntries(filterNames.map((name) => [name, filter]));
  const { limit, cursor, ...given } = parseQuery(only({ ...filters, ...paging }), query);
  return { limit, cursor, filters: new Map(Object.entries<string>(given)) };
}

/** One tenant's cursors. A place in one log means nothing in another, so each refuses the others'. */
export class Cursors {
  readonly #prefix: string;

  /** The home tenant has no id, so a consumer of the change feed keeps its place when tenants are switched on. */
  constructor(tenantId?: string) {
    this.#prefix = tenantId === undefined ? '' : `${tenantId}.`;
  }

  write(parts: readonly string[]): string {
    return this.#prefix + Buffer.from(JSON.stringify(parts)).toString('base64url');
  }

  /** The caller may have made it up: check the number and form of its parts, else throw `invalidCursor()`. */
  read(cursor: string | undefined): string[] | undefined {
    if (cursor === undefined) return undefined;
    const parts = partsOf(cursor.slice(this.#prefix.length));
    // Base64 decoding skips what it does not understand, so only a round trip shows the text to be whole, and ours.
    if (!parts || this.write(parts) !== cursor) throw invalidCursor();
    return parts;
  }

  /** `rows` is the result of asking for `limit + 1`: the extra row only shows that another page follows. */
  pageOf<Row, Item = Row>(
    rows: readonly Row[],
    limit: number,
    cursorOf: (row: Row) => readonly string[],
    present = (row: Row) => row as unknown as Item,
  ): Page<Item> {
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      items: rows.slice(0, limit).map((row) => present(row)),
      next_cursor: last === undefined ? null : this.write(cursorOf(last)),
    };
  }
}

/** The id in the cursor of a list that is in the order of its UUIDs. */
export function uuidIn(cursor: readonly string[] | undefined): string | undefined {
  if (cursor && (cursor.length !== 1 || !cursor.every(isUuid))) throw invalidCursor();
  return cursor?.[0];
}

export function invalidCursor(): ServiceError {
  return new ServiceError('invalid_cursor', '"cursor" must be a next_cursor that this list returned.');
}

function partsOf(base64: string): string[] | undefined {
  try {
    return cursorParts.parse(JSON.parse(Buffer.from(base64, 'base64url').toString()));
  } catch {
    return undefined;
  }
}
