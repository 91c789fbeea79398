import type { Contract } from '../../core/contract/contract.js';
import { amountsOf } from '../../core/decision/calls/call-amounts.js';
import type { Decision } from '../../core/decision/decision.js';
import type { Gathered } from '../../core/decision/missing.js';
import type { Request } from '../../core/decision/request.js';
import { withoutBoundFields } from '../../core/decision/unbound-input.js';
import type { Keyring } from '../keys/keyring.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { decodeRequest, encodeRequest, type KeptRequest } from './request-format.js';

interface Entry {
  readonly position: number;
  readonly contract: Contract;
  readonly request: Request;
  readonly gathered: Gathered | undefined;
}

/** Keeps the request of an allowed or held proposal, and takes back a held one's when it is refused. */
export function addRequestRows(
  { rows, at }: LogTransaction,
  keyring: Keyring,
  decision: Decision,
  { position, contract, request, gathered }: Entry,
): void {
  if (decision.dryRun) return;
  if (decision.outcome === 'denied') {
    if (decision.held) rows.add('goneRequests', { decision: decision.id });
    return;
  }
  if (
    decision.repeats ||
    (request.kind !== 'propose' && request.kind !== 'review' && request.kind !== 'import')
  )
    return;
  // An imported row is in `changes`. Who imported it matters only to the limits that counted it.
  if (request.kind === 'import' && [...decision.updates.entries('meters')].length === 0) return;
  const action = contract.actions.get(decision.action ?? '');
  const text = encodeRequest({
    identity: request.identity,
    proposal: request.kind === 'propose' && action ? withoutBoundFields(action, request.proposal) : undefined,
    gathered,
    newIds: decision.newIds ?? decision.held?.newIds ?? [],
    consulted: decision.consulted,
    drawn: [...decision.updates.entries('totals')],
    returned: decision.returned,
    amounts: decision.calls?.length ? amountsOf(contract, decision.calls) : undefined,
  });
  rows.add('requests', { position, at, sealed: keyring.seal(labelOf(position), text) });
}

export function openRequest(keyring: Keyring, position: number, sealed: string): KeptRequest {
  return decodeRequest(keyring.unseal(labelOf(position), sealed));
}

function labelOf(position: number): string {
  return `request ${position}`;
}
