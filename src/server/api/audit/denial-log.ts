import { Injectable } from '@nestjs/common';
import {
  intervals,
  type DenialCounts,
  type DenialPage,
  type DenialRow,
  type Interval,
} from '../../../core/log/denial-report.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { Cursors } from '../../platform/page.js';
import type { CountRow, Span } from '../../../store/denials/counts-query.js';
import type { CountsRequest, DenialFilter } from '../../../store/denials/denial-request.js';
import { DenialStore } from '../../../store/denials/denial-store.js';
import { intervalMs } from '../../../store/denials/tallies.js';
import { entryIn, type DenialListRequest } from './denials.schemas.js';

const maxBuckets = 5_000;
/** When no interval is asked for, the smallest is taken that gives no more than this. */
const suitableBuckets = 200;

/** Lists, searches and counts of denials, in the form that the API gives them. */
@Injectable()
export class DenialLog {
  constructor(
    private readonly denials: DenialStore,
    private readonly cursors: Cursors,
  ) {}

  async find({ cursor, ...request }: DenialListRequest): Promise<DenialPage> {
    const before = entryIn(this.cursors.read(cursor));
    const found = await this.denials.find({ ...request, before, limit: request.limit + 1 });
    return this.cursors.pageOf(
      found,
      request.limit,
      ({ position, ordinal }) => [position, String(ordinal)],
      ({ row }) => row,
    );
  }

  pages(filter: DenialFilter): AsyncGenerator<DenialRow[], void> {
    return this.denials.pages(filter);
  }

  async count(request: CountsRequest): Promise<DenialCounts> {
    const { by, from, to } = request;
    const { oldestMs, newestMs } = await this.denials.extent();
    const startMs = Math.max(from?.getTime() ?? oldestMs, oldestMs);
    const endMs = Math.min(to?.getTime() ?? newestMs, newestMs) + 1;
    const interval = chooseInterval(request.interval, endMs - startMs);
    // Where the span passes an end of the log, whole weeks give the same answer from fewer rows.
    const stepMs = intervalMs.week;
    const span: Span = {
      startMs: startMs === oldestMs ? Math.floor(startMs / stepMs) * stepMs : startMs,
      endMs: endMs > newestMs ? Math.ceil(endMs / stepMs) * stepMs : endMs,
    };
    const counted = startMs < endMs ? await this.denials.count(request, interval, span) : [];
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
