import type pg from 'pg';
import assert from 'node:assert';
import type { Parameters } from '../records/scope-sql.js';
import type { DenialFilter } from './denial-request.js';
import { dimensions, intervals, type Dimension } from '../../core/log/denial-report.js';
import { selectFirst } from '../postgres/citus.js';
import { logSizeSql } from '../postgres/log-head.js';

/** Smallest first. No answer is given by week, but weeks rank the keys of a long span from fewer tallies. */
export const grains = [...intervals, 'week'] as const;
export type Grain = (typeof grains)[number];

export const intervalMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 } as const;

/** The start of the interval that holds a time. Intervals count from the epoch, as those of `intervalMs` do. */
export function bucketSql(interval: Grain, time: string): string {
  return `date_bin('1 ${interval}', ${time}, 'epoch')`;
}

/** Counts of denial rows for each interval and each combination of `columns`, with the positions that they span. */
interface Series {
  readonly name: string;
  readonly interval: Grain;
  readonly columns: readonly Dimension[];
}

function seriesOf(name: string, columns: readonly Dimension[], kept: readonly Grain[]): Series[] {
  return kept.map((interval) => ({ name: `${name}/${interval}`, interval, columns }));
}

/** Smallest first. Actors are many, so a question that does not ask about them does not pay for them. */
const allSeries: readonly Series[] = [
  ...seriesOf(
    'kinds',
    dimensions.filter((name) => name !== 'actor'),
    grains,
  ),
  ...seriesOf('actors', ['actor'], ['day', 'week']),
  ...seriesOf('all', dimensions, grains),
];

/** The condition that picks the smallest series that can answer. */
export function seriesCondition(interval: Grain, equal: DenialFilter['equal'], by?: Dimension): string {
  const needed = dimensions.filter((name) => name === by || equal[name] !== undefined);
  const series = allSeries.find(
    (each) => each.interval === interval && needed.every((name) => each.columns.includes(name)),
  );
  assert(series);
  return `series = '${series.name}'`;
}

/** Fits denial rows and tallies alike. */
export function equalSql(equal: DenialFilter['equal'], parameters: Parameters): string {
  const tests = dimensions.flatMap((name) => {
    const value = equal[name];
    return value === undefined ? [] : `${name} = ${parameters.add(value, 'text')}`;
  });
  return tests.join(' AND ') || 'true';
}

const maxStepEntries = 5_000;

const columns = dimensions.join(', ');

function seriesSql({ name, interval, columns: kept }: Series): string {
  return `SELECT '${name}' AS series, ${bucketSql(interval, 'minute')} AS at,
      ${dimensions.map((each) => (kept.includes(each) ? each : `NULL AS ${each}`)).join(', ')},
      sum(count) AS count, min(first) AS first, max(last) AS last
    FROM fresh GROUP BY 2, ${kept.join(', ')}`;
}

const byMinuteSql = (start: string, stop: string): string => `
  SELECT date_trunc('minute', at) AS minute, ${columns}, count(*), min(position) AS first, max(position) AS last
  FROM denials WHERE position >= ${start} AND position < ${stop} GROUP BY 1, ${columns}`;
const talliesSql = `(${allSeries.map(seriesSql).join(' UNION ALL ')}) tallies`;
const keySql = `substr(sha256(convert_to(ROW(${columns})::text, 'UTF8')), 1, 16)`;
const isGone = 't.series = gone.series AND t.at = gone.at AND t.key = gone.key';

/** Takes the rows from position `$1` up to `$2` out of the tallies, before they are pruned. They must have been tallied. */
export const untallySql = `
  WITH fresh AS MATERIALIZED (${byMinuteSql('$1', '$2')}),
  gone AS MATERIALIZED (SELECT series, at, ${keySql} AS key, count FROM ${talliesSql}),
  emptied AS (DELETE FROM denial_tallies AS t USING gone WHERE ${isGone} AND t.count <= gone.count)
  UPDATE denial_tallies AS t SET count = t.count - gone.count FROM gone WHERE ${isGone} AND t.count > gone.count`;

// Writers commit in log order, so every row below the head's size is there to be read.
const spanSql = `
  SELECT position AS start, least(${logSizeSql}, position + ${String(maxStepEntries)}) AS stop
  FROM tally_cursor WHERE id = 1 AND position < ${logSizeSql} FOR UPDATE SKIP LOCKED`;

// A statement of its own, since Citus sends to every worker what one part of a `WITH` hands to another's insert.
const addSql = `
  INSERT INTO denial_tallies AS t (series, at, key, ${columns}, count, first_position, last_position)
  WITH fresh AS MATERIALIZED (${byMinuteSql('$1', '$2')})
  SELECT series, at, ${keySql}, ${columns}, count, first, last FROM ${talliesSql} WHERE ${selectFirst}
  ON CONFLICT (series, at, key) DO UPDATE SET count = t.count + excluded.count, last_position = excluded.last_position`;

const advanceSql = `
  WITH moved AS (UPDATE tally_cursor SET position = $2 WHERE id = 1)
  SELECT $2 < ${logSizeSql} AS behind,
    coalesce((SELECT at FROM denials WHERE position < $1 ORDER BY position DESC LIMIT 1), 'epoch') AS since,
    (SELECT at FROM denials WHERE position >= $1 AND position < $2 ORDER BY position DESC LIMIT 1) AS until`;

interface Step {
  readonly behind: boolean;
  readonly since: Date;
  readonly until: Date | null;
}

/** Call it in a transaction, so that the tallies and their cursor move together. `undefined` if there is nothing to take. */
export async function tallyStep(client: Pick<pg.ClientBase, 'query'>): Promise<Step | undefined> {
  const [span] = (await client.query<{ start: string; stop: string }>(spanSql)).rows;
  if (!span) return undefined;
  await client.query(addSql, [span.start, span.stop]);
  return (await client.query<Step>(advanceSql, [span.start, span.stop])).rows[0];
}

const minuteSeries = allSeries.filter(({ interval }) => interval === 'minute').map(({ name }) => `'${name}'`);
const endedMinutes = `series IN (${minuteSeries.join(', ')})
  AND at >= ${bucketSql('hour', '$1::timestamptz')} AND at < ${bucketSql('hour', '$2::timestamptz')}`;
const seriesAndHour = `series || extract(epoch FROM ${bucketSql('hour', 'at')} - timestamptz 'epoch')::text`;

/**
 * Of the hours that ended between two tallied rows, drops the tallies by the minute that do not pay: those that are
 * more than half as many as the rows they count. So only bursts keep them. The log's time never runs backwards, so
 * no row is added to such an hour, and a series has either all of an hour's minutes or none.
 */
export const dropSparseMinutesSql = `
  DELETE FROM denial_tallies WHERE ${endedMinutes}
    -- An array is computed once. With IN, stale statistics make PostgreSQL group the tallies again for each row.
    AND ${seriesAndHour} = ANY (ARRAY(
      SELECT ${seriesAndHour} FROM denial_tallies WHERE ${endedMinutes} GROUP BY 1 HAVING 2 * count(*) > sum(count)))`;
