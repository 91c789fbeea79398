/**
 * How to find the one row of `log_head`. Every commit leaves an old version of it, and all of those stay while a
 * snapshot is open. A scan would read each, so the row is always taken from the end of the index on its size.
 */
import type { LogHead, PrismaClient } from '../generated/client.js';

/** With `FOR UPDATE` it waits for the holder, and then gives the version that the holder left. */
export const selectHeadSql = 'SELECT * FROM log_head ORDER BY size DESC LIMIT 1';
/** For a `FROM` clause. */
export const headSql = `(${selectHeadSql}) AS head`;
export const logSizeSql = `(SELECT size FROM ${headSql})`;

export function findHead(prisma: PrismaClient): Promise<LogHead> {
  return prisma.logHead.findFirstOrThrow({ orderBy: { size: 'desc' } });
}
