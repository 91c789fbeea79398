/**
 * Finds out whose work the process is doing. One thread runs every request, so wherever a caller's work starts or goes
 * on, the code says so with `enter`, and the time until the next `enter` is that caller's. The pools and the worker
 * threads do this for whoever borrows from them, so a route needs nothing of its own. `AsyncLocalStorage` would be exact,
 * but it slows every promise of the process.
 */

/** Whom time is charged to. */
export interface Payer {
  /** The connections for slow queries that it holds, or has asked for. */
  loans: number;
  /** Whether the last of those came back quickly. */
  isQuick: boolean;
  /** For time on what all requests pass through one at a time: this thread, and the writer. */
  charge(ms: number, nowMs: number): void;
  /** For time in the database or in a worker thread. */
  chargeLoan(ms: number, nowMs: number): void;
  /** Gives a promise only if its work must wait before it goes on. */
  pace(): Promise<void> | undefined;
}

/** A connection or a worker thread, while it works for a payer. */
export interface Loan {
  readonly payer: Payer;
  readonly sinceMs: number;
  chargedMs: number;
}

export const quickLoanMs = 50;

export class WorkClock {
  /** All of this thread's time that has been charged to somebody. */
  chargedMs = 0;
  #payer: Payer | undefined;
  #sinceMs = 0;
  #isUnclaimed = false;
  /** The loan whose answer the running code is handling. */
  #loan: Loan | undefined;
  readonly #loans = new Set<Loan>();
  #isInTurn = false;
  /** When the present turn of the event loop began, or else when the last one ended. */
  #turnEdgeMs = 0;

  /** Absent for the service's own work, and for what it does for many callers at once. */
  get payer(): Payer | undefined {
    return this.#payer;
  }

  /** True inside a transaction, which must not be made to wait: it may hold locks. */
  get isInLoan(): boolean {
    return this.#loan !== undefined && this.#loans.has(this.#loan);
  }

  /** What runs from here on is the work of `payer`. Returns the time. */
  enter(payer: Payer | undefined, loan?: Loan): number {
    const nowMs = performance.now();
    if (!this.#isInTurn) this.#beginTurn(nowMs);
    this.#charge(nowMs);
    this.#payer = payer;
    this.#loan = loan;
    return nowMs;
  }

  /** A request has arrived, and it is not yet known whose it is. */
  enterUnclaimed(): void {
    this.enter(undefined);
    this.#isUnclaimed = true;
  }

  /** Like `enter`, and also charges for the time since `enterUnclaimed`, unless something else has run since. */
  claim(payer: Payer): number {
    if (this.#isUnclaimed) this.#payer = payer;
    return this.enter(payer);
  }

  /** Runs `work` for `payer`, once the input that is waiting has been read. */
  soon(payer: Payer | undefined, work: () => void): void {
    setImmediate(() => {
      this.enter(payer);
      work();
    });
    if (payer) setImmediate(() => this.enter(undefined));
  }

  /** What follows an `await` of this is the work of `payer`, and of nobody else. */
  resume(payer: Payer | undefined): Promise<void> {
    return new Promise((resolve) => {
      this.soon(payer, resolve);
    });
  }

  /** Lets other requests run, and goes on once the payer's share allows. */
  yield(payer = this.#payer): Promise<void> {
    return (this.isInLoan ? undefined : payer?.pace()) ?? this.resume(payer);
  }

  /** Awaits what another system, or work shared with other callers, will end. What follows is the present payer's again. */
  keep<Result>(waiting: Promise<Result>): Promise<Result> {
    const payer = this.#payer;
    return payer ? waiting.finally(() => this.resume(payer)) : waiting;
  }

  /** It is charged for as it goes, so that a slow query counts before it has ended. */
  lend(payer: Payer): Loan {
    const loan = { payer, sinceMs: performance.now(), chargedMs: 0 };
    this.#loans.add(loan);
    return loan;
  }

  takeBack(loan: Loan): void {
    if (!this.#isInTurn) this.#beginTurn(performance.now());
    this.#loans.delete(loan);
  }

  #charge(nowMs: number): void {
    if (this.#payer) {
      this.#payer.charge(nowMs - this.#sinceMs, nowMs);
      this.chargedMs += nowMs - this.#sinceMs;
    }
    this.#sinceMs = nowMs;
    this.#isUnclaimed = false;
  }

  #beginTurn(nowMs: number): void {
    this.#isInTurn = true;
    for (const loan of this.#loans) chargeLoan(loan, nowMs - Math.max(this.#turnEdgeMs, loan.sinceMs), nowMs);
    this.#turnEdgeMs = nowMs;
    setImmediate(this.#endTurn);
  }

  /** A loan pays only for the turns that it outlasts. In its first and last, its answer may just be waiting to be read. */
  readonly #endTurn = (): void => {
    const nowMs = performance.now();
    this.#charge(nowMs);
    this.#payer = this.#loan = undefined;
    for (const loan of this.#loans)
      if (loan.sinceMs < this.#turnEdgeMs) chargeLoan(loan, nowMs - this.#turnEdgeMs, nowMs);
    this.#turnEdgeMs = nowMs;
    this.#isInTurn = false;
  };
}

function chargeLoan(loan: Loan, ms: number, nowMs: number): void {
  loan.chargedMs += ms;
  loan.payer.chargeLoan(ms, nowMs);
}
