/**
 * Shares out the process's time. A caller is charged for what its work really took, and repays that as time passes:
 * at full speed while it is alone or among equals, and more slowly the more lighter callers are doing. While it is in
 * debt, its work waits.
 */
import type { Payer } from '../../../store/work-clock.js';
import { memoryMs, type Loads, type Use } from './loads.js';

/** What a caller may use at once before it is in debt. */
export const creditMs = 100;
/** Beyond this it owes no more, so one slow request does not shut its caller out. */
export const maxDebtMs = 1000;
/** The database and the worker threads have other cores to run on, but may share them with this thread. */
const loanWeight = 0.5;
/** A longer wait for an answer is for something else, such as a model or a connector. */
const maxCountedWaitMs = 10;
/** Work that has brought no answer lately, such as a long job or abandoned requests, is taken for this part of a request. */
const minRounds = 0.25;
/** A size grows with the requests under way, but less than in proportion: others' work can get in between those. */
const sizeExponent = 0.75;
/** All larger sizes count alike. */
const maxSizeMs = 256;
/** The others may have gone, so a caller in debt is looked at again this often. */
const recheckMs = 20;
/** The cost of some work shows only a few turns of the event loop after it starts. */
const maxStartsPerTurn = 8;

/** One caller's time, and its work that waits. */
export class TimeShare implements Payer {
  loans = 0;
  isQuick = false;
  readonly #use: Use = { load: 0, waiting: 0, sizeMs: 0 };
  /** Its recent answers. Each counts for less, the more of its requests were under way. */
  #rounds = 0;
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

  /** Notes an answer that left `waitedMs` after its request came, while the caller had `underWay` requests with that one. */
  answered(waitedMs: number, underWay: number, nowMs: number): void {
    this.#settle(nowMs, 0, 0, underWay ** -sizeExponent, Math.min(waitedMs, maxCountedWaitMs) / underWay);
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

  #settle(nowMs: number, ownMs: number, lentMs: number, rounds = 0, waitedMs = 0): void {
    const { loads } = this;
    const use = this.#use;
    const passedMs = Math.max(0, nowMs - this.#atMs);
    const age = loads.fade(nowMs, ownMs);
    const left = Math.exp(this.#age - age);
    this.#age = age;
    this.#atMs += passedMs;
    use.load *= left;
    use.waiting *= left;
    loads.count(use, -1);
    use.load += (ownMs + lentMs) / memoryMs;
    use.waiting += waitedMs / memoryMs;
    this.#rounds = this.#rounds * left + rounds;
    use.sizeMs = Math.min((use.load * memoryMs) / (this.#rounds + minRounds), maxSizeMs);
    const pressure = (this.#pressure = loads.pressureOn(use.sizeMs, this.#rank));
    loads.count(use, 1);
    // Work elsewhere takes little from others while they do little.
    const costMs = ownMs + lentMs * pressure;
    // The time in which this work ran repays some of it.
    const owedMs = Math.max(-creditMs, this.#debtMs + Math.min(0, costMs - passedMs) * (1 - pressure));
    const addedMs = costMs - Math.min(costMs, passedMs) * (1 - pressure);
    this.#debtMs = Math.min(owedMs + addedMs, pressure > 0 ? maxDebtMs : 0);
  }

  /** Waiting lowers a caller's load, which must not make it look light while it is in debt. */
  get #rank(): number {
    return this.#use.load + Math.max(0, this.#debtMs) / memoryMs;
  }

  #waitMs(nowMs: number): number {
    if (this.#debtMs > 0) this.#settle(nowMs, 0, 0);
    if (this.#debtMs > 0) return Math.min(recheckMs, this.#debtMs / (1 - this.#pressure));
    if (this.loans === 0 || this.isQuick) return 0;
    // A query cannot be slowed once it runs. So while others are busy, those that may be slow go one at a time.
    this.#settle(nowMs, 0, 0);
    this.loads.count(this.#use, -1);
    const pressure = this.loads.pressureOn(maxSizeMs, this.#rank + this.loans * loanWeight);
    this.loads.count(this.#use, 1);
    return pressure > 0.5 ? 1 : 0;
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
