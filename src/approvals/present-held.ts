import type { Contract } from '../contract/contract.js';
import type { Proposal, Write } from '../decision/decision.js';
import { openHolds, type Held } from '../decision/held.js';
import { presentRecord } from '../decision/present.js';
import { showInstant } from '../expression/instant.js';
import type { Values } from '../expression/value.js';
import type { JsonObject } from '../json/json.js';
import type { ApprovalRequest, ShownWrite } from './approval-request.js';

export function presentHeld(contract: Contract, held: Held): ApprovalRequest {
  const { id, proposer, proposal } = held;
  const writes = held.writes.map((write) => presentWrite(contract, write, proposal));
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
    // As they will be written: `2e3` must not pass for a small amount.
    input: Object.fromEntries(givenNames(proposal).map((name) => [name, writes[0]?.after?.[name] ?? null])),
    writes,
  };
}

function presentWrite(contract: Contract, write: Write, proposal: Proposal): ShownWrite {
  const { operation, entity, id, data, before = data } = write;
  const shown = (values: Values): JsonObject => presentRecord(contract, { ...write, data: values }).data;
  return {
    operation,
    entity,
    id,
    before: operation === 'create' ? null : shown(before),
    after: operation === 'delete' ? null : shown(data),
    supplied: [...givenNames(proposal), ...proposal.unset].sort(),
  };
}

function givenNames({ input }: Proposal): string[] {
  return Object.keys(input).filter((name) => input[name] !== null);
}
