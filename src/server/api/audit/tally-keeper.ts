import type { Pool } from 'pg';
import { dimensions } from '../../../core/log/denial-report.js';
import { allSeries, bucketSql, type Series } from './tallies.js';

const maxStepEntries = 5_000;

const columns = dimensions.join(', ');

function seriesSql({ name, interval, columns: kept }: Series): string {
  return `SELECT '${name}' AS series, ${bucketSql(interval, 'minute')} AS at,
      ${dimensions.map((each) => (kept.includes(each) ? each : `NULL AS ${each}`)).join(', ')},
      sum(count) AS count, min(first) AS first, max(last) AS last
    FROM fresh GROUP BY 2, ${kept.join(', ')}`;
}

// One statement, so the tallies and their cursor move together. Writers commit in log order, so
// every row below the head's size is there to be read.
const step = `
  WITH span AS MATERIALIZED (
    SELECT c.position AS start, least(h.size, c.position + ${String(maxStepEntries)}) AS stop, h.size
    FROM tally_cursor c, log_head h WHERE c.id = 1 AND h.id = 1 AND c.position < h.size
    FOR UPDATE OF c SKIP LOCKED
  ), fresh AS MATERIALIZED (
    SELECT date_trunc('minute', at) AS minute, ${columns}, count(*), min(position) AS first, max(position) AS last
    FROM denials WHERE position >= (SELECT start FROM span) AND position < (SELECT stop FROM span)
    GROUP BY 1, ${columns}
  ), added AS (
    INSERT INTO denial_tallies AS t (series, at, key, ${columns}, count, first_position, last_position)
    SELECT series, at, substr(sha256(convert_to(ROW(${columns})::text, 'UTF8')), 1, 16), ${columns}, count, first, last
    FROM (${allSeries.map(seriesSql).join(' UNION ALL ')}) tallies
    ON CONFLICT (series, at, key) DO UPDATE SET count = t.count + excluded.count, last_position = excluded.last_position
  )
  UPDATE tally_cursor SET position = stop FROM span WHERE id = 1 RETURNING stop < size AS behind`;

/** Adds the next entries to the tallies, unless another replica is doing so. Resolves to whether more are waiting. */
export async function tallyNext(pool: Pool): Promise<boolean> {
  const { rows } = await pool.query<{ behind: boolean }>(step);
  return rows[0]?.behind ?? false;
}
