import type { QueryConfig } from 'pg';
import { Parameters } from '../records/scope-sql.js';
import type { CountsRequest } from './denial-request.js';
import { intervals, type Interval } from './denial-row.js';
import { equalSql, intervalMs, tallySql } from './tallies.js';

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
  readonly interval?: Interval;
}

/** One statement, so the tallies, their cursor and the rows beyond it are of one moment. */
export function countsQuery(request: CountsRequest, interval: Interval, span: Span): QueryConfig {
  const { by, equal, decision, top } = request;
  const parameters = new Parameters();
  const time = (ms: number): string => parameters.add(new Date(ms).toISOString(), 'timestamptz');
  const during = ({ startMs, endMs }: Span): string => `at >= ${time(startMs)} AND at < ${time(endMs)}`;
  // OFFSET keeps the planner to the index that `where` is meant for.
  const rows = (where: string, and: string): string =>
    `SELECT at, ${by} AS key, 1 AS count FROM (SELECT * FROM denials WHERE ${where} OFFSET 0) d
     WHERE ${and} AND ${equalSql(equal, parameters)}`;
  const cursor = '(SELECT position FROM tally_cursor WHERE id = 1)';

  const sources =
    decision === undefined
      ? [
          rows(`position >= ${cursor} AND position < (SELECT size FROM log_head WHERE id = 1)`, during(span)),
          ...piecesOf(span, intervals.slice(0, intervals.indexOf(interval) + 1)).map((piece) =>
            piece.interval
              ? `SELECT at, ${by}, count FROM denial_tallies WHERE ${tallySql(piece.interval, equal, parameters, by)} AND ${during(piece)}`
              : rows(during(piece), `position < ${cursor}`),
          ),
        ]
      : [
          rows(
            `position = ANY (ARRAY(SELECT position FROM log_entries WHERE decision = ${parameters.add(decision, 'uuid')}))`,
            during(span),
          ),
        ];
  const text = `
    WITH counted AS MATERIALIZED (
      SELECT at, key COLLATE "C", count FROM (${sources.join(' UNION ALL ')}) sources
    ), top AS (
      SELECT array_agg(key ORDER BY count DESC, key) AS keys FROM (
        SELECT key, sum(count) AS count FROM counted GROUP BY key ORDER BY 2 DESC, key LIMIT ${parameters.add(top, 'int')}
      ) largest
    )
    SELECT at, rank, (SELECT keys[rank] FROM top) AS key, count FROM (
      SELECT date_bin('1 ${interval}', at, 'epoch') AS at, array_position((SELECT keys FROM top), key) AS rank, sum(count) AS count
      FROM counted GROUP BY 1, 2
    ) buckets ORDER BY at, rank`;
  return { text, values: parameters.values };
}

/** Covers a span with the largest whole intervals that fit, and its two ends with smaller ones. */
function piecesOf({ startMs, endMs }: Span, usable: readonly Interval[]): Piece[] {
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
