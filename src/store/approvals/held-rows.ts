import type { Decision } from '../../core/decision/decision.js';
import { openHolds, type Held } from '../../core/decision/approval/held.js';
import type { Tables } from '../../core/decision/state/state.js';
import { decodeHeld, encodeHeld } from './held-format.js';
import type { Keyring } from '../keys/keyring.js';

/** Only what an inbox is searched by is in the clear. */
export function heldRow(keyring: Keyring, held: Held, state: Tables): object {
  const { id, identity } = held;
  return {
    id,
    subject: identity.subject,
    user_name: identity.userName,
    approvers: [...new Set(openHolds(held).flatMap(({ approvers }) => approvers))],
    expires_at: held.expiresAt,
    fingerprint: state.get('inboxes', identity.userName)?.find((entry) => entry.id === id)?.fingerprint,
    sealed: keyring.seal(`held ${id}`, encodeHeld(held)),
  };
}

export function openHeld(keyring: Keyring, id: string, sealed: string): Held {
  return decodeHeld(keyring.unseal(`held ${id}`, sealed));
}

/** New keys leave it as it is, so a fingerprint outlasts their renewal. */
export function fingerprintHash(keyring: Keyring): (digest: string) => string {
  return (digest) => keyring.lastingHash('proposal', digest);
}

export function rejectionRow(
  keyring: Keyring,
  { id, identity, expiresAt }: Held,
  { fingerprint, reason }: NonNullable<Decision['rejection']>,
): object {
  return {
    id,
    user_name: identity.userName,
    fingerprint,
    expires_at: expiresAt,
    reason: reason && keyring.seal(`reason ${id}`, reason),
  };
}

export function openReason(keyring: Keyring, id: string, sealed: string): string {
  return keyring.unseal(`reason ${id}`, sealed);
}
