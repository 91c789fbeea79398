import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { CountersignError } from '../../core/error.js';
import { WorkerPool } from '../../server/platform/worker-pool.js';
import { fingerprint, fingerprintText, trainedFor } from './fingerprint.js';
import { similarity } from './similarity.js';
import type { EmbeddingTask } from './worker.js';

export const maxQueuedTexts = 8192;
/** The model reads no more than 512 tokens, so the rest would be tokenised for nothing. */
const maxTextCharacters = 4000;
const minFingerprintSimilarity = 0.98;

/** Turns texts into unit vectors, in a worker thread. */
export class Embedder {
  readonly #pool = new WorkerPool<EmbeddingTask, Float32Array>({
    module: new URL('./worker.js', import.meta.url),
    handler: 'embed',
    keepsThread: true,
  });
  readonly #model: EmbeddingTask['model'];
  #queuedTexts = 0;

  private constructor(nameOrFolder: string) {
    const isFolder = isAbsolute(nameOrFolder) || nameOrFolder.startsWith('.') || existsSync(nameOrFolder);
    this.#model = { nameOrPath: isFolder ? resolve(nameOrFolder) : nameOrFolder, isFolder };
  }

  /** Loads the model, and refuses any but the one that the weights and thresholds were made for. */
  static async start(nameOrFolder: string): Promise<Embedder> {
    const embedder = new Embedder(nameOrFolder);
    try {
      const vector = await embedder.#embedOne(fingerprintText);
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
      for (const text of texts) vectors.push(await this.#embedOne(text));
      return vectors;
    } finally {
      this.#queuedTexts -= texts.length;
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #embedOne(text: string): Promise<Float32Array> {
    return this.#pool.run({ model: this.#model, text: text.slice(0, maxTextCharacters) });
  }
}
