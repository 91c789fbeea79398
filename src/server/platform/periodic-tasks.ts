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

/** Resolves to the milliseconds until there is work, or to `undefined` if none is ahead. */
type Alarm = () => Promise<number | undefined>;

/** Runs the service's background work, such as erasing what has expired. */
export class PeriodicTasks {
  readonly #running: { readonly stopping: AbortController; readonly ended: Promise<void> }[] = [];
  readonly #alarms: Alarm[] = [];

  /**
   * `intervalsMs` replaces the intervals of the tasks that it names, so that tests need not wait. Every first run comes
   * within `firstRunWithinMs`, for a tenant that may be closed again long before an interval has passed.
   */
  constructor(
    private readonly logger: Logger,
    private readonly intervalsMs: Readonly<Record<string, number>> = {},
    private readonly firstRunWithinMs = Infinity,
  ) {}

  start(task: PeriodicTask): void {
    const stopping = new AbortController();
    this.#running.push({ stopping, ended: this.#repeat(task, stopping.signal) });
  }

  /** An idle tenant is closed, and its tasks run only now and then. This has it opened in time for work that cannot wait. */
  wakeFor(alarm: Alarm): void {
    this.#alarms.push(alarm);
  }

  dueInMs(): Promise<(number | undefined)[]> {
    return Promise.all(this.#alarms.map((alarm) => alarm()));
  }

  /** Resolves when the runs that are under way have ended. */
  async stop(): Promise<void> {
    for (const { stopping } of this.#running) stopping.abort();
    await Promise.all(this.#running.map(({ ended }) => ended));
  }

  async #repeat(task: PeriodicTask, signal: AbortSignal): Promise<void> {
    const intervalMs = this.intervalsMs[task.name] ?? task.intervalMs;
    let delayMs = task.runsAtStart ? 0 : Math.min(intervalMs, this.firstRunWithinMs);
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
