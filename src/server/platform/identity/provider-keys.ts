import { setTimeout as sleep } from 'node:timers/promises';
import { createLocalJWKSet, type JSONWebKeySet } from 'jose';
import type { IdentitySettings } from '../settings/settings.js';
import type { Logger } from '../telemetry/logger.js';
import { unavailable } from '../errors/service-error.js';
import { discoverJwksUrl, fetchDocument, requireSecureUrl } from './discovery.js';
import { keyLifetimeMs, type KeySet, type SigningKeys } from './signing-keys.js';

/** However many unknown key ids arrive, and while it is down, the provider is asked no more often. */
const fetchIntervalMs = 1000;
/** How long the last keys serve while none can be fetched. Whoever can cut the provider off prolongs a withdrawn key by this. */
export const outageGraceMs = 60 * 60 * 1000;
/** What they verify meanwhile is checked again this soon, against new keys if there are any by then. */
const outageRecheckMs = 5000;

/** An identity provider's published keys. Nothing is fetched until the first token arrives. */
export class ProviderKeys implements SigningKeys {
  readonly issuer: string;
  readonly audience: string;
  readonly #configuredUrl: URL | undefined;
  readonly #logger: Logger;
  #discoveredUrl: URL | undefined;
  #keys: KeySet | undefined;
  #keysText = '';
  #hasFailed = false;
  #fetching: Promise<KeySet> | undefined;
  #lastFetchAtMs = -Infinity;

  constructor(provider: NonNullable<IdentitySettings['provider']>, logger: Logger) {
    this.issuer = provider.issuer;
    this.audience = provider.audience;
    this.#logger = logger;
    if (provider.jwksUrl === undefined) requireSecureUrl(provider.issuer, 'COUNTERSIGN_ISSUER');
    else this.#configuredUrl = requireSecureUrl(provider.jwksUrl, 'COUNTERSIGN_JWKS_URL');
  }

  async current(): Promise<KeySet> {
    const keys = this.#keys;
    const leftMs = (keys?.expiresAtMs ?? 0) - Date.now();
    // More than a lifetime is left only if the clock was set back.
    if (!keys || leftMs > keyLifetimeMs || leftMs <= -outageGraceMs) return this.latest();
    if (leftMs > 0) return keys;
    const kept = { ...keys, expiresAtMs: Date.now() + Math.min(outageRecheckMs, outageGraceMs + leftMs) };
    const fetched = this.latest().catch(() => kept);
    return this.#hasFailed ? kept : fetched;
  }

  refresh(): void {
    // A failure has been logged.
    if (this.#keys) this.latest().catch(() => undefined);
  }

  /** Callers share the next fetch and wait for it, so a token signed with a new key is not turned away. */
  latest(): Promise<KeySet> {
    this.#fetching ??= this.#fetchWhenDue().finally(() => (this.#fetching = undefined));
    return this.#fetching;
  }

  /** The same keys again prolong the set, so that no token needs another check. */
  #take(document: JSONWebKeySet): KeySet {
    // jose checks the document's form.
    const keyFor = createLocalJWKSet(document);
    const text = document.keys
      .map((key) => JSON.stringify(key))
      .sort()
      .join();
    const times = { fetchedAtMs: this.#lastFetchAtMs, expiresAtMs: this.#lastFetchAtMs + keyLifetimeMs };
    if (this.#keys && text === this.#keysText) return Object.assign(this.#keys, times);
    this.#keysText = text;
    return (this.#keys = { keyFor, ...times });
  }

  async #fetchWhenDue(): Promise<KeySet> {
    const waitMs = Math.min(this.#lastFetchAtMs + fetchIntervalMs - Date.now(), fetchIntervalMs);
    if (waitMs > 0) await sleep(waitMs);
    this.#lastFetchAtMs = Date.now();
    try {
      const url = this.#configuredUrl ?? (this.#discoveredUrl ??= await discoverJwksUrl(this.issuer));
      const keys = this.#take((await fetchDocument(url)) as JSONWebKeySet);
      this.#hasFailed = false;
      return keys;
    } catch (error) {
      this.#discoveredUrl = undefined;
      this.#hasFailed = true;
      this.#logger.error(
        { issuer: this.issuer, reason: error instanceof Error ? error.message : String(error) },
        "Cannot fetch the identity provider's keys",
      );
      throw unavailable(
        'identity_provider_unavailable',
        "The token cannot be checked, because the identity provider's keys cannot be fetched. Try again.",
      );
    }
  }
}
