/** A provider signs several kinds of token with one key. Only an access token that anyone may present is for an API. */
import { isJsonArray, type JsonObject } from '../../../core/values/json.js';
import { own } from '../../../core/values/value.js';
import { invalidToken } from '../errors/service-error.js';

/** Keycloak's `typ` claim, for its tokens that are not access tokens. */
const otherKeycloakTypes = /^(ID|Refresh|Offline|Logout|Serialized-ID)$/i;

/** `headerType` is the `typ` of the token's header. */
export function requireBearerAccessToken(claims: JsonObject, headerType: unknown): void {
  const has = (name: string): boolean => (own(claims, name) ?? null) !== null;
  const text = (name: string): string => {
    const claim = own(claims, name);
    return typeof claim === 'string' ? claim : '';
  };
  if (has('cnf') || text('typ').toLowerCase() === 'dpop') {
    throw invalidToken(
      'The token is bound to a key, by DPoP or a certificate, and this service takes only bearer tokens.',
    );
  }

  const type = typeof headerType === 'string' ? headerType.toLowerCase() : '';
  const isTypedAsAccess = /\bat\+jwt$/.test(type);
  const saysAccess =
    isTypedAsAccess ||
    text('typ') === 'Bearer' ||
    text('token_use') === 'access' ||
    has('scope') ||
    has('scp');
  const isOther =
    (type.endsWith('+jwt') && !isTypedAsAccess) ||
    otherKeycloakTypes.test(text('typ')) ||
    (has('token_use') && text('token_use') !== 'access') ||
    // Okta's ids say what they are of.
    text('jti').startsWith('ID.') ||
    ['at_hash', 'c_hash', 's_hash'].some(has) ||
    // Older Keycloak and Azure AD B2C repeat the nonce in their access tokens.
    (has('nonce') && !saysAccess) ||
    // Each access token of Entra's names its client, and no ID token does.
    (has('tid') && has('ver') && !has('azp') && !has('appid') && !saysAccess);
  if (isOther)
    throw invalidToken('This is an ID token, or another that is not for an API. Send an access token.');
}

/** Cognito's access tokens have no `aud` unless the client asks for one. The client is then all that says whom one is for. */
export function audiencesOf(claims: JsonObject): readonly unknown[] {
  const audience = own(claims, 'aud');
  if (audience !== undefined) return isJsonArray(audience) ? audience : [audience];
  if (own(claims, 'token_use') === 'access') return [own(claims, 'client_id')];
  throw invalidToken('The token has no "aud" claim.');
}
