import type { Identity } from '../../../core/decision/actor.js';
import type { KeySet } from './signing-keys.js';

/** About 10,000 tokens of ordinary size. */
const capacityChars = 8_000_000;

interface Entry {
  readonly identity: Identity;
  readonly expiresAtMs: number;
  readonly keys: Pick<KeySet, 'fetchedAtMs' | 'expiresAtMs'>;
}

/** Verified tokens. When full it starts again empty, which costs each live token one more check. */
export class TokenCache {
  readonly #entries = new Map<string, Entry>();
  #usedChars = 0;

  get(token: string): Identity | undefined {
    const entry = this.#entries.get(token);
    if (!entry) return undefined;
    const { identity, expiresAtMs, keys } = entry;
    const nowMs = Date.now();
    // A clock that is set back must not prolong the keys.
    return keys.fetchedAtMs <= nowMs && nowMs < Math.min(expiresAtMs, keys.expiresAtMs)
      ? identity
      : undefined;
  }

  set(token: string, entry: Entry): void {
    if (!this.#entries.has(token)) this.#usedChars += token.length;
    if (this.#usedChars > capacityChars) {
      this.#entries.clear();
      this.#usedChars = token.length;
    }
    this.#entries.set(token, entry);
  }
}
