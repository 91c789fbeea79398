import { setImmediate as nextTurn } from 'node:timers/promises';

/** Long enough to check a batch's worth of signatures. */
const maxWaitMs = 5;

/**
 * Requests that are held up by a short step on their way to a writer, such as the check of a new token. They come
 * out of it a few at a time, and a writer that did not wait for the rest would pay for many small batches.
 */
export class Arrivals {
  /** How many steps have succeeded. Forged tokens do not count, so a flood of them makes no writer wait. */
  count = 0;
  #underWay = 0;
  readonly #waiting = new Set<() => void>();

  /** Returns the step. */
  expect<Result>(step: Promise<Result>): Promise<Result> {
    this.#underWay++;
    step.then(this.#succeeded, this.#ended);
    return step;
  }

  /** Resolves once no step is under way, or after a few milliseconds. */
  async awaited(): Promise<void> {
    if (this.#underWay === 0) return;
    await new Promise<void>((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(end);
        resolve();
      };
      const timer = setTimeout(end, maxWaitMs);
      this.#waiting.add(end);
    });
  }

  readonly #succeeded = (): void => {
    this.count++;
    this.#ended();
  };

  readonly #ended = (): void => {
    if (--this.#underWay === 0 && this.#waiting.size > 0) void this.#wake();
  };

  /** The last to come out have yet to reach the queue, and more may have come in by then. */
  async #wake(): Promise<void> {
    await nextTurn();
    if (this.#underWay === 0) for (const end of this.#waiting) end();
  }
}
