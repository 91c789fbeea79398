import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from './telemetry/logger.js';

export interface PeriodicTask {
  /** Names it in the log, and in the intervals that `PeriodicTasks` is given. */
  readonly name: string;
  /** From the end of one run to the start of the next, so that runs never overlap. */
  readonly intervalMs: number;
  /** Whether the first run comes before the first interval. */
  readonly runsAtStart?: boolean;
  /** What a failed run leaves undone is left for the next. A long run should end early once `stopping` aborts. */
  run(stopping: AbortSignal): Promise<unknown>;
}

/** Runs the service's background work, such as erasing what has expired. */
export class PeriodicTasks {
  readonly #running: { readonly stopping: AbortController; readonly ended: Promise<void> }[] = [];

  /** `intervalsMs` replaces the intervals of the tasks that it names, so that tests need not wait. */
  constructor(
    private readonly logger: Logger,
    private readonly intervalsMs: Readonly<Record<string, number>> = {},
  ) {}

  start(task: PeriodicTask): void {
    const stopping = new AbortController();
    this.#running.push({ stopping, ended: this.#repeat(task, stopping.signal) });
  }

  /** Resolves when the runs that are under way have ended. */
  async stop(): Promise<void> {
    for (const { stopping } of this.#running) stopping.abort();
    await Promise.all(this.#running.map(({ ended }) => ended));
  }

  async #repeat(task: PeriodicTask, signal: AbortSignal): Promise<void> {
    const intervalMs = this.intervalsMs[task.name] ?? task.intervalMs;
    let delayMs = task.runsAtStart ? 0 : intervalMs;
    while (await sleep(delayMs, true, { signal }).catch(() => false)) {
      try {
        await task.run(signal);
      } catch (error) {
        this.logger.warn({ err: error, task: task.name }, 'a periodic task failed, and will run again');
      }
      delayMs = intervalMs;
    }
  }
}
