import type { WorkClock } from '../../../../store/work-clock.js';
import { WorkerPool } from '../../../platform/worker-pool.js';
import { ServiceError, unavailable } from '../../../platform/errors/service-error.js';
import type { Job, JobAnswer } from './run-job.js';

export interface JobBounds {
  readonly timeoutMs: number;
  readonly heapMegabytes: number;
  /** The one that runs, and those that wait for it. */
  readonly maxJobs: number;
}

export const jobBounds: JobBounds = { timeoutMs: 10_000, heapMegabytes: 256, maxJobs: 4 };

/** Runs the playground's jobs one at a time, off the thread that decides proposals. */
export class JobThread {
  readonly #pool: WorkerPool<Job, JobAnswer>;

  constructor(
    private readonly bounds: JobBounds = jobBounds,
    clock?: WorkClock,
  ) {
    const module = new URL('./run-job.js', import.meta.url);
    this.#pool = new WorkerPool(
      { ...bounds, module, handler: 'runJob', maxQueuedWeight: bounds.maxJobs },
      clock,
    );
  }

  async run(job: Job): Promise<JobAnswer> {
    try {
      return await this.#pool.run(job);
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === 'worker_busy' || code === 'worker_stopped') throw busy();
      if (code === 'worker_timeout') throw tooHeavy(`${this.bounds.timeoutMs / 1000} seconds`);
      if (code === 'worker_memory') throw tooHeavy(`${this.bounds.heapMegabytes} MB of memory`);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}

function busy(): ServiceError {
  return unavailable('busy', 'Other contracts are being analysed. Try again in a moment.');
}

function tooHeavy(bound: string): ServiceError {
  const detail = `This needs more than ${bound}. Use \`countersign test\` or \`countersign exposure\`, which have no such bound.`;
  return new ServiceError('too_heavy', detail);
}
