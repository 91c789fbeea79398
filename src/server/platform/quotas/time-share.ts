/**
 * Shares out the process's time. A caller is charged for what its work really took, and repays that as time passes:
 * at full speed while it is alone or among equals, and more slowly the more lighter callers are doing. While it is in
 * debt, its work waits.
 */
import type { Payer, WorkClock } from '../../../store/work-clock.js';

/** A load is the part of recent time that was spent on somebody. This is how fast it forgets. */
const memoryMs = 200;
/** While one piece of work holds the thread, nobody else can show any load. So only this much of it counts as time gone by. */
const maxForgottenMs = 10;
/** What a caller may use at once before it is in debt. */
export const creditMs = 100;
/** Beyond this it owes no more, so one slow request does not shut its caller out. */
export const maxDebtMs = 1000;
/** The database and the worker threads have other cores to run on, but may share them with this thread. */
const loanWeight = 0.5;
/** Lighter callers with this load between them could fill all the time that they are given. */
const busyLoad = 1 / 3;
/** Less than this is a health check now and then. */
const negligibleLoad = 0.0005;
/** The others may have gone, so a caller in debt is looked at again this often. */
const recheckMs = 20;
/** The cost of some work shows only a few turns of the event loop after it starts. */
const maxStartsPerTurn = 8;

/** The loads of all callers. Their sum and the sum of their squares are enough, so no caller need be listed. */
export class Loads {
  #sum = 0;
  #squares = 0;
  #atMs = 0;
  #age = 0;

  constructor(
    readonly clock: WorkClock,
    /** The part of the time that a caller keeps, however busy the others are. */
    private readonly minShare: number,
  ) {}

  /** Lets the loads fade until now, just after a piece of work that took `busyMs`. Returns their age: each unit divides a load by e. */
  fade(nowMs: number, busyMs: number): number {
    const passedMs = nowMs - this.#atMs;
    if (passedMs <= 0) return this.#age;
    const aged = (passedMs - Math.max(0, Math.min(busyMs, passedMs) - maxForgottenMs)) / memoryMs;
    const left = Math.exp(-aged);
    this.#sum *= left;
    this.#squares *= left * left;
    this.#atMs = nowMs;
    return (this.#age += aged);
  }

  grow(from: number, to: number): void {
    this.#sum += to - from;
    this.#squares += to * to - from * from;
  }

  /**
   * The part of the time that is kept from a caller with this load, which is compared with the others as `rank`.
   * Each other caller counts by its load and by how much lighter it is, so equals never hold each other back.
   *
   * Callers that are being crowded out have little load to show. By the root, they get more room than they use, and
   * more again as they fill it.
   */
  pressureOn(load: number, rank: number): number {
    const lighter = rank > negligibleLoad ? this.#sum - load - (this.#squares - load * load) / rank : 0;
    return lighter > negligibleLoad ? Math.min(1 - this.minShare, Math.sqrt(lighter / busyLoad)) : 0;
  }
}

/** One caller's time, and its work that waits. */
export class TimeShare implements Payer {
  loans = 0;
  isQuick = false;
  #load = 0;
  #age = 0;
  /** Below zero, it is credit. */
  #debtMs = -creditMs;
  #pressure = 0;
  #atMs = 0;
  /** Present while any of its work waits. What is under way goes before new requests. */
  #line: { readonly underWay: Set<() => void>; readonly arrived: Set<() => void> } | undefined;

  constructor(private readonly loads: Loads) {}

  charge(ms: number, nowMs: number): void {
    this.#settle(nowMs, ms, 0);
  }

  chargeLoan(ms: number, nowMs: number): void {
    this.#settle(nowMs, 0, ms * loanWeight);
  }

  mustWait(nowMs: number): boolean {
    return this.#line !== undefined || this.#waitMs(nowMs) > 0;
  }

  pace(): Promise<void> | undefined {
    if (!this.mustWait(performance.now())) return undefined;
    return new Promise((resolve) => this.#join('underWay', resolve));
  }

  /** What runs next is this caller's. Gives a promise only if it must wait first. */
  resume(): Promise<void> | undefined {
    this.loads.clock.enter(this);
    return this.#debtMs > 0 ? this.pace() : undefined;
  }

  /** Puts a new request in line. Returns what takes it out again. */
  enqueue(begin: () => void): () => void {
    return this.#join('arrived', begin);
  }

  /** By then it will have repaid what it owes, at the latest if it is alone. */
  get wholeAtMs(): number {
    return this.#atMs + this.#debtMs + creditMs;
  }

  #settle(nowMs: number, ownMs: number, lentMs: number): void {
    const passedMs = Math.max(0, nowMs - this.#atMs);
    const age = this.loads.fade(nowMs, ownMs);
    const load = this.#load * Math.exp(this.#age - age);
    this.#age = age;
    this.#atMs += passedMs;
    this.#load = load + (ownMs + lentMs) / memoryMs;
    const pressure = (this.#pressure = this.loads.pressureOn(load, this.#rank));
    this.loads.grow(load, this.#load);
    // Work elsewhere takes little from others while they do little.
    const costMs = ownMs + lentMs * pressure;
    // The time in which this work ran repays some of it.
    const owedMs = Math.max(-creditMs, this.#debtMs + Math.min(0, costMs - passedMs) * (1 - pressure));
    const addedMs = costMs - Math.min(costMs, passedMs) * (1 - pressure);
    this.#debtMs = Math.min(owedMs + addedMs, pressure > 0 ? maxDebtMs : 0);
  }

  /** Waiting lowers a caller's load, which must not make it look light while it is in debt. */
  get #rank(): number {
    return this.#load + Math.max(0, this.#debtMs) / memoryMs;
  }

  #waitMs(nowMs: number): number {
    if (this.#debtMs > 0) this.#settle(nowMs, 0, 0);
    if (this.#debtMs > 0) return Math.min(recheckMs, this.#debtMs / (1 - this.#pressure));
    if (this.loans === 0 || this.isQuick) return 0;
    // A query cannot be slowed once it runs. So while others are busy, those that may be slow go one at a time.
    this.#settle(nowMs, 0, 0);
    return this.loads.pressureOn(this.#load, this.#rank + this.loans * loanWeight) > 0.5 ? 1 : 0;
  }

  #join(place: 'underWay' | 'arrived', begin: () => void): () => void {
    const isFirst = this.#line === undefined;
    this.#line ??= { underWay: new Set(), arrived: new Set() };
    const waiting = this.#line[place].add(begin);
    if (isFirst) this.#serve();
    return () => void waiting.delete(begin);
  }

  #serve(): void {
    const count = this.#line ? this.#line.underWay.size + this.#line.arrived.size : 0;
    if (count === 0) {
      this.#line = undefined;
      return;
    }
    const serve = (): void => {
      this.#serve();
    };
    const waitMs = this.#waitMs(performance.now());
    if (waitMs > 0) {
      setTimeout(serve, Math.ceil(waitMs));
      return;
    }
    const { clock } = this.loads;
    for (let n = Math.min(count, maxStartsPerTurn); n > 0; n--)
      clock.soon(this, () => {
        this.#beginNext();
      });
    clock.soon(undefined, serve);
  }

  #beginNext(): void {
    const waiting = this.#line?.underWay.size ? this.#line.underWay : this.#line?.arrived;
    const [begin] = waiting ?? [];
    if (!begin || this.#waitMs(performance.now()) > 0) return;
    waiting?.delete(begin);
    begin();
  }
}
