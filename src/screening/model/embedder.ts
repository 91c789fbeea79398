import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { CountersignError } from '../../core/error.js';
import { fingerprint, fingerprintText, trainedFor } from './fingerprint.js';
import { similarity } from './similarity.js';
import type { Answer } from './worker.js';

// A thread cannot load TypeScript, so this leads to the built file from `src` as well as from `dist`.
const workerUrl = new URL('../../../dist/screening/model/worker.js', import.meta.url);

export const maxQueuedTexts = 8192;
/** The model reads no more than 512 tokens, so the rest would be tokenised for nothing. */
const maxTextCharacters = 4000;
const minFingerprintSimilarity = 0.98;

/** Turns texts into unit vectors, in a worker thread. */
export class Embedder {
  readonly #worker: Worker;
  readonly #exited: Promise<unknown>;
  readonly #stopped = new AbortController();
  #turn: Promise<unknown> = Promise.resolve();
  #queuedTexts = 0;
  #closed = false;

  private constructor(nameOrFolder: string) {
    const isFolder = isAbsolute(nameOrFolder) || nameOrFolder.startsWith('.') || existsSync(nameOrFolder);
    const workerData = { model: isFolder ? resolve(nameOrFolder) : nameOrFolder, isFolder };
    // The environment holds keys and secrets, and the thread needs none of it.
    this.#worker = new Worker(workerUrl, { workerData, env: {}, execArgv: [] });
    this.#worker.on('error', (error) => {
      this.#stopped.abort(error);
    });
    this.#exited = new Promise((done) => this.#worker.once('exit', done)).then(() => {
      this.#stopped.abort();
    });
  }

  /** Loads the model, and refuses any but the one that the weights and thresholds were made for. */
  static async start(nameOrFolder: string): Promise<Embedder> {
    const embedder = new Embedder(nameOrFolder);
    try {
      const vector = await embedder.#embedNow(fingerprintText);
      if (similarity(vector, fingerprint) >= minFingerprintSimilarity) return embedder;
      throw new Error(`screening is trained for ${trainedFor}, and this is another model.`);
    } catch (cause) {
      await embedder.close();
      const message = `Cannot use the screening model ${nameOrFolder}: ${(cause as Error).message}`;
      throw new CountersignError('screening_model_unusable', message, { cause });
    }
  }

  /** Callers take turns text by text, so a long document does not hold up a short message. */
  async embed(texts: readonly string[]): Promise<Float32Array[]> {
    if (this.#queuedTexts + texts.length > maxQueuedTexts) {
      throw new CountersignError(
        'screening_busy',
        `More than ${maxQueuedTexts} passages await the screening model.`,
      );
    }
    this.#queuedTexts += texts.length;
    try {
      const vectors: Float32Array[] = [];
      for (const text of texts) {
        const vector = this.#turn.then(() => this.#embedNow(text));
        this.#turn = vector.catch(() => undefined);
        vectors.push(await vector);
      }
      return vectors;
    } finally {
      this.#queuedTexts -= texts.length;
    }
  }

  /** Lets the thread finish its text, since ending it inside native code can crash the process. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#turn;
    this.#worker.postMessage(null);
    await this.#exited;
  }

  async #embedNow(text: string): Promise<Float32Array> {
    if (this.#closed || this.#stopped.signal.aborted) throw new Error('The screening model has stopped.');
    this.#worker.postMessage(text.slice(0, maxTextCharacters));
    const [answer] = (await once(this.#worker, 'message', { signal: this.#stopped.signal })) as [Answer];
    if ('vector' in answer) return answer.vector;
    throw new Error(
      answer.missing
        ? 'it needs an optional package. Run `npm install --save-prod @huggingface/transformers@4`, or unset COUNTERSIGN_SCREEN_MODEL.'
        : answer.error,
    );
  }
}
