import type { Contract, Role, TokenKind } from '../contract/contract.js';
import type { Values } from '../expression/value.js';
import type { JsonObject } from '../json/json.js';

/** What a verified token says. Its strings are well-formed, bounded and free of NUL. */
export interface Identity {
  readonly subject: string;
  readonly userName: string;
  /** The outermost `act.sub`, else the client; `null` if the token names neither. */
  readonly agent: string | null;
  /** It has an `act` claim. */
  readonly delegated: boolean;
  /** Its client is one that only people use. */
  readonly humanClient: boolean;
  readonly roles: readonly string[];
  readonly claims: JsonObject;
}

/** An identity as one contract sees it. */
export interface Actor {
  readonly id: string;
  readonly agent: string | null;
  readonly kind: TokenKind;
  /** Only the token's roles of its own kind. */
  readonly roles: readonly Role[];
  /** `actor` in expressions: `id`, `user_name`, `agent`, `kind`, `roles` and the declared claims. */
  readonly values: Values;
}

export declare function actorOf(contract: Contract, identity: Identity): Actor;
