import type { Pool } from 'pg';
import { Parameters } from '../records/scope-sql.js';
import type { DenialFilter } from './denial-request.js';
import { intervals, type Interval } from '../../core/log/denial-report.js';
import { equalSql, intervalMs, seriesCondition } from './tallies.js';

/** Log positions. Both ends are included. */
export interface Run {
  readonly first: bigint;
  readonly last: bigint;
}

interface Bucket {
  readonly at: Date;
  readonly first: string;
  readonly last: string;
  /** How many matching rows are sure to be inside the run that was asked about. */
  readonly sure: string;
}

/**
 * The parts of `within` that hold its newest `rows` matches. The tallies say which days have any, then
 * which of their hours and minutes, so no combination of filters needs an index that the writer must keep.
 */
export async function runsWithMatches(
  pool: Pool,
  equal: DenialFilter['equal'],
  within: Run,
  rows: number,
): Promise<Run[]> {
  const cursor = await pool.query<{ position: string }>('SELECT position FROM tally_cursor WHERE id = 1');
  const untallied = BigInt(cursor.rows[0]?.position ?? 0);
  const tallied = overlap(within, { first: 0n, last: untallied - 1n });

  let parents: Parents | undefined;
  for (const interval of intervals.toReversed()) {
    const buckets = await bucketsWithMatches(pool, { interval, parents, equal, within: tallied, rows });
    parents = { interval, buckets };
  }
  return [
    overlap(within, { first: untallied, last: within.last }),
    ...(parents?.buckets ?? []).map(({ first, last }) =>
      overlap(tallied, { first: BigInt(first), last: BigInt(last) }),
    ),
  ];
}

export function overlap(a: Run, b: Run): Run {
  return { first: a.first > b.first ? a.first : b.first, last: a.last < b.last ? a.last : b.last };
}

interface Parents {
  readonly interval: Interval;
  readonly buckets: readonly Bucket[];
}

interface Search {
  readonly interval: Interval;
  readonly parents: Parents | undefined;
  readonly equal: DenialFilter['equal'];
  readonly within: Run;
  readonly rows: number;
}

/** Newest first, and only as many as are sure to hold `rows`. */
async function bucketsWithMatches(
  pool: Pool,
  { interval, parents, equal, within, rows }: Search,
): Promise<Bucket[]> {
  const parameters = new Parameters();
  const first = parameters.add(String(within.first), 'bigint');
  const last = parameters.add(String(within.last), 'bigint');
  // A page may end inside the last position, and the buckets at the two ends may add nothing.
  const buckets = `
    SELECT at, min(first_position) AS first, max(last_position) AS last,
      coalesce(sum(count) FILTER (WHERE first_position >= ${first} AND last_position < ${last}), 0) AS sure
    FROM denial_tallies
    WHERE ${seriesCondition(interval, equal)} AND ${equalSql(equal, parameters)}
      AND first_position <= ${last} AND last_position >= ${first}
      ${parents ? `AND at >= parent AND at < parent + interval '1 ${parents.interval}'` : ''}
    GROUP BY at ORDER BY at DESC LIMIT ${parameters.add(rows + 2, 'int')}`;
  const text = parents
    ? `SELECT b.* FROM unnest(${parameters.add(
        parents.buckets.map(({ at }) => at.toISOString()),
        'timestamptz[]',
      )}) parent,
        LATERAL (${buckets}) b ORDER BY at DESC`
    : buckets;

  const read = (await pool.query<Bucket>(text, parameters.values)).rows;
  const enough: Bucket[] = [];
  let found = 0;
  for (const bucket of parents?.interval === 'hour' ? orWholeHours(read, parents.buckets) : read) {
    if (found >= rows) break;
    enough.push(bucket);
    found += Number(bucket.sure);
  }
  return enough;
}

/** An hour whose tallies by the minute were dropped stands in for its minutes. Newest first. */
function orWholeHours(minutes: readonly Bucket[], hours: readonly Bucket[]): Bucket[] {
  const split = new Set(minutes.map(({ at }) => at.getTime() - (at.getTime() % intervalMs.hour)));
  const whole = hours.filter(({ at }) => !split.has(at.getTime()));
  return [...minutes, ...whole].sort((a, b) => b.at.getTime() - a.at.getTime());
}
