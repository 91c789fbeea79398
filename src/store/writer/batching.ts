import { setImmediate as afterPendingInput } from 'node:timers/promises';
import type { Arrivals } from '../arrivals.js';
import { linger } from '../linger.js';
import type { StateCache } from './state-cache.js';

const maxLength = 256;
/** A shorter batch is not worth splitting, since each has a fixed cost. */
const minSplitLength = 16;
/** Proposals that are held up on their way cost further round trips for each batch, so theirs is worth filling to this. */
const trickleLength = 32;

/** When the next batch starts, and how many of the queue it takes. No verdict depends on it. */
export class Batching {
  #maxLength = maxLength;
  /** The count of arrivals when the last batch began. */
  #arrivedCount = 0;
  #isTrickle = false;

  constructor(
    private readonly queue: { readonly length: number },
    private readonly cache: StateCache,
    private readonly arrivals: Arrivals,
  ) {}

  /** For an idle writer. While others write, whoever comes too late for the prefetch costs a round trip under the lock. */
  beforeFirst(): Promise<void> {
    return this.cache.isOnlyWriter ? afterPendingInput() : linger(() => this.queue.length >= maxLength);
  }

  /** For a busy writer, which has its next lock already. */
  afterOneOf(length: number): Promise<void> {
    return linger(() => this.queue.length >= Math.max(length, minSplitLength));
  }

  /** Gives a promise only if most of the queue was held up on its way, and more may be. */
  forTrickle(): Promise<void> | undefined {
    this.#isTrickle = 2 * (this.arrivals.count - this.#arrivedCount) > this.queue.length;
    return this.#isTrickle && this.queue.length < trickleLength ? this.arrivals.awaited() : undefined;
  }

  /**
   * The most that the next batch takes. Those whom the last one answers come back while this one commits. If the two differ
   * in length, the database waits for the service in one and the service for the database in the other, and they go on differing.
   */
  nextLength(unanswered: number): number {
    this.#arrivedCount = this.arrivals.count;
    const callers = unanswered + this.queue.length;
    if (!this.cache.isOnlyWriter || callers < minSplitLength) return this.#maxLength;
    return Math.min(this.#maxLength, Math.max(Math.ceil(callers / 2), this.#isTrickle ? trickleLength : 0));
  }

  /** Loading for those whom a batch cannot serve would lock their rows for nothing. */
  noteServed(length: number, wasCutShort: boolean): void {
    this.#maxLength = Math.min(2 * (wasCutShort ? length : this.#maxLength), maxLength);
  }
}
