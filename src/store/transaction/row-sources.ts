/** How a batch's rows travel to PostgreSQL, as the parameters of a statement. */

export type Row = Readonly<Record<string, unknown>>;

type Item = string | Buffer | null;

export interface RowSource {
  /** The columns that it gives, in order. `undefined`: all of the table's. */
  readonly columns: string | undefined;
  readonly parameterCount: number;
  /** For a `FROM` clause, before an alias. `first` is the number of its first parameter. */
  sql(first: number): string;
  values(rows: readonly Row[]): Item[];
}

/** As one JSON array of objects keyed by column. */
export function asJson(table: string): RowSource {
  return {
    columns: undefined,
    parameterCount: 1,
    sql: (first) => `json_populate_recordset(NULL::${table}, $${first})`,
    values: (rows) => [JSON.stringify(rows)],
  };
}

type ColumnType =
  'text' | 'bytea' | 'jsonb' | 'bigint' | 'int' | 'int[]' | 'numeric' | 'boolean' | 'uuid' | 'timestamptz';

/**
 * As an array for each column, for the tables that most decisions write. Escaping their long texts for JSON, and
 * reading them back, would be a third of the time that a batch holds the lock. A `bytea` may be given in hex.
 */
export function asArrays(types: Readonly<Record<string, ColumnType>>): RowSource {
  const columns = Object.entries(types);
  return {
    columns: Object.keys(types).join(', '),
    parameterCount: columns.length,
    sql(first) {
      const selected = columns.map(
        ([name, type], at) =>
          `unnest($${first + at}::${type === 'bytea' ? type : 'text'}[])::${type} AS ${name}`,
      );
      return `(SELECT ${selected.join(', ')})`;
    },
    values: (rows) =>
      columns.map(([name, type]) =>
        binaryArray(
          type === 'bytea' ? byteaOid : textOid,
          rows.map((row) => itemOf(row[name], type)),
        ),
      ),
  };
}

/** For a table that is given exactly one row. */
export function asOneRow(types: Readonly<Record<string, ColumnType>>): RowSource {
  const columns = Object.entries(types);
  return {
    columns: Object.keys(types).join(', '),
    parameterCount: columns.length,
    sql: (first) =>
      `(SELECT ${columns.map(([name, type], at) => `$${first + at}::${type} AS ${name}`).join(', ')})`,
    values: ([row]) => columns.map(([name, type]) => itemOf(row?.[name], type)),
  };
}

function itemOf(value: unknown, type: ColumnType): Item {
  if (value === undefined || value === null) return null;
  if (type === 'jsonb') return JSON.stringify(value);
  if (type === 'int[]') return `{${(value as number[]).join()}}`;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : (value as Item);
}

const textOid = 25;
const byteaOid = 17;
const headerBytes = 20;

/** The form that `array_recv` reads. The driver sends a buffer as it is. */
function binaryArray(itemOid: number, items: readonly Item[]): Buffer {
  const encoding = itemOid === byteaOid ? 'hex' : 'utf8';
  let size = headerBytes;
  for (const item of items) size += 4 + (item === null ? 0 : maxBytesOf(item));
  const bytes = Buffer.allocUnsafe(size);
  const [dimensions, hasNulls, firstIndex] = [1, Number(items.includes(null)), 1];
  let end = 0;
  for (const field of [dimensions, hasNulls, itemOid, items.length, firstIndex])
    end = bytes.writeInt32BE(field, end);
  for (const item of items) {
    const length = item === null ? 0 : put(item, bytes, end + 4, encoding);
    end = bytes.writeInt32BE(item === null ? -1 : length, end) + length;
  }
  return bytes.subarray(0, end);
}

/** Measuring a short text takes as long as writing it, and a UTF-16 unit takes at most three bytes. */
function maxBytesOf(item: string | Buffer): number {
  return item.length <= 64 ? 3 * item.length : Buffer.byteLength(item);
}

/** Returns how many bytes it took. */
function put(item: string | Buffer, bytes: Buffer, start: number, encoding: BufferEncoding): number {
  return typeof item === 'string' ? bytes.write(item, start, encoding) : item.copy(bytes, start);
}
