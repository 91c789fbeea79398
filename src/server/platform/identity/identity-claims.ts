import type { Identity } from '../../../core/decision/actor.js';
import { claimAt } from '../../../core/decision/claim.js';
import { own } from '../../../core/values/value.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import type { IdentitySettings } from '../settings/settings.js';
import { invalidToken } from '../errors/service-error.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { TenantSettings } from '../settings/tenant-settings.js';
import { commandSubject } from './loopback.js';

const maxNameChars = 256;

/** What `--tenant` sets in a token that is signed with the local key. */
export const localTenantClaim = 'countersign_tenant';

/** In order of precedence. `appid` is Entra's and `cid` is Okta's. */
const clientClaims = ['client_id', 'azp', 'appid', 'cid'];

/** Reads the claims of a token whose signature has been checked. */
export function identityOf(claims: JsonObject, settings: IdentitySettings): Identity {
  const local = settings.provider === undefined;
  const client = clientOf(claims);
  const delegate = delegateOf(claims);
  const isMachine = isMachineToken(claims);
  // The claim paths describe a provider's tokens. A local token is not made to carry the user claim.
  const user = claimAt(claims, settings.userClaim) ?? (local || isMachine ? own(claims, 'sub') : undefined);
  return {
    subject: readName(own(claims, 'sub'), 'sub'),
    userName: readName(user, settings.userClaim),
    agent: delegate ?? client,
    delegated: delegate !== null,
    humanClient: client !== null && !isMachine && settings.humanClients.includes(client),
    local,
    roles: rolesOf(claims, local ? 'roles' : settings.rolesClaim),
    claims,
    ...(settings.tenants && { tenant: tenantOf(claims, settings.tenants, local) }),
  };
}

/** Otherwise what was meant for one tenant, such as an erasure, would be done in the only log. */
export function refuseStrayTenant({ local, tenant, claims }: Identity): void {
  if (local && tenant === undefined && own(claims, localTenantClaim) !== undefined)
    throw invalidToken(
      'The token was signed with --tenant, and this service has no tenants: COUNTERSIGN_TENANT_CLAIM is not set.',
    );
}

/** The subject of a token that a command has signed for itself. */
export function isCommand(subject: string): boolean {
  return subject.split(':')[0] === commandSubject;
}

/** A local token need not know the provider's claim, and a command's own is the home tenant's unless it names another. */
function tenantOf(claims: JsonObject, { claim, home }: TenantSettings, local: boolean): string {
  const ofCommand = isCommand(readName(own(claims, 'sub'), 'sub')) ? home : undefined;
  const json = claimAt(claims, claim) ?? (local ? (own(claims, localTenantClaim) ?? ofCommand) : undefined);
  // Some providers number their organisations.
  const digits = json === undefined ? '' : stringifyJson(json);
  const name = readName(/^\d+$/.test(digits) ? digits : json, claim);
  if (isTenantName(name)) return name;
  throw invalidToken(`The token's "${claim}" claim cannot be . or .., which no URL could name.`);
}

export function isTenantName(text: string): boolean {
  return isName(text) && text !== '.' && text !== '..';
}

function isName(text: string): boolean {
  return text !== '' && text.length <= maxNameChars && !/[\p{Cc}\p{Cs}]/u.test(text);
}

/**
 * Okta and Cognito give a client that acts for itself its own id as `sub`, and no user claim. Other providers
 * are left out, since some let a client choose its id, which could then be a user's name.
 */
function isMachineToken(claims: JsonObject): boolean {
  const client = own(claims, 'token_use') === 'access' ? own(claims, 'client_id') : own(claims, 'cid');
  return (
    client !== undefined &&
    client === own(claims, 'sub') &&
    !Object.hasOwn(claims, 'uid') &&
    !Object.hasOwn(claims, 'username')
  );
}

function clientOf(claims: JsonObject): string | null {
  const name = clientClaims.find((candidate) => Object.hasOwn(claims, candidate));
  return name === undefined ? null : readName(claims[name], name);
}

/** RFC 8693: only the outermost `act` is the current agent. Those nested in it are history. */
function delegateOf(claims: JsonObject): string | null {
  const act = own(claims, 'act');
  if (act === undefined) return null;
  return readName(isJsonObject(act) ? own(act, 'sub') : undefined, 'act.sub');
}

function rolesOf(claims: JsonObject, paths: string): string[] {
  return paths.split(',').flatMap((path) => {
    const roles = claimAt(claims, path.trim());
    if (typeof roles === 'string') return roles.split(' ').filter((role) => role !== '');
    return isJsonArray(roles) ? roles.filter((role) => typeof role === 'string') : [];
  });
}

function readName(json: Json | undefined, claim: string): string {
  if (json === undefined) throw invalidToken(`The token has no "${claim}" claim.`);
  if (typeof json !== 'string' || !isName(json)) {
    throw invalidToken(
      `The token's "${claim}" claim must be text of 1 to ${String(maxNameChars)} characters, with no control characters.`,
    );
  }
  return json;
}
