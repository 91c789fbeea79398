import { hash } from 'node:crypto';
import type { Identity } from '../../../core/decision/actor.js';
import type { KeySet } from './signing-keys.js';

/** About 5,000 tokens of ordinary size. What is derived from a token takes ten times its size. */
const capacityChars = 4_000_000;
const maxSignatures = 200_000;
/** Among so many of the last tokens that were not found. */
const recentMisses = 2000;

interface Entry {
  readonly identity: Identity;
  readonly expiresAtMs: number;
  readonly keys: KeySet;
}

/**
 * Verified tokens, on two levels. Of the busiest it keeps the identity, and of many more only that the signature
 * was good, which is most of the work. A level that is full starts again empty.
 */
export class TokenCache {
  readonly #entries = new Map<string, Entry>();
  /** By the keys that signed them, and then by hash: the number of each token's last miss. */
  readonly #signed = new WeakMap<KeySet['keyFor'], Map<string, number>>();
  #usedChars = 0;
  #misses = 0;
  #hasOverflowed = false;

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

  isSigned(tokenHash: string, { keyFor }: KeySet): boolean {
    return this.#signed.get(keyFor)?.has(tokenHash) === true;
  }

  set(token: string, tokenHash: string, entry: Entry): void {
    const signed = this.#signed.get(entry.keys.keyFor) ?? new Map<string, number>();
    this.#signed.set(entry.keys.keyFor, signed);
    const isBusy = ++this.#misses - (signed.get(tokenHash) ?? -Infinity) <= recentMisses;
    if (signed.size >= maxSignatures) signed.clear();
    signed.set(tokenHash, this.#misses);
    // With more tokens than fit, keeping each would only make garbage that is costly to collect.
    if (this.#hasOverflowed && !isBusy) return;
    if (!this.#entries.has(token)) this.#usedChars += token.length;
    if (this.#usedChars > capacityChars) {
      this.#hasOverflowed = true;
      this.#entries.clear();
      this.#usedChars = token.length;
    }
    this.#entries.set(token, entry);
  }
}

export function hashOf(token: string): string {
  return hash('sha256', token, 'base64');
}
