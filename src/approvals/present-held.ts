import { presentCall } from '../calls/present-call.js';
import type { Contract } from '../contract/contract.js';
import type { Actor } from '../decision/actor.js';
import type { Proposal } from '../decision/decision.js';
import { openHolds, type Held } from '../decision/held.js';
import { originsIn } from '../decision/origins.js';
import { presentFields, presentRecord } from '../decision/present.js';
import { showInstant } from '../expression/instant.js';
import type { ApprovalRequest } from './approval-request.js';
import { presentWrites } from './present-writes.js';

type Content = Pick<ApprovalRequest, 'description' | 'input' | 'untrusted' | 'supplied' | 'writes'>;

export function presentHeld(contract: Contract, held: Held, approver: Actor, now: string): ApprovalRequest {
  const { id, proposer, proposal } = held;
  return {
    id,
    at: showInstant(held.at),
    expires_at: showInstant(held.expiresAt),
    actor: proposer.id,
    user: held.identity.userName,
    agent: proposer.agent,
    action: proposal.action,
    awaiting: openHolds(held).map(({ rule, message, approvers }) => ({ rule, message, approvers })),
    approvals: held.approvals.flatMap(({ by, at, holds }) =>
      held.holds
        .filter(({ key }) => holds.includes(key))
        .map(({ rule }) => ({ rule, by, at: showInstant(at) })),
    ),
    conversation: held.identity.conversation?.id,
    provenance: held.provenance,
    ...presentContent(contract, held, approver, now),
    calls: held.calls.length > 0 ? held.calls.map((call) => presentCall(contract, call)) : undefined,
  };
}

/** Values are shown as they will be used: `2e3` must not pass for a small amount. */
function presentContent(contract: Contract, held: Held, approver: Actor, now: string): Content {
  const { proposal, input } = held;
  const writes = presentWrites(contract, held.writes, approver, now);
  const given = givenNames(proposal);
  if (input) {
    const action = contract.actions.get(proposal.action);
    const named = action?.kind === 'named' ? action : undefined;
    return {
      description: named?.description,
      input: presentFields(named?.input.fields, input, approver.kind),
      untrusted: originsIn(input, named?.input.fields.values() ?? []),
      supplied: given.sort(),
      writes: writes.map((write) => ({ ...write, supplied: [] })),
    };
  }
  const [written] = held.writes.map((write) => presentRecord(contract, write, approver.kind));
  const untrusted = Object.entries(written?.untrusted ?? {}).filter(([name]) => given.includes(name));
  return {
    input: Object.fromEntries(given.map((name) => [name, written?.data[name] ?? null])),
    untrusted: untrusted.length > 0 ? Object.fromEntries(untrusted) : undefined,
    writes: writes.map((write) => ({ ...write, supplied: [...given, ...proposal.unset].sort() })),
  };
}

function givenNames({ input }: Proposal): string[] {
  return Object.keys(input).filter((name) => input[name] !== null);
}
