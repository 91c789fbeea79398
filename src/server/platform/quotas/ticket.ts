import type { WorkClock } from '../../../store/work-clock.js';
import type { Account } from './account.js';
import type { QuotaSettings } from '../settings/quota-settings.js';
import type { ServiceError } from '../errors/service-error.js';

/** The objects of any request, whatever its size. */
export const fixedRequestBytes = 8 * 1024;
/** Reads of one caller that may be making their answer, whose size is not yet known. */
export const maxTurnsPerCaller = 4;
/** How long a request waits to begin before it is refused. */
export const maxWaitMs = 15_000;
/** An answer up to this size is always sent. */
export const smallAnswerBytes = 16 * 1024;

export type Shortage = 'inFlight' | 'memory';

/** What the tickets of one process share. */
export interface Capacity {
  readonly settings: QuotaSettings;
  readonly clock: WorkClock;
  usedBytes: number;
  /** Only of the tenants that hold any. */
  readonly usedByTenant: Map<string, number>;
  refuse(account: Account, shortage: Shortage): ServiceError;
}

/**
 * What one request holds, from before its body is read until its answer has left.
 *
 * A caller has a fixed share, and besides may never hold more than the process has left. So one caller
 * takes at most half of the process, n callers leave 1/(n + 1) of it, and a newcomer finds room. Likewise, the
 * callers of one tenant take at most three quarters of what the others have left.
 */
export class Ticket {
  readonly #sinceMs = performance.now();
  #places = 0;
  #bytes = 0;
  #answerBytes = 0;
  #hasTurn = false;

  constructor(
    readonly account: Account,
    private readonly capacity: Capacity,
  ) {}

  /** Takes more bytes, and places among the requests in flight, or throws `over_quota` or `overloaded`. */
  take(bytes: number, places = 0): void {
    const { account, capacity } = this;
    const { inFlight, inFlightBytes } = capacity.settings;
    // A lone request always fits its caller's share, or no wait would help it.
    const isOverShare =
      account.inFlight > this.#places &&
      (account.inFlight + places > inFlight || account.inFlightBytes + bytes > inFlightBytes);
    if (isOverShare) throw capacity.refuse(account, 'inFlight');
    const heldBytes = account.inFlight * fixedRequestBytes + account.inFlightBytes + account.answerBytes;
    if (heldBytes + places * fixedRequestBytes + bytes > this.#freeBytes)
      throw capacity.refuse(account, 'memory');
    const ofTenant = account.tenant === undefined ? 0 : (capacity.usedByTenant.get(account.tenant) ?? 0);
    if (ofTenant > 3 * this.#freeBytes) throw capacity.refuse(account, 'memory');
    this.#add(places, bytes, 0);
  }

  /**
   * The size of a read's answer is known only once it is made. So a caller makes a few at a time, and no
   * more while it is slow to receive them. Gives a promise only if the request must wait.
   */
  takeTurn(): Promise<void> | undefined {
    const { account } = this;
    if (this.#hasTurn) return undefined;
    if (this.#isTurnFree) {
      this.#beginTurn();
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const begin = (): void => {
        clearTimeout(timer);
        this.#beginTurn();
        this.capacity.clock.soon(account.time, resolve);
      };
      const timer = setTimeout(() => {
        account.waiting.delete(begin);
        reject(this.capacity.refuse(account, 'inFlight'));
      }, maxWaitMs);
      account.waiting.add(begin);
    });
  }

  /**
   * Counts an answer, or a part of one, until the ticket is released, and ends the turn. Counts nothing
   * and returns false if too much of the caller's other answers is still waiting to leave.
   */
  holdAnswer(bytes: number): boolean {
    const othersBytes = this.account.answerBytes - this.#answerBytes;
    const shareBytes = this.#hasTurn ? Infinity : this.capacity.settings.inFlightBytes;
    const fits = bytes <= smallAnswerBytes || othersBytes <= Math.min(shareBytes, this.#freeBytes);
    if (fits) this.#add(0, 0, bytes);
    this.#endTurn();
    return fits;
  }

  /** The answer is about to be sent to a client that is still there. */
  answered(): void {
    const nowMs = performance.now();
    this.account.time.answered(nowMs - this.#sinceMs, Math.max(1, this.account.inFlight), nowMs);
  }

  /** Between the parts of a request: lets others run, and waits for the caller's share of time. */
  yield(): Promise<void> {
    return this.capacity.clock.yield(this.account.time);
  }

  /** Whether the caller's unsent answers leave room to make another. */
  get hasRoomToAnswer(): boolean {
    return this.account.answerBytes < Math.min(this.capacity.settings.inFlightBytes, this.#freeBytes);
  }

  /** Gives back what was counted for the parts of an answer, once they have been joined. */
  releaseAnswer(): void {
    this.#add(0, 0, -this.#answerBytes);
  }

  release(): void {
    this.#add(-this.#places, -this.#bytes, -this.#answerBytes);
    this.#endTurn();
  }

  get #freeBytes(): number {
    return this.capacity.settings.processBytes - this.capacity.usedBytes;
  }

  get #isTurnFree(): boolean {
    const { turns, answerBytes } = this.account;
    return turns < maxTurnsPerCaller && answerBytes < this.capacity.settings.inFlightBytes;
  }

  #beginTurn(): void {
    this.#hasTurn = true;
    this.account.turns += 1;
  }

  #endTurn(): void {
    const { account } = this;
    if (this.#hasTurn) account.turns -= 1;
    this.#hasTurn = false;
    if (account.waiting.size === 0) return;
    for (const begin of account.waiting) {
      if (!this.#isTurnFree) break;
      account.waiting.delete(begin);
      begin();
    }
  }

  #add(places: number, bytes: number, answerBytes: number): void {
    this.#places += places;
    this.#bytes += bytes;
    this.#answerBytes += answerBytes;
    this.account.inFlight += places;
    this.account.inFlightBytes += bytes;
    this.account.answerBytes += answerBytes;
    const change = places * fixedRequestBytes + bytes + answerBytes;
    this.capacity.usedBytes += change;
    const { tenant } = this.account;
    if (tenant === undefined) return;
    const { usedByTenant } = this.capacity;
    const used = (usedByTenant.get(tenant) ?? 0) + change;
    if (used > 0) usedByTenant.set(tenant, used);
    else usedByTenant.delete(tenant);
  }
}
