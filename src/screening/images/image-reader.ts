import { maxImagePixels, type ImageContent } from '../../server/api/conversations/message-screen.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import type { Logger } from '../../server/platform/telemetry/logger.js';
import { WorkerPool } from '../../server/platform/worker-pool.js';
import type { ImageText } from './worker.js';
import type { WorkClock } from '../../store/work-clock.js';

const maxQueuedCharacters = 64 * 1024 * 1024;

/** Reads images off the thread that decides proposals. The thread and its packages are loaded for the first one. */
export class ImageReader {
  readonly #pool: WorkerPool<string, ImageText>;

  constructor(clock?: WorkClock) {
    this.#pool = new WorkerPool(
      {
        module: new URL('./worker.js', import.meta.url),
        handler: 'readImage',
        timeoutMs: 90_000,
        maxQueuedWeight: maxQueuedCharacters,
      },
      clock,
    );
  }

  async read(base64: string, logger: Logger): Promise<ImageContent> {
    const read = await this.#pool.run(base64, base64.length).catch((error: unknown) => {
      logger.warn({ err: error }, 'an image could not be read');
      return { text: '', isWhole: false };
    });
    if (read !== 'too_many_pixels') return read;
    throw new ServiceError('image_too_large', `An image may have at most ${maxImagePixels} pixels.`);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
