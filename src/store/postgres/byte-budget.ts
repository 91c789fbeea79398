/** A page ends with the item that takes it past this. */
export const maxPageBytes = 8 * 1024 * 1024;

/**
 * SQL for `value` while the rows before this one take less than `maxBytes`, and null from then on. `size`
 * must not read the value, so that PostgreSQL never unpacks one that is left out. `order` must be unique.
 */
export function withinBytesSql(
  value: string,
  { size, order, maxBytes }: Readonly<Record<'size' | 'order', string> & { maxBytes: string | number }>,
): string {
  return `CASE WHEN sum(${size}) OVER (ORDER BY ${order}) - ${size} < ${maxBytes} THEN ${value} END`;
}

export function withinPageSql(value: string, rows: Readonly<Record<'size' | 'order', string>>): string {
  return withinBytesSql(value, { ...rows, maxBytes: maxPageBytes });
}

/** A page's `limit`, lowered to the rows that came with their `column`. */
export function limitWithinBytes<Row>(rows: readonly Row[], column: keyof Row, limit: number): number {
  return Math.min(limit, rows.filter((row) => row[column] !== null).length);
}
