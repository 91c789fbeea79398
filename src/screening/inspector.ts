import type { Screened } from '../store/conversations/conversation.js';
import { WorkClock } from '../store/work-clock.js';
import { WorkerPool } from '../server/platform/worker-pool.js';
import { inspect, type Inspection } from './inspect.js';

/** Up to here a text takes a few milliseconds, and need not wait behind long ones. */
const maxInlineCharacters = 4000;
const maxQueuedCharacters = 20_000_000;

/** Runs `inspect`, and for a long text does so off the thread that decides proposals. */
export class Inspector {
  readonly #pool: WorkerPool<Inspection, Screened>;

  constructor(private readonly clock = new WorkClock()) {
    this.#pool = new WorkerPool(
      {
        module: new URL('./inspect.js', import.meta.url),
        handler: 'inspect',
        timeoutMs: 20_000,
        maxQueuedWeight: maxQueuedCharacters,
      },
      clock,
    );
  }

  async run(inspection: Inspection): Promise<Screened> {
    const characters = inspection.prompts.reduce((sum, { length }) => sum + length, inspection.text.length);
    if (characters > maxInlineCharacters) return this.#pool.run(inspection, characters);
    // Other requests run between the messages of one post.
    await this.clock.yield();
    return inspect(inspection);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
