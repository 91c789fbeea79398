/** Stands in the past while the demo's days are played, and then gives way to the present. */
export class DemoClock {
  #nowMs: number | undefined;
  #stepMs = 0;

  constructor(startMs: number) {
    this.#nowMs = startMs;
  }

  /** Each reading is `stepMs` after the one before. */
  moveTo(nowMs: number, stepMs: number): void {
    this.#nowMs = nowMs;
    this.#stepMs = stepMs;
  }

  arrive(): void {
    this.#nowMs = undefined;
  }

  readonly read = (): Date | undefined =>
    this.#nowMs === undefined ? undefined : new Date((this.#nowMs += this.#stepMs));
}
