import assert from 'node:assert';

/**
 * Owns what the service has opened, and closes it in reverse order: so each part closes before those that it
 * was made from. Nest's own hooks would not do, since it runs none of them after a failed start.
 */
export class Lifecycle {
  readonly #opening: Promise<unknown>[] = [];
  readonly #releases: (() => unknown)[] = [];
  #closed: Promise<void> | undefined;
  #stopping = false;

  /** `signal` gives up a start that is under way. */
  constructor(private readonly signal?: AbortSignal) {}

  get stopping(): boolean {
    return this.#stopping;
  }

  async open<Part>(start: () => Part | Promise<Part>, release: (part: Part) => unknown): Promise<Part> {
    this.signal?.throwIfAborted();
    // Nest starts independent parts side by side, and goes on with the others when one fails.
    assert(!this.#stopping, 'Nothing is opened once the service is stopping.');
    const opening = Promise.resolve(start()).then((part) => {
      this.#releases.push(() => release(part));
      return part;
    });
    this.#opening.push(opening);
    const part = await opening;
    this.signal?.throwIfAborted();
    return part;
  }

  /** It may be called more than once. A part that fails to close does not keep the others open. */
  close(): Promise<void> {
    this.#stopping = true;
    return (this.#closed ??= this.#releaseAll());
  }

  async #releaseAll(): Promise<void> {
    await Promise.allSettled(this.#opening);
    const failures: unknown[] = [];
    for (const release of this.#releases.toReversed()) {
      try {
        await release();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** The release of a part that has a `close` method. */
export function closing(part: { close(): unknown }): unknown {
  return part.close();
}
