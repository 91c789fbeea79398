import type { Outage } from './outage.js';

/** With so many calls waiting for a sender, proposals that would add to them are slowed. */
export const maxBacklog = 128;
/** Fewer calls are let in than go out, so a backlog that an outage has left shrinks while proposals still flow. */
const admittedPerEnded = 0.5;
const maxCredit = 16;

interface Waiter {
  readonly calls: number;
  readonly admit: () => void;
}

/**
 * The calls that wait for one connector, as one replica sees them, and the proposals that wait to add to them.
 * Nothing waits while the connector is down: its queue is there to outlast that.
 */
export class Backlog {
  #queued = 0;
  /** The calls of proposals that have been let in, and are not decided yet. */
  #expected = 0;
  /** How many calls may be added although it is full. */
  #credit = 0;
  #silentFromMs = 0;
  /** By caller, in the order of their turns. */
  readonly #lines = new Map<unknown, Set<Waiter>>();

  constructor(
    private readonly outage: Outage,
    private readonly maxWaitMs: number,
  ) {}

  /** Due, and not taken by a sender. Other replicas change that too, so each claim corrects it. */
  get queued(): number {
    return this.#queued;
  }

  adjust(change: number): void {
    this.#queued = Math.max(0, this.#queued + change);
    this.#serve();
  }

  /** `tookMs` is how long the attempt took. A call that is to be tried again has made no room. */
  noteAttempt(tookMs: number, hasEnded: boolean): void {
    if (hasEnded) {
      this.#credit = Math.min(this.#credit + admittedPerEnded, maxCredit);
      this.#silentFromMs = performance.now() + Math.max(2 * tookMs, this.maxWaitMs / 2);
    }
    this.#serve();
  }

  /** Whether a proposal may add so many calls without waiting. */
  admits(calls: number): boolean {
    return this.#lines.size === 0 && this.#take(calls);
  }

  /**
   * Resolves to what the proposal calls once it is decided, or to `undefined` if the connector is working and still
   * too far behind. One that has fallen silent may be about to count as down, so nothing is refused for it.
   */
  wait(caller: unknown, calls: number): Promise<(() => void) | undefined> {
    return new Promise((resolve) => {
      const line = this.#lines.get(caller) ?? new Set();
      const leave = (): void => {
        clearTimeout(timer);
        line.delete(waiter);
        if (line.size === 0) this.#lines.delete(caller);
      };
      const admit = (): void => {
        leave();
        this.#expected += calls;
        resolve(() => {
          this.#expected -= calls;
          this.#serve();
        });
      };
      const timer = setTimeout(() => {
        if (this.outage.isOn || performance.now() >= this.#silentFromMs) admit();
        else {
          leave();
          resolve(undefined);
        }
      }, this.maxWaitMs);
      const waiter = { calls, admit };
      this.#lines.set(caller, line.add(waiter));
      this.#serve();
    });
  }

  #take(calls: number): boolean {
    if (this.outage.isOn || this.#queued + this.#expected < maxBacklog) return true;
    if (this.#credit <= 0) return false;
    this.#credit -= calls;
    return true;
  }

  #serve(): void {
    for (const [caller, line] of this.#lines) {
      const [first] = line;
      if (!first || !this.#take(first.calls)) return;
      first.admit();
      if (this.#lines.delete(caller)) this.#lines.set(caller, line);
    }
  }
}
