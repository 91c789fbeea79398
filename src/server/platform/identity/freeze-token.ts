/**
 * Lets whoever has the master key stop agents while the identity provider is down. Such a token can make a
 * freeze and nothing else, so it gives nobody a way around the provider.
 */
import { hkdfSync } from 'node:crypto';
import { jwtVerify, SignJWT } from 'jose';
import type { Contract } from '../../../core/contract/contract.js';
import type { Identity } from '../../../core/decision/actor.js';
import { freezeGrant } from '../../../core/decision/freeze.js';
import { masterKeyPath, readKeyFile } from '../../../store/keys/master-key.js';
import { invalidToken } from '../errors/service-error.js';

const prefix = 'csf_';
const lifetimeSeconds = 300;

/** As in the service: the setting, or else the file beside the private cluster. */
export interface MasterKeySource {
  readonly masterKey?: Buffer | undefined;
  readonly dataDir: string;
}

export function isFreezeToken(token: string): boolean {
  return token.startsWith(prefix);
}

export async function signFreezeToken(
  source: MasterKeySource,
  subject: string,
  tenant: string | undefined,
): Promise<string> {
  const jwt = new SignJWT({ sub: subject, tenant }).setProtectedHeader({ alg: 'HS256' });
  return prefix + (await jwt.setExpirationTime(`${lifetimeSeconds}s`).sign(await signingKey(source)));
}

/** Its holder gets the contract's roles that may freeze, other than an agent's. */
export async function verifyFreezeToken(
  token: string,
  source: MasterKeySource,
  activeContract: () => Promise<Contract>,
  homeTenant: string | undefined,
): Promise<Identity> {
  const { payload } = await jwtVerify<{ sub: string; tenant?: string }>(
    token.slice(prefix.length),
    await signingKey(source),
    { algorithms: ['HS256'], requiredClaims: ['exp', 'sub'] },
  ).catch(() => {
    throw invalidToken('The token has expired, or is not signed with the master key that this replica has.');
  });
  const roles = [...(await activeContract()).roles.values()].filter(
    ({ kind, grants }) => kind !== 'agent' && grants.has(freezeGrant),
  );
  return {
    subject: payload.sub,
    userName: payload.sub,
    agent: null,
    delegated: false,
    humanClient: false,
    local: true,
    roles: roles.map(({ name }) => name),
    claims: {},
    ...(homeTenant !== undefined && { tenant: payload.tenant ?? homeTenant }),
  };
}

async function signingKey({ masterKey, dataDir }: MasterKeySource): Promise<Uint8Array> {
  const key = masterKey ?? (await readKeyFile(masterKeyPath(dataDir)));
  return new Uint8Array(hkdfSync('sha256', key, '', 'countersign freeze token', 32));
}
