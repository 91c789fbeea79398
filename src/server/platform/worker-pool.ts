import { Tinypool } from 'tinypool';
import { CountersignError } from '../../core/error.js';
import { WorkClock, type Payer } from '../../store/work-clock.js';

export interface WorkerPoolOptions {
  readonly module: URL;
  /** The name of the module's export that does a task. */
  readonly handler: string;
  /** For one task, from when its turn comes. */
  readonly timeoutMs?: number;
  readonly heapMegabytes?: number;
  /** A caller's task is refused while the weights of those that run or wait add up to this much. Its only task, at twice that. */
  readonly maxQueuedWeight?: number;
  /** For a module that is slow to load. Otherwise a thread is held only while it is in use. */
  readonly keepsThread?: boolean;
}

const idleMs = 60_000;

/**
 * Runs heavy tasks off the thread that decides proposals. It has one thread, so that decisions keep the other cores.
 * Callers take turns on it, and are charged for their time there.
 */
export class WorkerPool<Input, Output> {
  readonly #pool: Tinypool;
  #lastTask: Promise<unknown> = Promise.resolve();
  /** Of each caller that has tasks, when the last will have ended. */
  readonly #lastOfPayer = new Map<Payer | undefined, Promise<unknown>>();
  #queuedWeight = 0;
  #isClosed = false;

  constructor(
    private readonly options: WorkerPoolOptions,
    private readonly clock = new WorkClock(),
  ) {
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
    const { payer } = this.clock;
    const earlier = this.#lastOfPayer.get(payer);
    if (this.#queuedWeight >= (this.options.maxQueuedWeight ?? Infinity) * (earlier ? 1 : 2))
      throw new CountersignError('worker_busy', 'Too much work awaits the thread.');
    this.#queuedWeight += weight;
    const output = this.#runAfter(earlier, input, payer);
    const ended = output
      .catch(() => undefined)
      .then(() => {
        this.#queuedWeight -= weight;
        if (this.#lastOfPayer.get(payer) === ended) this.#lastOfPayer.delete(payer);
      });
    this.#lastOfPayer.set(payer, ended);
    return this.clock.keep(output);
  }

  /** Lets the running task finish, since ending a thread inside native code can crash the process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#lastTask;
    await this.#pool.destroy();
  }

  async #runAfter(earlier: Promise<unknown> | undefined, input: Input, payer?: Payer): Promise<Output> {
    await earlier;
    await payer?.pace();
    // Tasks wait here: in the library's queue, the wait would count against their time.
    const output = this.#lastTask.then(() => this.#runNow(input, payer));
    this.#lastTask = output.catch(() => undefined);
    return output;
  }

  async #runNow(input: Input, payer?: Payer): Promise<Output> {
    if (this.#isClosed) throw new CountersignError('worker_stopped', 'The thread has stopped.');
    const { module, handler, timeoutMs } = this.options;
    const signal = timeoutMs === undefined ? null : AbortSignal.timeout(timeoutMs);
    const loan = payer && this.clock.lend(payer);
    try {
      return (await this.#pool.run(input, { filename: module.href, name: handler, signal })) as Output;
    } catch (cause) {
      if (signal?.aborted) throw new CountersignError('worker_timeout', 'The task took too long.');
      if ((cause as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY')
        throw new CountersignError('worker_memory', 'The task needs too much memory.');
      throw cause;
    } finally {
      if (loan) this.clock.takeBack(loan);
    }
  }
}
