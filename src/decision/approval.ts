import type { Entity } from '../contract/contract.js';
import { instantAt } from '../expression/instant.js';
import type { Proposal } from './decision.js';
import type { Draft } from './draft.js';
import type { Held } from './held.js';
import { pinsAgree, pinsOf } from './pins.js';

export const maxOpenProposals = 100;

/** Stores a proposal that nothing denies and some rule holds. */
export function hold(draft: Draft, { fields }: Entity, proposal: Proposal): Held | undefined {
  const { identity, id, agent, kind } = draft.actor;
  const open = draft.load('inboxes', identity.userName);
  if (open >= maxOpenProposals) {
    const message = `${maxOpenProposals} proposals for this user are waiting for approval already. Wait for those.`;
    draft.deny('limit', { rule: 'open_proposals', field: null, message });
    return undefined;
  }
  const isKept = (name: string): boolean => !fields.get(name)?.bind;
  const input = Object.fromEntries(Object.entries(proposal.input).filter(([name]) => isKept(name)));
  const supplied = [...fields.values()].filter(
    ({ name, sensitive }) => !sensitive && Object.hasOwn(input, name),
  );
  const { data = {} } = draft.input ?? draft.writes[0] ?? {};
  draft.updates.set('inboxes', identity.userName, open + 1);
  return {
    id: draft.id,
    identity,
    proposer: { id, agent, kind },
    proposal: { ...proposal, input, unset: proposal.unset.filter(isKept) },
    at: draft.now,
    expiresAt: instantAt(Date.parse(draft.now) + draft.holdMs),
    holds: draft.holds,
    approvals: [],
    input: draft.input?.data,
    writes: draft.writes,
    calls: draft.calls,
    provenance: identity.conversation && draft.recall.provenanceWithin(supplied, data),
    recollection: draft.recall.known,
    newIds: draft.newIds,
    pins: pinsOf(draft),
  };
}

/** An approval covers only what was shown, and only the rules that were approved. */
export function denyIfStale(draft: Draft, approved: Held): void {
  const further = draft.holds.map(({ rule }) => rule).join(', ');
  if (!further && pinsAgree(pinsOf(draft), approved.pins)) return;
  const cause = further
    ? `It now needs another approval (${further}).`
    : 'It would no longer write what was approved.';
  draft.deny('approval', { rule: 'stale', field: null, message: `${cause} Propose it again.` });
}
