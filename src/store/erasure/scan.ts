import { withinPageSql } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';

const pageRows = 1000;

interface Scan {
  /** A table, or a subquery with its alias. */
  readonly from: string;
  /** Unique and indexed together. */
  readonly keys: readonly string[];
  readonly columns?: readonly string[];
  /** SQL for the one large value of a row, as text. Null reads as empty. */
  readonly text: string;
  /** With parameters from `$1`. */
  readonly where?: string;
  readonly values?: readonly unknown[];
}

/** Reads rows in pages of bounded size, and holds no lock or connection between them. */
export async function* scan<Row extends object>(
  { pool }: Database,
  { from, keys, columns = [], text, where = 'true', values = [] }: Scan,
): AsyncGenerator<Row & { text: string }> {
  const order = keys.join(', ');
  const named = [...keys, ...columns].join(', ');
  const bounded = withinPageSql('text', { size: 'octet_length(text)', order });
  let after: unknown[] = [];
  for (;;) {
    const resume = after.map((_, at) => `$${values.length + at + 1}`).join(', ');
    const { rows } = await pool.query<Row & { text: string | null }>(
      `SELECT ${named}, ${bounded} AS text FROM (
         SELECT ${named}, coalesce(${text}, '') AS text FROM ${from}
         WHERE ${where} ${resume && `AND (${order}) > (${resume})`} ORDER BY ${order} LIMIT ${pageRows}) AS page
       ORDER BY ${order}`,
      [...values, ...after],
    );
    const read = rows.filter((row): row is Row & { text: string } => row.text !== null);
    yield* read;
    const last = read.at(-1) as Record<string, unknown> | undefined;
    if (!last || (read.length === rows.length && rows.length < pageRows)) return;
    after = keys.map((key) => last[key]);
  }
}

/** For statements whose work grows with a list. */
export function* chunksOf<Item>(items: Iterable<Item>, size = 500): Generator<Item[]> {
  const all = [...items];
  for (let start = 0; start < all.length; start += size) yield all.slice(start, start + size);
}
