import { errors, jwtVerify, type JWTVerifyOptions } from 'jose';
import type { Identity } from '../../../core/decision/actor.js';
import type { JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import type { IdentitySettings } from '../settings/settings.js';
import type { Logger } from '../telemetry/logger.js';
import { ServiceError, invalidToken } from '../errors/service-error.js';
import { identityOf, refuseStrayTenant } from './identity-claims.js';
import { localKeys } from './local-key.js';
import { ProviderKeys } from './provider-keys.js';
import type { KeySet, SigningKeys } from './signing-keys.js';
import { TokenCache } from './token-cache.js';
import { audiencesOf, requireBearerAccessToken } from './token-use.js';

const asymmetricAlgorithms = ['RS', 'PS', 'ES']
  .flatMap((family) => [`${family}256`, `${family}384`, `${family}512`])
  .concat('EdDSA', 'Ed25519');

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
  readonly #options: JWTVerifyOptions;
  readonly #cache = new TokenCache();

  constructor(keys: SigningKeys, settings: IdentitySettings) {
    this.#keys = keys;
    this.#settings = settings;
    this.#audiences = keys.audience
      .split(',')
      .map((audience) => audience.trim())
      .filter(Boolean);
    this.#options = {
      issuer: keys.issuer,
      algorithms: asymmetricAlgorithms,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: clockSkewSeconds,
    };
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
      let keys: KeySet | undefined;
      const { payload, protectedHeader } = await jwtVerify(
        token,
        async (header, input) => {
          keys = await this.#keys.current();
          try {
            return await keys.keyFor(header, input);
          } catch (error) {
            if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
            keys = await this.#keys.latest();
            return keys.keyFor(header, input);
          }
        },
        this.#options,
      );
      const expiresAtMs = (payload.exp ?? 0) * 1000;
      if (expiresAtMs <= Date.now()) throw new errors.JWTExpired('expired', payload);
      const claims = exactClaims(token);
      if (!audiencesOf(claims).some((audience) => this.#audiences.includes(audience)))
        throw invalidToken("The token's audience does not include this service's COUNTERSIGN_AUDIENCE.");
      requireBearerAccessToken(claims, protectedHeader.typ);
      const identity = identityOf(claims, this.#settings);
      refuseStrayTenant(identity);
      this.#cache.set(token, identity, Math.min(expiresAtMs, keys?.expiresAtMs ?? 0));
      return identity;
    } catch (error) {
      throw error instanceof ServiceError ? error : invalidToken(this.#explain(error));
    }
  }

  #explain(error: unknown): string {
    if (error instanceof errors.JWTExpired) return 'The token has expired.';
    if (error instanceof errors.JWTClaimValidationFailed) {
      if (error.reason === 'missing') return `The token has no "${error.claim}" claim.`;
      if (error.claim === 'iss') return "The token's issuer is not this service's COUNTERSIGN_ISSUER.";
      return `The token's "${error.claim}" claim is not valid now.`;
    }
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

/** jose reads numbers as doubles, and a claim may be an amount of money. It has checked that this is an object. */
function exactClaims(token: string): JsonObject {
  const [, payload = ''] = token.split('.');
  return parseJson(Buffer.from(payload, 'base64url').toString()) as JsonObject;
}
