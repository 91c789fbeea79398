import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Identity } from '../../../core/decision/actor.js';
import type { JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { Database } from '../../../store/postgres/database.js';
import {
  decodeIdentity,
  encodeIdentity,
  type StoredIdentity,
} from '../../../store/approvals/identity-format.js';
import type { Keyring } from '../../../store/keys/keyring.js';
import type { ServiceError } from '../errors/service-error.js';
import { invalidToken } from './token-refusal.js';

/** The longest that a handle goes on working, on another replica, after its conversation is closed. */
export const handleRecheckMs = 1000;

const sealedFormat = 1;
const prefix = 'csh_';
const secretBytes = 32;
const tagCharacters = 32;
const handlePattern = /^csh_([\da-f]{64})([\da-f]{32})$/;
const maxRememberedHandles = 10_000;

export interface IssuedHandle {
  readonly handle: string;
  readonly hash: string;
  /** The identity, which opens only beside this hash. */
  readonly sealed: string;
}

/** What `conversations.sealed` holds. */
interface SealedIdentity extends StoredIdentity {
  /** Absent in what 0.1.0 sealed, which is the same. */
  readonly format?: number;
  /** They hold exact numbers, so they are JSON text within the JSON. */
  readonly claims: string;
}

interface Standing {
  readonly identity: Identity;
  readonly expiresAtMs: number;
}

interface Lookup {
  /** `undefined`: the conversation has ended. */
  readonly standing: Promise<Standing | undefined>;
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
export class Handles {
  /** By hash. When full it starts again empty. */
  readonly #lookups = new Map<string, Lookup>();

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** It works once `hash` and `sealed` are stored in `conversations`. */
  issue(identity: Identity): IssuedHandle {
    const secret = randomBytes(secretBytes).toString('hex');
    const handle = prefix + secret + this.#tagOf(secret);
    const hash = hashOf(handle);
    const stored: SealedIdentity = {
      format: sealedFormat,
      ...encodeIdentity(identity),
      claims: stringifyJson(identity.claims),
    };
    return { handle, hash, sealed: this.keyring.seal(`handle ${hash}`, JSON.stringify(stored)) };
  }

  /** Rejects with a 401 unless the handle's conversation is open. */
  async verify(handle: string): Promise<Identity> {
    const [, secret, tag] = handlePattern.exec(handle) ?? [];
    if (!secret || !tag || !timingSafeEqual(Buffer.from(tag), Buffer.from(this.#tagOf(secret))))
      throw refusal();
    const standing = await this.#lookUp(hashOf(handle)).standing;
    if (!standing || standing.expiresAtMs <= Date.now()) throw refusal();
    return standing.identity;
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
    const lookup = { standing: this.#load(hash), staleAtMs: nowMs + handleRecheckMs };
    this.#lookups.set(hash, lookup);
    lookup.standing.then(
      (standing) => {
        if (!standing) lookup.staleAtMs = Infinity;
      },
      () => (lookup.staleAtMs = 0),
    );
    return lookup;
  }

  async #load(hash: string): Promise<Standing | undefined> {
    const { rows } = await this.database.lookupPool.query<{ sealed: string; expires_at: Date }>(
      'SELECT sealed, expires_at FROM conversations WHERE handle_hash = $1 AND expires_at > now() AND sealed IS NOT NULL',
      [hash],
    );
    const [row] = rows;
    if (!row) return undefined;
    const stored = JSON.parse(this.keyring.unseal(`handle ${hash}`, row.sealed)) as SealedIdentity;
    if ((stored.format ?? sealedFormat) !== sealedFormat) return undefined;
    const identity = { ...decodeIdentity(stored), claims: parseJson(stored.claims) as JsonObject };
    return { identity, expiresAtMs: row.expires_at.getTime() };
  }

  #tagOf(secret: string): string {
    return this.keyring.lastingHash('handle', secret).slice(0, tagCharacters);
  }
}

function hashOf(handle: string): string {
  return createHash('sha256').update(handle).digest('hex');
}

function refusal(): ServiceError {
  return invalidToken('The handle is not that of an open conversation.');
}
