import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Screened } from '../server/api/conversations/conversation.js';
import { inspect, type Inspection } from './inspect.js';

/** Up to here a text takes a few milliseconds, and need not wait behind long ones. */
const maxInlineCharacters = 4000;
const maxQueuedCharacters = 20_000_000;
const timeoutMs = 20_000;

// A thread cannot load TypeScript, so this leads to the built file from `src` as well as from `dist`.
const workerUrl = new URL('../../dist/screening/inspect-worker.js', import.meta.url);

/** Keeps long texts off the thread that decides proposals. Its own thread starts with the first of them. */
export class Inspector {
  #worker: Worker | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #queuedCharacters = 0;
  #closed = false;

  async run(inspection: Inspection): Promise<Screened> {
    const characters = inspection.prompts.reduce((sum, { length }) => sum + length, inspection.text.length);
    if (characters <= maxInlineCharacters) {
      // Other requests run between the messages of one post.
      await nextTurn();
      return inspect(inspection);
    }
    if (this.#queuedCharacters > maxQueuedCharacters) throw new Error('Too much text awaits screening.');
    this.#queuedCharacters += characters;
    const answer = this.#turn.then(() => this.#runInThread(inspection));
    this.#turn = answer.catch(() => undefined).then(() => (this.#queuedCharacters -= characters));
    return answer;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#turn;
    await this.#worker?.terminate();
  }

  async #runInThread(inspection: Inspection): Promise<Screened> {
    if (this.#closed) throw new Error('Screening has stopped.');
    // The environment holds keys and secrets, and the thread needs none of it.
    const worker = (this.#worker ??= new Worker(workerUrl, { env: {}, execArgv: [] }).on(
      'error',
      () => undefined,
    ));
    try {
      worker.postMessage(inspection);
      const [answer] = (await once(worker, 'message', { signal: AbortSignal.timeout(timeoutMs) })) as [
        Screened,
      ];
      return answer;
    } catch (error) {
      this.#worker = undefined;
      await worker.terminate();
      throw error;
    }
  }
}
