import type { Contract, Role, TokenKind } from '../contract/contract.js';
import { own, type Value, type Values } from '../values/value.js';
import type { JsonObject } from '../values/json.js';
import { pinsToday } from './migration/pins.js';
import { claimAt, readClaim } from './claim.js';

/** What a verified token says. Its strings are well-formed, bounded and free of NUL. */
export interface Identity {
  readonly subject: string;
  readonly userName: string;
  /** The outermost `act.sub`, else the client; `null` if the token names neither. */
  readonly agent: string | null;
  /** It has an `act` claim, or arrived at /mcp. */
  readonly delegated: boolean;
  /** Its client is one that only people use. */
  readonly humanClient: boolean;
  /** It was signed by `countersign token`, so no client tells whether a person holds it. */
  readonly local: boolean;
  readonly roles: readonly string[];
  readonly claims: JsonObject;
  /** Absent if the installation has no tenants. */
  readonly tenant?: string;
  /** Present if the bearer is a conversation's handle. */
  readonly conversation?: {
    readonly id: string;
    /** By entity: the only records of it that this task is about. */
    readonly pins: Readonly<Record<string, readonly string[]>>;
    /** Only these of the token's roles grant anything. */
    readonly roles?: readonly string[];
  };
}

/** An identity as one contract sees it. */
export interface Actor {
  readonly identity: Identity;
  readonly id: string;
  readonly agent: string | null;
  readonly kind: TokenKind;
  /** Only the token's roles of its own kind. */
  readonly roles: readonly Role[];
  /** The same, with any that its conversation leaves out. Rules and limits go by these, so that leaving one out lifts none. */
  readonly roleNames: readonly string[];
  /** `actor` in expressions: `id`, `user_name`, `agent`, `kind`, `roles`, `tenant` and the declared claims. */
  readonly values: Values;
  /** Its conversation's, under the entities' present names. */
  readonly pins?: Readonly<Record<string, readonly string[]>>;
}

const actors = new WeakMap<Contract, WeakMap<Identity, Actor>>();

/** The same contract and identity always give the same object. */
export function actorOf(contract: Contract, identity: Identity): Actor {
  let known = actors.get(contract);
  if (known === undefined) actors.set(contract, (known = new WeakMap<Identity, Actor>()));
  let actor = known.get(identity);
  if (actor === undefined) known.set(identity, (actor = deriveActor(contract, identity)));
  return actor;
}

/** Whether one of the actor's roles names this grant. Its condition, if any, is not evaluated. */
export function holds(actor: Actor, grantName: string): boolean {
  return actor.roles.some((role) => role.grants.has(grantName));
}

/** The only records of this entity that the actor may reach, if its conversation pins any. */
export function pinnedIds({ pins }: Actor, entity: string): readonly string[] | undefined {
  return pins && own(pins, entity);
}

function deriveActor(contract: Contract, identity: Identity): Actor {
  const named = new Set(identity.roles);
  const held = [...contract.roles.values()].filter((role) => named.has(role.name));
  const kind = kindOf(contract, identity, held);
  const claims = declaredClaims(contract, identity);
  // Leaving an ill-typed claim out would let `!has(actor.x) || …` pass, so it voids every role.
  const roles = claims === undefined ? [] : held.filter((role) => role.kind === kind);
  const roleNames = roles.map((role) => role.name);
  const values = {
    ...claims,
    id: identity.subject,
    user_name: identity.userName,
    ...(identity.agent !== null && { agent: identity.agent }),
    kind,
    roles: roleNames,
    ...(identity.tenant !== undefined && !contract.claims.has('tenant') && { tenant: identity.tenant }),
  };
  const kept = identity.conversation?.roles;
  const pins = identity.conversation && pinsToday(contract, identity.conversation);
  const granting = kept ? roles.filter(({ name }) => kept.includes(name)) : roles;
  return {
    identity,
    id: identity.subject,
    agent: identity.agent,
    kind,
    roles: granting,
    roleNames,
    values,
    pins,
  };
}

function kindOf({ ledger }: Contract, identity: Identity, held: readonly Role[]): TokenKind {
  if (identity.delegated || identity.conversation) return 'agent';
  if (identity.humanClient) return 'human';
  if (held.some((role) => role.kind === 'agent')) return 'agent';
  // Tokens outlive a publish. Without this, removing an agent role would switch on their other roles.
  if (ledger?.agent_roles.some((name) => identity.roles.includes(name))) return 'agent';
  if (identity.local && held.some((role) => role.kind === 'human')) return 'human';
  return 'service';
}

/** `undefined` if any of them is present and does not fit its declared type. */
function declaredClaims(contract: Contract, identity: Identity): Values | undefined {
  const entries: [string, Value][] = [];
  for (const claim of contract.claims.values()) {
    const json = claimAt(identity.claims, claim.path);
    if (json === undefined || json === null) continue;
    const value = readClaim(claim, json);
    if (value === undefined) return undefined;
    entries.push([claim.name, value]);
  }
  return Object.fromEntries(entries);
}
