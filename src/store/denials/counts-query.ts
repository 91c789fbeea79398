import type { QueryConfig } from 'pg';
import { Parameters } from '../records/scope-sql.js';
import type { CountsRequest, DenialFilter } from './denial-request.js';
import type { Dimension, Interval } from '../../core/log/denial-report.js';
import { bucketSql, equalSql, intervalMs, grains, seriesCondition, type Grain } from './tallies.js';
import { logSizeSql } from '../postgres/log-head.js';

/** The end is not included. */
export interface Span {
  readonly startMs: number;
  readonly endMs: number;
}

export interface CountRow {
  readonly at: Date;
  /** The key's place among the top keys, from 1. Null for all the others together. */
  readonly rank: number | null;
  readonly key: string | null;
  readonly count: string;
}

interface Piece extends Span {
  /** Absent: less than a minute, which is read from the denial rows. */
  readonly interval?: Grain;
}

/** One statement, so the tallies, their cursor and the rows beyond it are of one moment. */
export function countsQuery(request: CountsRequest, interval: Interval, span: Span): QueryConfig {
  const { by, equal, top } = request;
  const parameters = new Parameters();
  const counts = (largest: Grain, key?: Dimension): string =>
    countsSql(request, piecesOf(span, grains.slice(0, grains.indexOf(largest) + 1)), span, key, parameters);
  const keys = '(SELECT keys FROM top)::text[]';
  const bucket = bucketSql(interval, 'at');
  // Actors are many. Only the top ones are read in detail, and the others are what is left of the whole.
  const buckets =
    by === 'actor' && equal.actor === undefined
      ? `WITH apart AS (
           SELECT ${bucket} AS at, key, sum(count) AS count FROM ${counts(interval, by)} WHERE key = ANY (${keys}) GROUP BY 1, 2
         )
         SELECT at, array_position(${keys}, key) AS rank, count FROM apart
         UNION ALL
         SELECT ${bucket}, NULL, sum(count)
         FROM (SELECT at, count FROM ${counts(interval)} UNION ALL SELECT at, -count FROM apart) rest
         GROUP BY 1 HAVING sum(count) > 0`
      : `SELECT ${bucket} AS at, array_position(${keys}, key) AS rank, sum(count) AS count FROM ${counts(interval, by)} GROUP BY 1, 2`;
  const text = `
    WITH top AS MATERIALIZED (
      SELECT array_agg(key ORDER BY count DESC, key) AS keys FROM (
        SELECT key COLLATE "C", sum(count) AS count FROM ${counts('week', by)}
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${parameters.add(top, 'int')}
      ) largest
    )
    SELECT at, rank, (${keys})[rank] AS key, count FROM (${buckets}) buckets ORDER BY at, rank`;
  return { text, values: parameters.values };
}

/** A table of `at`, `key` and `count`, in which each matching denial row is counted once. */
function countsSql(
  { equal, decision }: DenialFilter,
  pieces: readonly Piece[],
  span: Span,
  key: Dimension | undefined,
  parameters: Parameters,
): string {
  const time = (ms: number): string => parameters.add(new Date(ms).toISOString(), 'timestamptz');
  const during = ({ startMs, endMs }: Span): string => `at >= ${time(startMs)} AND at < ${time(endMs)}`;
  const select = `SELECT at, ${key ?? 'NULL::text'} COLLATE "C" AS key`;
  // OFFSET keeps the planner to the index that `where` is meant for.
  const rows = (where: string, and: string, from = ''): string =>
    `${select}, 1::bigint AS count FROM ${from} (SELECT * FROM denials WHERE ${where} OFFSET 0) d WHERE ${and} AND ${equalSql(equal, parameters)}`;
  if (decision !== undefined) {
    const positions = `SELECT position FROM log_entries WHERE decision = ${parameters.add(decision, 'uuid')}`;
    return `(${rows(`position = ANY (ARRAY(${positions}))`, during(span))}) counts`;
  }
  const cursor = '(SELECT position FROM tally_cursor WHERE id = 1)';
  const untallied = rows(`position >= ${cursor} AND position < ${logSizeSql}`, during(span));
  const tallied = pieces.flatMap((piece) => {
    if (!piece.interval) return rows(during(piece), `position < ${cursor}`);
    const series = seriesCondition(piece.interval, equal, key);
    const tallies = `${select}, count FROM denial_tallies WHERE ${series} AND ${equalSql(equal, parameters)} AND ${during(piece)}`;
    if (piece.interval !== 'minute') return tallies;
    // An hour whose tallies by the minute were dropped is read from its rows. Unlike EXISTS, min() keeps to the index.
    const hours = `generate_series(${bucketSql('hour', time(piece.startMs))}, ${time(piece.endMs - 1)}, '1 hour') hour_start`;
    const inHour = `at >= hour_start AND at < hour_start + interval '1 hour'`;
    const dropped = `(SELECT min(at) FROM denial_tallies WHERE ${series} AND ${inHour}) IS NULL`;
    return [
      tallies,
      rows(`${dropped} AND ${inHour} AND ${during(piece)}`, `position < ${cursor}`, `${hours}, LATERAL`),
    ];
  });
  return `(${[untallied, ...tallied].join(' UNION ALL ')}) counts`;
}

/** Covers a span with the largest whole intervals that fit, and its two ends with smaller ones. */
function piecesOf({ startMs, endMs }: Span, usable: readonly Grain[]): Piece[] {
  if (startMs >= endMs) return [];
  const interval = usable.at(-1);
  if (!interval) return [{ startMs, endMs }];
  const smaller = usable.slice(0, -1);
  const stepMs = intervalMs[interval];
  const whole = { startMs: Math.ceil(startMs / stepMs) * stepMs, endMs: Math.floor(endMs / stepMs) * stepMs };
  if (whole.startMs >= whole.endMs) return piecesOf({ startMs, endMs }, smaller);
  return [
    ...piecesOf({ startMs, endMs: whole.startMs }, smaller),
    { ...whole, interval },
    ...piecesOf({ startMs: whole.endMs, endMs }, smaller),
  ];
}
