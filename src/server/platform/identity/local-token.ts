import { CompactSign } from 'jose';
import { CountersignError } from '../../../core/error.js';
import type { JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import { readIdentitySettings } from '../settings/settings.js';
import { identityOf, localTenantClaim } from './identity-claims.js';
import { localAudience, localIssuer, openLocalKey } from './local-key.js';

export interface LocalTokenRequest {
  readonly subject: string;
  readonly roles: readonly string[];
  readonly agent?: string;
  readonly tenant?: string;
  /** Further claims, each as JSON text, so that its numbers stay exact. */
  readonly claims?: ReadonlyMap<string, string>;
  readonly lifetimeSeconds: number;
}

export interface LocalToken {
  readonly token: string;
  readonly expiresAt: Date;
}

/** Signs with the data folder's key. It refuses to make a token that the service would not accept. */
export async function signLocalToken(dataDir: string, request: LocalTokenRequest): Promise<LocalToken> {
  const iat = Math.floor(Date.now() / 1000);
  const exp = iat + request.lifetimeSeconds;
  const act = request.agent === undefined ? undefined : { sub: request.agent };
  const fixed = {
    iss: localIssuer,
    aud: localAudience,
    iat,
    exp,
    sub: request.subject,
    roles: request.roles,
    act,
    [localTenantClaim]: request.tenant,
  };
  const further = [...(request.claims ?? [])].map(([name, json]) => {
    if (Object.hasOwn(fixed, name)) {
      throw new CountersignError('reserved_claim', `The claim "${name}" cannot be set with --claim.`);
    }
    return `,${JSON.stringify(name)}:${json}`;
  });
  const payload = `${JSON.stringify(fixed).slice(0, -1)}${further.join('')}}`;
  identityOf(parseJson(payload) as JsonObject, readIdentitySettings({}));
  const token = await new CompactSign(Buffer.from(payload))
    .setProtectedHeader({ alg: 'EdDSA', typ: 'JWT' })
    .sign(await openLocalKey(dataDir));
  return { token, expiresAt: new Date(exp * 1000) };
}
