import { linger } from '../linger.js';

/** How long a query waits for the one before it, to gather more keys. One that hangs must not hold up the next. */
const maxGatherMs = 2;
const maxKeys = 500;

interface Round<Key, Found> {
  readonly keys: Set<Key>;
  readonly found: Promise<Found>;
}

/**
 * Lets requests that arrive together share one query. Each is answered by a query that was sent after it asked, so it
 * sees all that a query of its own would have seen.
 */
export class SharedRead<Key, Found> {
  #gathering: Round<Key, Found> | undefined;
  #last: Promise<unknown> | undefined;

  constructor(private readonly query: (keys: Key[]) => Promise<Found>) {}

  /** What was found for all the keys of its query. */
  read(key: Key): Promise<Found> {
    if (!this.#gathering || this.#gathering.keys.size >= maxKeys) {
      const keys = new Set<Key>();
      this.#gathering = { keys, found: this.#send(keys) };
    }
    this.#gathering.keys.add(key);
    return this.#gathering.found;
  }

  async #send(keys: Set<Key>): Promise<Found> {
    if (this.#last) await settledOrLate(this.#last);
    await linger(() => keys.size >= maxKeys);
    if (this.#gathering?.keys === keys) this.#gathering = undefined;
    const found = (this.#last = this.query([...keys]));
    try {
      return await found;
    } finally {
      if (this.#last === found) this.#last = undefined;
    }
  }
}

function settledOrLate(query: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(end, maxGatherMs);
    query.then(end, end);
  });
}
