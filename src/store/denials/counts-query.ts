import type { QueryConfig } from 'pg';
import { Parameters } from '../records/scope-sql.js';
import type { CountsRequest, DenialFilter } from './denial-request.js';
import type { Dimension, Interval } from '../../core/log/denial-report.js';
import { bucketSql, equalSql, intervalMs, talliedGrains, tallySql, type Grain } from './tallies.js';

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
  /** Absent: no tally fits it, so it is read from the denial rows. */
  readonly interval?: Grain;
}

/** One statement, so the tallies, their cursor and the rows beyond it are of one moment. */
export function countsQuery(request: CountsRequest, interval: Interval, span: Span): QueryConfig {
  const { by, equal, top } = request;
  const parameters = new Parameters();
  const counts = (largest: Grain, key?: Dimension, actors?: string): string => {
    const usable = talliedGrains(equal, key).filter((grain) => intervalMs[grain] <= intervalMs[largest]);
    return countsSql(request, { pieces: piecesOf(span, usable), span, key, actors }, parameters);
  };
  const keys = '(SELECT keys FROM top)::text[]';
  const bucket = bucketSql(interval, 'at');
  // Actors are many. Only the top ones are read in detail, and the others are what is left of the whole.
  const buckets =
    by === 'actor' && equal.actor === undefined
      ? `WITH apart AS (
           SELECT ${bucket} AS at, key, sum(count) AS count FROM ${counts(interval, by, keys)} WHERE key = ANY (${keys}) GROUP BY 1, 2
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

interface Counting {
  readonly pieces: readonly Piece[];
  readonly span: Span;
  readonly key: Dimension | undefined;
  /** SQL for an array of the only actors whose rows are wanted. */
  readonly actors: string | undefined;
}

/** A table of `at`, `key` and `count`, in which each matching denial row is counted once. */
function countsSql(
  { equal, decision }: DenialFilter,
  { pieces, span, key, actors }: Counting,
  parameters: Parameters,
): string {
  const time = (ms: number): string => parameters.add(new Date(ms).toISOString(), 'timestamptz');
  const during = ({ startMs, endMs }: Span): string => `at >= ${time(startMs)} AND at < ${time(endMs)}`;
  const select = `SELECT at, ${key ?? 'NULL::text'} COLLATE "C" AS key`;
  // OFFSET keeps the planner to the index that `where` is meant for.
  const rows = (where: string, and: string): string =>
    `${select}, 1::bigint AS count FROM (SELECT * FROM denials WHERE ${where} OFFSET 0) d WHERE ${and} AND ${equalSql(equal, parameters)}`;
  if (decision !== undefined) {
    const positions = `SELECT position FROM log_entries WHERE decision = ${parameters.add(decision, 'uuid')}`;
    return `(${rows(`position = ANY (ARRAY(${positions}))`, during(span))}) counts`;
  }
  const cursor = '(SELECT position FROM tally_cursor WHERE id = 1)';
  const untallied = rows(
    `position >= ${cursor} AND position < (SELECT size FROM log_head WHERE id = 1)`,
    during(span),
  );
  // The log's time never runs backwards, so an actor's rows in a span are one range of the index by actor.
  const inPiece = (piece: Span): string => {
    const only = equal.actor === undefined ? actors : parameters.add([equal.actor], 'text[]');
    if (only === undefined) return during(piece);
    return `actor = ANY (${only})
      AND position >= (SELECT position FROM denials WHERE at >= ${time(piece.startMs)} ORDER BY at, position LIMIT 1)
      AND position <= (SELECT position FROM denials WHERE at < ${time(piece.endMs)} ORDER BY at DESC, position DESC LIMIT 1)`;
  };
  const tallied = pieces.map((piece) =>
    piece.interval
      ? `${select}, count FROM denial_tallies WHERE ${tallySql(piece.interval, equal, parameters, key)} AND ${during(piece)}`
      : rows(inPiece(piece), `position < ${cursor}`),
  );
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
