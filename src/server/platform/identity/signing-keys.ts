import type { JWTVerifyGetKey } from 'jose';

/** The longest that a withdrawn key goes on working, for new and already verified tokens alike. */
export const keyLifetimeMs = 30_000;

export interface KeySet {
  readonly keyFor: JWTVerifyGetKey;
  /** Nothing verified with this set is trusted beyond this time. */
  readonly expiresAtMs: number;
}

/** Whoever signs the tokens that the service accepts. */
export interface SigningKeys {
  readonly issuer: string;
  readonly audience: string;
  /** A set that has not expired. */
  current(): Promise<KeySet>;
  /** The newest set, for a token whose key the current one lacks. */
  latest(): Promise<KeySet>;
}
