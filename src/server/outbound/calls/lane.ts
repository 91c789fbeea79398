import type { ClaimedCall } from '../../../store/calls/call-store.js';
import { Backlog } from './backlog.js';
import type { Outage } from './outage.js';

/** How many calls a connector is sent at once. It gets more than the least only while it needs them and answers quickly. */
export const callsAtOnce = { least: 16, most: 64 };
const quickMs = 100;
/** Places beyond the least lapse when they have not been needed for this long. */
const widenedForMs = 1000;
/** Reads that start with their commit have places of their own, so that they and other calls never wait for each other. */
const readsAtOnce = 128;

export type Share = 'calls' | 'reads';

/** One connector's share of this replica, so that one that hangs holds up only its own calls. */
export class Lane {
  readonly backlog: Backlog;
  /** Leased, until their attempts are recorded. */
  readonly inFlight = new Set<ClaimedCall>();
  /** The calls that wait for an answer, and the places that are reserved for a commit. */
  readonly sending: Record<Share, number> = { calls: 0, reads: 0 };
  /** Those, and the calls whose answer is still being stored. */
  readonly unrecorded: Record<Share, number> = { calls: 0, reads: 0 };
  /** Wakes it when the outage's pause is over. */
  pause: NodeJS.Timeout | undefined;
  isClaiming = false;
  /** Something may have become due since the last claim began. */
  isWoken = false;
  #width = callsAtOnce.least;
  #widenedUntilMs = 0;

  constructor(
    readonly connector: string,
    readonly outage: Outage,
    backlogWaitMs: number,
  ) {
    this.backlog = new Backlog(outage, backlogWaitMs);
  }

  /** During an outage one call at a time finds out whether it is over. `ConnectorGate` does the like for reads. */
  placesFor(share: Share): number {
    const { sending, unrecorded, outage } = this;
    if (share === 'reads') return readsAtOnce - unrecorded.reads;
    if (outage.isOn) return outage.waitMs > 0 ? 0 : 1 - unrecorded.calls;
    if (performance.now() > this.#widenedUntilMs) this.#width = callsAtOnce.least;
    // A crash leaves every unrecorded call in doubt, so sending may not run far ahead of the database.
    return Math.min(this.#width - sending.calls, 2 * this.#width - unrecorded.calls);
  }

  /** A server that works through its calls one by one slows down as it gets more, long before they would time out. */
  noteAttempt(tookMs: number, { succeeded, hasEnded }: { succeeded: boolean; hasEnded: boolean }): void {
    if (!succeeded || tookMs >= quickMs) this.#width = Math.max(this.#width - 1, callsAtOnce.least);
    else if (this.sending.calls >= callsAtOnce.least) {
      this.#width = Math.min(this.#width + 1, callsAtOnce.most);
      this.#widenedUntilMs = performance.now() + widenedForMs;
    }
    this.backlog.noteAttempt(tookMs, hasEnded);
  }
}
