import { Injectable } from '@nestjs/common';
import { hash as digest, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Identity } from '../../../core/decision/actor.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { type ServiceError, invalidToken } from '../errors/service-error.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';
import { tenantIdCharacters } from '../../../store/postgres/tenant-schemas.js';
import { CurrentTenant } from '../current-tenant.js';
import { Tenants } from '../tenants/tenants.js';

/** The longest that a handle goes on working, on another replica, after its conversation is closed. */
export const handleRecheckMs = 1000;

const prefix = 'csh_';
const secretBytes = 32;
const tagCharacters = 32;
/** The secret, which ends in the id of any tenant but the home tenant, and then its tag. */
const handlePattern = new RegExp(`^csh_([\\da-f]{64}([\\da-f]{${tenantIdCharacters}})?)([\\da-f]{32})$`);
const maxRememberedHandles = 10_000;

export interface IssuedHandle {
  readonly handle: string;
  readonly hash: string;
}

interface OpenHandle {
  readonly identity: Identity;
  readonly expiresAt: Date;
}

interface Lookup {
  /** `undefined`: the conversation has ended. */
  readonly open: Promise<OpenHandle | undefined>;
  identity: Identity | undefined;
  staleAtMs: number;
}

/** No JWT starts like this. */
export function isHandle(token: string): boolean {
  return token.startsWith(prefix);
}

/**
 * A handle is a random secret and its HMAC. So a made-up one is refused without a query, and a real
 * one costs a replica one query per `handleRecheckMs`, and none once it has ended.
 */
@Injectable()
export class Handles {
  /** By hash. When full it starts again empty. */
  readonly #lookups = new Map<string, Lookup>();

  constructor(
    private readonly conversations: ConversationStore,
    private readonly keyring: Keyring,
    private readonly tenant: CurrentTenant,
    private readonly tenants: Tenants,
  ) {}

  /** It works once a conversation is stored under `hash`. */
  issue(): IssuedHandle {
    const secret = randomBytes(secretBytes).toString('hex') + (this.tenant.guest?.listed.id ?? '');
    const handle = prefix + secret + this.#tagOf(secret);
    return { handle, hash: hashOf(handle) };
  }

  /** Rejects with `invalid_token` unless the handle's conversation is open. */
  async verify(handle: string): Promise<Identity> {
    const hash = hashOf(handle);
    // Only a real handle has been looked up.
    if (this.#lookups.has(hash)) return this.#identityOf(hash);
    const [, secret, tenantId, tag] = handlePattern.exec(handle) ?? [];
    if (!secret || !tag || !timingSafeEqual(Buffer.from(tag), Buffer.from(this.#tagOf(secret))))
      throw refusal();
    if (tenantId === undefined) return this.#identityOf(hash);
    const name = await this.tenants.nameOf(tenantId);
    if (name === undefined) throw refusal();
    return this.tenants.use(name, (application) => application.get(Handles).#identityOf(hash));
  }

  async #identityOf(hash: string): Promise<Identity> {
    const open = await this.#lookUp(hash).open;
    if (!open || open.expiresAt.getTime() <= Date.now()) throw refusal();
    return open.identity;
  }

  /** Makes this replica ask the database again. */
  forget(hash: string): void {
    this.#lookups.delete(hash);
  }

  #lookUp(hash: string): Lookup {
    const known = this.#lookups.get(hash);
    const nowMs = performance.now();
    if (known && nowMs < known.staleAtMs) return known;
    if (!known && this.#lookups.size >= maxRememberedHandles) this.#lookups.clear();
    const open = this.conversations.openUntil(hash).then((found) => {
      // It never changes, and much is cached by this object.
      lookup.identity ??= this.#inThisTenant(found?.readIdentity());
      return found && lookup.identity && { identity: lookup.identity, expiresAt: found.expiresAt };
    });
    const lookup: Lookup = { open, identity: known?.identity, staleAtMs: nowMs + handleRecheckMs };
    this.#lookups.set(hash, lookup);
    lookup.open.then(
      (open) => {
        if (!open) [lookup.staleAtMs, lookup.identity] = [Infinity, undefined];
      },
      () => (lookup.staleAtMs = 0),
    );
    return lookup;
  }

  /** A conversation may be older than the setting that gave its log a tenant's name. */
  #inThisTenant(identity: Identity | undefined): Identity | undefined {
    return identity && { ...identity, tenant: this.tenant.name };
  }

  /** By the home tenant's key, so that a made-up handle cannot have a tenant opened. */
  #tagOf(secret: string): string {
    return (this.tenant.guest?.home.get(Keyring) ?? this.keyring)
      .lastingHash('handle', secret)
      .slice(0, tagCharacters);
  }
}

function hashOf(handle: string): string {
  return digest('sha256', handle);
}

function refusal(): ServiceError {
  return invalidToken('The handle is not that of an open conversation.');
}
