import { Injectable } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { countsQuery, type CountRow, type Span } from './counts-query.js';
import type { CountsRequest } from './denial-request.js';
import { intervals, type DenialCounts, type Interval } from '../../../core/log/denial-report.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { intervalMs } from './tallies.js';

const maxBuckets = 5_000;
/** When no interval is asked for, the smallest is taken that gives no more than this. */
const suitableBuckets = 200;

@Injectable()
export class DenialCounter {
  constructor(private readonly database: Database) {}

  async count(request: CountsRequest): Promise<DenialCounts> {
    const { by, from, to } = request;
    const { rows } = await this.database.auditPool.query<{ oldest: Date | null; newest: Date | null }>(
      'SELECT min(at) AS oldest, max(at) AS newest FROM denials',
    );
    const oldestMs = rows[0]?.oldest?.getTime() ?? 0;
    const newestMs = rows[0]?.newest?.getTime() ?? 0;
    const startMs = Math.max(from?.getTime() ?? oldestMs, oldestMs);
    const endMs = Math.min(to?.getTime() ?? newestMs, newestMs) + 1;
    const interval = chooseInterval(request.interval, endMs - startMs);
    // Where the span passes an end of the log, whole weeks give the same answer from fewer rows.
    const stepMs = intervalMs.week;
    const span: Span = {
      startMs: startMs === oldestMs ? Math.floor(startMs / stepMs) * stepMs : startMs,
      endMs: endMs > newestMs ? Math.ceil(endMs / stepMs) * stepMs : endMs,
    };
    const counted =
      startMs < endMs
        ? (await this.database.auditPool.query<CountRow>(countsQuery(request, interval, span))).rows
        : [];
    return { interval, by, buckets: bucketsOf(counted), totals: totalsOf(counted) };
  }
}

function chooseInterval(asked: Interval | undefined, spanMs: number): Interval {
  const fits = (interval: Interval, buckets: number): boolean => spanMs <= buckets * intervalMs[interval];
  if (asked === undefined) return intervals.find((each) => fits(each, suitableBuckets)) ?? 'day';
  if (asked === 'day' || fits(asked, maxBuckets)) return asked;
  throw new ServiceError(
    'invalid_query',
    `That span has more than ${String(maxBuckets)} ${asked}s. Ask for a larger "interval", or a shorter span.`,
  );
}

function bucketsOf(rows: readonly CountRow[]): DenialCounts['buckets'] {
  const buckets = new Map<string, [string, number][]>();
  for (const row of rows) {
    const at = row.at.toISOString();
    buckets.set(at, [...(buckets.get(at) ?? []), [keyOf(row), Number(row.count)]]);
  }
  return [...buckets].map(([at, counts]) => ({
    at,
    total: counts.reduce((sum, [, count]) => sum + count, 0),
    counts: Object.fromEntries(counts),
  }));
}

function totalsOf(rows: readonly CountRow[]): DenialCounts['totals'] {
  const totals = new Map<string, number>();
  const place = ({ rank }: CountRow): number => rank ?? Number.MAX_SAFE_INTEGER;
  for (const row of rows.toSorted((a, b) => place(a) - place(b)))
    totals.set(keyOf(row), (totals.get(keyOf(row)) ?? 0) + Number(row.count));
  return [...totals].map(([key, count]) => ({ key, count }));
}

/** An actor who is called `other` must not be able to hide among the others. */
function keyOf({ rank, key }: CountRow): string {
  if (rank === null) return 'other';
  if (key === null) return 'none';
  return /^"*(?:other|none)"*$/.test(key) ? `"${key}"` : key;
}
