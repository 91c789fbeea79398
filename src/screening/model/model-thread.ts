import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { CountersignError } from '../../core/error.js';
import { WorkerPool } from '../../server/platform/worker-pool.js';
import type { ModelTask } from './worker.js';
import type { WorkClock } from '../../store/work-clock.js';

export const maxQueuedTexts = 8192;
/** The models read no more than 512 tokens, so the rest would be tokenised for nothing. */
const maxTextCharacters = 4000;

/** A model from a hub or a folder, in a thread of its own. */
export class ModelThread<Output> {
  readonly #pool: WorkerPool<ModelTask, Output>;
  readonly #model: ModelTask['model'];
  #queuedTexts = 0;

  constructor(
    kind: ModelTask['model']['kind'],
    private readonly nameOrFolder: string,
    clock?: WorkClock,
  ) {
    const module = new URL('./worker.js', import.meta.url);
    this.#pool = new WorkerPool({ module, handler: 'infer', keepsThread: true }, clock);
    const isFolder = isAbsolute(nameOrFolder) || nameOrFolder.startsWith('.') || existsSync(nameOrFolder);
    this.#model = { kind, nameOrPath: isFolder ? resolve(nameOrFolder) : nameOrFolder, isFolder };
  }

  /** Loads the model by trying it on `text`. `faultOf` says what is wrong with its output, if anything. */
  async start(text: string, faultOf: (output: Output) => string | undefined): Promise<void> {
    const fault = await this.#runOne(text).then(faultOf, (error: unknown) => (error as Error).message);
    if (fault === undefined) return;
    await this.close();
    const message = `Cannot use the screening model ${this.nameOrFolder}: ${fault}`;
    throw new CountersignError('screening_model_unusable', message);
  }

  /** Callers take turns text by text, so a long document does not hold up a short message. */
  async run(texts: readonly string[]): Promise<Output[]> {
    if (this.#queuedTexts + texts.length > maxQueuedTexts) {
      throw new CountersignError(
        'screening_busy',
        `More than ${maxQueuedTexts} passages await the screening model.`,
      );
    }
    this.#queuedTexts += texts.length;
    try {
      const outputs: Output[] = [];
      for (const text of texts) outputs.push(await this.#runOne(text));
      return outputs;
    } finally {
      this.#queuedTexts -= texts.length;
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #runOne(text: string): Promise<Output> {
    return this.#pool.run({ model: this.#model, text: text.slice(0, maxTextCharacters) });
  }
}
