import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { retryAfterSeconds } from '../../../platform/http/limits.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Job, JobAnswer } from './job.js';

export interface JobBounds {
  readonly timeoutMs: number;
  readonly heapMegabytes: number;
  /** The one that runs, and those that wait for it. */
  readonly maxJobs: number;
}

export const jobBounds: JobBounds = { timeoutMs: 10_000, heapMegabytes: 256, maxJobs: 4 };
const idleMs = 60_000;

// A thread cannot load TypeScript, so this leads to the built file from `src` as well as from `dist`.
const workerUrl = new URL('../../../../../dist/server/api/contracts/playground/worker.js', import.meta.url);

/** Runs jobs one at a time, off the thread that decides proposals. It holds a thread only while in use. */
export class JobThread {
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #jobs = 0;
  #closed = false;

  constructor(private readonly bounds: JobBounds = jobBounds) {}

  async run(job: Job): Promise<JobAnswer> {
    if (this.#jobs >= this.bounds.maxJobs) throw busy();
    this.#jobs += 1;
    clearTimeout(this.#idleTimer);
    const answer = this.#last.then(() => this.#runNow(job));
    this.#last = answer.catch(() => undefined);
    try {
      return await answer;
    } finally {
      this.#jobs -= 1;
      if (this.#jobs === 0) this.#idleTimer = setTimeout(() => void this.#stop(), idleMs).unref();
    }
  }

  async onApplicationShutdown(): Promise<void> {
    this.#closed = true;
    await this.#last;
    clearTimeout(this.#idleTimer);
    await this.#stop();
  }

  async #runNow(job: Job): Promise<JobAnswer> {
    if (this.#closed) throw busy();
    const { timeoutMs, heapMegabytes } = this.bounds;
    // The environment holds keys and secrets, and the thread needs none of it.
    const options = { env: {}, execArgv: [], resourceLimits: { maxOldGenerationSizeMb: heapMegabytes } };
    const worker = (this.#worker ??= new Worker(workerUrl, options).on('error', () => {
      if (this.#worker === worker) this.#worker = undefined;
    }));
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      worker.postMessage(job);
      const [answer] = (await once(worker, 'message', { signal })) as [JobAnswer];
      return answer;
    } catch (error) {
      await this.#stop();
      if (signal.aborted) throw tooHeavy(`${timeoutMs / 1000} seconds`);
      if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY')
        throw tooHeavy(`${heapMegabytes} MB of memory`);
      throw error;
    }
  }

  async #stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }
}

function busy(): Problem {
  const headers = { 'retry-after': String(retryAfterSeconds) };
  return new Problem(503, 'busy', 'Other contracts are being analysed. Try again in a moment.', headers);
}

function tooHeavy(bound: string): Problem {
  const detail = `This needs more than ${bound}. Use \`countersign test\` or \`countersign exposure\`, which have no such bound.`;
  return new Problem(422, 'too_heavy', detail);
}
