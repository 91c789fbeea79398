import { timeOfEdge } from '../decision/state/meter.js';

export interface Reading {
  readonly atMs: number;
  readonly total: string;
}

/** One meter's readings, oldest first, in two lists because that takes half the memory. */
interface Series {
  /** What it read before them. */
  floor: string;
  timesMs: number[];
  totals: string[];
}

/** The replayed contract's own meters. It keeps only the readings that a window can still see. */
export class Windows {
  /** How many meters and readings it holds. */
  size = 0;
  readonly #series = new Map<string, Series>();
  #sweepAtSize = 10_000;

  constructor(
    readonly longestMs: number,
    /** No request before this time is kept, so the stored readings stand for what was spent until then. */
    readonly storedUntilMs: number,
  ) {}

  /** Whether `open` must be given the meter's stored readings before it is read. */
  lacksStored(meter: string, nowMs: number): boolean {
    return nowMs - this.longestMs < this.storedUntilMs && !this.#series.has(meter);
  }

  open(meter: string, stored: readonly Reading[]): void {
    this.#series.set(meter, {
      floor: '0',
      timesMs: stored.map(({ atMs }) => atMs),
      totals: stored.map(({ total }) => total),
    });
    this.size += 1 + stored.length;
  }

  latest(meter: string): string {
    const series = this.#series.get(meter);
    return series?.totals.at(-1) ?? series?.floor ?? '0';
  }

  at(meter: string, edge: string, nowMs: number): string {
    const series = this.#series.get(meter);
    return series ? (series.totals[countUpTo(series, timeOfEdge(edge, nowMs)) - 1] ?? series.floor) : '0';
  }

  add(meter: string, { atMs, total }: Reading): void {
    if (!this.#series.has(meter)) this.open(meter, []);
    const { timesMs, totals } = this.#series.get(meter) as Series;
    if (timesMs.at(-1) === atMs) totals.pop();
    else {
      timesMs.push(atMs);
      this.size += 1;
    }
    totals.push(total);
  }

  /** Call it between decisions. It runs only once the readings have doubled, so its cost is spread over them. */
  sweep(nowMs: number): void {
    if (this.size < this.#sweepAtSize) return;
    this.size = 0;
    for (const [meter, series] of this.#series) {
      const gone = countUpTo(series, nowMs - this.longestMs - 1);
      series.timesMs.splice(0, gone);
      series.floor = series.totals.splice(0, gone).at(-1) ?? series.floor;
      if (series.totals.length === 0) this.#series.delete(meter);
      else this.size += 1 + series.totals.length;
    }
    this.#sweepAtSize = Math.max(this.#sweepAtSize, this.size * 2);
  }
}

/** How many of the readings are from this time or before it. */
function countUpTo({ timesMs }: Series, atMs: number): number {
  let [low, high] = [0, timesMs.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((timesMs[middle] ?? Infinity) <= atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}
