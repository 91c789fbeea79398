import { Tinypool } from 'tinypool';
import { CountersignError } from '../../core/error.js';

export interface WorkerPoolOptions {
  readonly module: URL;
  /** The name of the module's export that does a task. */
  readonly handler: string;
  /** For one task, from when its turn comes. */
  readonly timeoutMs?: number;
  readonly heapMegabytes?: number;
  /** A task is refused while the weights of those that run or wait add up to this much. */
  readonly maxQueuedWeight?: number;
  /** For a module that is slow to load. Otherwise a thread is held only while it is in use. */
  readonly keepsThread?: boolean;
}

const idleMs = 60_000;

/** Runs heavy tasks off the thread that decides proposals. It has one thread, so that decisions keep the other cores. */
export class WorkerPool<Input, Output> {
  readonly #pool: Tinypool;
  #lastTask: Promise<unknown> = Promise.resolve();
  #queuedWeight = 0;
  #isClosed = false;

  constructor(private readonly options: WorkerPoolOptions) {
    this.#pool = new Tinypool({
      minThreads: options.keepsThread ? 1 : 0,
      maxThreads: 1,
      idleTimeout: idleMs,
      resourceLimits: { maxOldGenerationSizeMb: options.heapMegabytes },
      // The environment holds keys and secrets, and the thread needs none of it.
      env: {},
      execArgv: [],
    });
    // A thread that dies between tasks is replaced. One that dies in a task rejects that task.
    this.#pool.on('error', () => undefined);
  }

  /** Rejects with the handler's error, or with `worker_busy`, `worker_stopped`, `worker_timeout` or `worker_memory`. */
  async run(input: Input, weight = 1): Promise<Output> {
    if (this.#queuedWeight >= (this.options.maxQueuedWeight ?? Infinity))
      throw new CountersignError('worker_busy', 'Too much work awaits the thread.');
    this.#queuedWeight += weight;
    // Tasks wait here: in the library's queue, the wait would count against their time.
    const output = this.#lastTask.then(() => this.#runNow(input));
    this.#lastTask = output.catch(() => undefined).then(() => (this.#queuedWeight -= weight));
    return output;
  }

  /** Lets the running task finish, since ending a thread inside native code can crash the process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#lastTask;
    await this.#pool.destroy();
  }

  async #runNow(input: Input): Promise<Output> {
    if (this.#isClosed) throw new CountersignError('worker_stopped', 'The thread has stopped.');
    const { module, handler, timeoutMs } = this.options;
    const signal = timeoutMs === undefined ? null : AbortSignal.timeout(timeoutMs);
    try {
      return (await this.#pool.run(input, { filename: module.href, name: handler, signal })) as Output;
    } catch (cause) {
      if (signal?.aborted) throw new CountersignError('worker_timeout', 'The task took too long.');
      if ((cause as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY')
        throw new CountersignError('worker_memory', 'The task needs too much memory.');
      throw cause;
    }
  }
}
