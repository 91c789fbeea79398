import { openHolds, type Held } from '../decision/held.js';
import type { JsonObject } from '../json/json.js';
import { parseJson } from '../json/parse.js';
import { stringifyJson } from '../json/stringify.js';
import type { Keyring } from './keyring.js';

/** Claims and input hold exact numbers, so they are kept as JSON text within the JSON. */
interface Stored {
  readonly held: Held;
  readonly claims: string;
  readonly input: string;
}

/** Only what an inbox is searched by is in the clear. */
export function heldRow(keyring: Keyring, held: Held): object {
  const { id, identity, proposal } = held;
  const stored: Stored = {
    held: { ...held, identity: { ...identity, claims: {} }, proposal: { ...proposal, input: {} } },
    claims: stringifyJson(identity.claims),
    input: stringifyJson(proposal.input),
  };
  return {
    id,
    subject: identity.subject,
    user_name: identity.userName,
    approvers: [...new Set(openHolds(held).flatMap(({ approvers }) => approvers))],
    expires_at: held.expiresAt,
    sealed: keyring.seal(`held ${id}`, JSON.stringify(stored)),
  };
}

export function openHeld(keyring: Keyring, id: string, sealed: string): Held {
  const { held, claims, input } = JSON.parse(keyring.unseal(`held ${id}`, sealed)) as Stored;
  return {
    ...held,
    identity: { ...held.identity, claims: parseJson(claims) as JsonObject },
    proposal: { ...held.proposal, input: parseJson(input) as JsonObject },
  };
}
