import type { createLocalJWKSet } from 'jose';

/** The longest that a withdrawn key goes on working while the provider answers, for tokens already verified too. */
export const keyLifetimeMs = 30_000;
/** Two fetches may fail or time out before a request finds the keys too old. */
export const keyRefreshMs = 10_000;

export interface KeySet {
  readonly keyFor: ReturnType<typeof createLocalJWKSet>;
  /** What it has verified is trusted only between these times. Both move on when the same keys are fetched again. */
  fetchedAtMs: number;
  expiresAtMs: number;
}

/** Whoever signs the tokens that the service accepts. */
export interface SigningKeys {
  readonly issuer: string;
  readonly audience: string;
  /** A set that has not expired. */
  current(): Promise<KeySet>;
  /** The newest set, for a token whose key the current one lacks. */
  latest(): Promise<KeySet>;
  /** Call it every `keyRefreshMs`, so that no request has to wait for keys that it has had before. */
  refresh?(): void;
}
