import type { Contract } from '../../core/contract/contract.js';
import { actorOf } from '../../core/decision/actor.js';
import type { Decision } from '../../core/decision/decision.js';
import { fingerprintOf } from '../../core/decision/approval/fingerprint.js';
import { openHolds, type Held } from '../../core/decision/approval/held.js';
import type { Tables } from '../../core/decision/state/state.js';
import type { Database } from '../postgres/database.js';
import { decodeHeld, encodeHeld } from './held-format.js';
import type { Keyring } from '../keys/keyring.js';

/** So that an agent can still read the reason for a rejection that came just before the expiry. */
const reasonOutlivesHoldMs = 24 * 60 * 60 * 1000;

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

/** Gives the proposals that were held in format 1 their fingerprints. Run it before anything is decided. */
export async function addFingerprints(
  { prisma }: Database,
  keyring: Keyring,
  contract: Contract,
): Promise<void> {
  for (const { id } of await prisma.held.findMany({ select: { id: true }, where: { fingerprint: null } })) {
    const row = await prisma.held.findUnique({ where: { id } });
    if (!row) continue;
    const { identity, proposal } = openHeld(keyring, id, row.sealed);
    const fingerprint = fingerprintOf(
      contract,
      actorOf(contract, identity),
      proposal,
      fingerprintHash(keyring),
    );
    await prisma.held.updateMany({ where: { id }, data: { fingerprint } });
  }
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

/** What the approver said on rejecting this proposal, while it is kept. */
export async function reasonOf(
  { prisma }: Database,
  keyring: Keyring,
  id: string,
): Promise<string | undefined> {
  const row = await prisma.rejection.findUnique({ where: { id } });
  return row?.reason ? keyring.unseal(`reason ${id}`, row.reason) : undefined;
}

/** A rejection stops counting on time whether or not this runs. */
export async function sweepRejections({ prisma }: Database): Promise<void> {
  await prisma.$executeRaw`DELETE FROM rejections WHERE expires_at < now()
    AND (reason IS NULL OR expires_at < now() - ${reasonOutlivesHoldMs} * interval '1 ms')`;
}
