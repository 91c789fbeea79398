import { errors } from 'jose';
import type { Identity } from '../../../core/decision/actor.js';
import { JsonNumber, type JsonObject } from '../../../core/values/json.js';
import { own } from '../../../core/values/value.js';
import type { IdentitySettings } from '../settings/settings.js';
import type { Logger } from '../telemetry/logger.js';
import { ServiceError, invalidToken } from '../errors/service-error.js';
import { identityOf, refuseStrayTenant } from './identity-claims.js';
import { localKeys } from './local-key.js';
import { ProviderKeys } from './provider-keys.js';
import { SignedToken } from './signed-token.js';
import type { SigningKeys } from './signing-keys.js';
import { hashOf, TokenCache } from './token-cache.js';
import { audiencesOf, requireBearerAccessToken } from './token-use.js';

/** How far the provider's clock may run ahead, for `nbf`. A token gets no grace past its `exp`. */
const clockSkewSeconds = 30;

export async function createTokenVerifier(
  settings: IdentitySettings,
  dataDir: string,
  logger: Logger,
): Promise<TokenVerifier> {
  const { provider } = settings;
  return new TokenVerifier(
    provider ? new ProviderKeys(provider, logger) : await localKeys(dataDir),
    settings,
  );
}

export class TokenVerifier {
  readonly #keys: SigningKeys;
  readonly #settings: IdentitySettings;
  readonly #audiences: readonly unknown[];
  readonly #cache = new TokenCache();

  constructor(keys: SigningKeys, settings: IdentitySettings) {
    this.#keys = keys;
    this.#settings = settings;
    this.#audiences = keys.audience
      .split(',')
      .map((audience) => audience.trim())
      .filter(Boolean);
  }

  /**
   * A recently verified token gives the same object again, without a promise. Otherwise the promise
   * rejects with `invalid_token`, or with `identity_provider_unavailable` if the provider's keys are out of reach.
   */
  verify(token: string): Identity | Promise<Identity> {
    return this.#cache.get(token) ?? this.#verifyAfresh(token);
  }

  refreshKeys(): void {
    this.#keys.refresh?.();
  }

  async #verifyAfresh(token: string): Promise<Identity> {
    try {
      const signed = new SignedToken(token);
      const tokenHash = hashOf(token);
      let keys = await this.#keys.current();
      try {
        if (!this.#cache.isSigned(tokenHash, keys)) await signed.verify(keys);
      } catch (error) {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
        keys = await this.#keys.latest();
        await signed.verify(keys);
      }
      const claims = signed.claims();
      if (required(claims, 'iss') !== this.#keys.issuer)
        throw invalidToken("The token's issuer is not this service's COUNTERSIGN_ISSUER.");
      required(claims, 'sub');
      const expiresAtMs = expiryOf(claims);
      if (!audiencesOf(claims).some((audience) => this.#audiences.includes(audience)))
        throw invalidToken("The token's audience does not include this service's COUNTERSIGN_AUDIENCE.");
      requireBearerAccessToken(claims, signed.header.typ);
      const identity = identityOf(claims, this.#settings);
      refuseStrayTenant(identity);
      this.#cache.set(token, tokenHash, { identity, expiresAtMs, keys });
      return identity;
    } catch (error) {
      throw error instanceof ServiceError ? error : invalidToken(this.#explain(error));
    }
  }

  #explain(error: unknown): string {
    if (error instanceof errors.JOSEAlgNotAllowed)
      return 'The token must be signed with an asymmetric algorithm.';
    if (error instanceof errors.JWKSMultipleMatchingKeys)
      return 'The token must name its signing key in "kid".';
    if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed) {
      return this.#settings.provider
        ? "The token is not signed by any of the identity provider's current keys."
        : 'The token is not signed by the local key. Run `countersign token` with the same --data as the service.';
    }
    return 'The token is not a well-formed JWT.';
  }
}

function required(claims: JsonObject, name: string): unknown {
  const value = own(claims, name);
  if (value === undefined) throw invalidToken(`The token has no "${name}" claim.`);
  return value;
}

/** Throws unless the token is valid now. */
function expiryOf(claims: JsonObject): number {
  const notValid = (name: string): ServiceError =>
    invalidToken(`The token's "${name}" claim is not valid now.`);
  const timeMs = (name: string): number => {
    const seconds = own(claims, name);
    if (seconds === undefined) return 0;
    if (seconds instanceof JsonNumber) return Number(seconds.text) * 1000;
    throw notValid(name);
  };
  required(claims, 'exp');
  timeMs('iat');
  if (timeMs('nbf') > Date.now() + clockSkewSeconds * 1000) throw notValid('nbf');
  const expiresAtMs = timeMs('exp');
  if (expiresAtMs <= Date.now()) throw invalidToken('The token has expired.');
  return expiresAtMs;
}
