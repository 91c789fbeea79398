import type { Identity } from '../../../core/decision/actor.js';

/** About 10,000 tokens of ordinary size. */
const capacityChars = 8_000_000;

interface Entry {
  readonly identity: Identity;
  /** A clock that is set back before this must not prolong the entry. */
  readonly storedAtMs: number;
  readonly expiresAtMs: number;
}

/** Verified tokens. When full it starts again empty, which costs each live token one more check. */
export class TokenCache {
  readonly #entries = new Map<string, Entry>();
  #usedChars = 0;

  get(token: string): Identity | undefined {
    const entry = this.#entries.get(token);
    const nowMs = Date.now();
    return entry !== undefined && entry.storedAtMs <= nowMs && nowMs < entry.expiresAtMs
      ? entry.identity
      : undefined;
  }

  set(token: string, identity: Identity, expiresAtMs: number): void {
    if (!this.#entries.has(token)) this.#usedChars += token.length;
    if (this.#usedChars > capacityChars) {
      this.#entries.clear();
      this.#usedChars = token.length;
    }
    this.#entries.set(token, { identity, storedAtMs: Date.now(), expiresAtMs });
  }
}
