import type { Contract } from '../../core/contract/contract.js';
import { amountsOf } from '../../core/decision/calls/call-amounts.js';
import type { Decision } from '../../core/decision/decision.js';
import type { Gathered } from '../../core/decision/missing.js';
import type { Request } from '../../core/decision/request.js';
import { withoutBoundFields } from '../../core/decision/unbound-input.js';
import type { Keyring } from '../keys/keyring.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { encodeRequest } from './request-format.js';
import { maxRunCharacters, sealRun, type RunText } from './request-runs.js';

interface Entry {
  readonly position: number;
  readonly contract: Contract;
  readonly request: Request;
  readonly gathered: Gathered | undefined;
}

/** Keeps the requests of a batch's allowed and held proposals, and takes back a held one's when it is refused. */
export class RequestRows {
  #run: RunText[] = [];
  #characters = 0;

  constructor(private readonly keyring: Keyring) {}

  note(transaction: LogTransaction, decision: Decision, entry: Entry): void {
    if (decision.dryRun) return;
    if (decision.outcome === 'denied') {
      if (decision.held) transaction.rows.add('goneRequests', { decision: decision.id });
      return;
    }
    const text = keptText(decision, entry);
    if (text === undefined) return;
    // A held proposal's has a row of its own, so that its refusal can delete it.
    const isAlone = decision.outcome === 'pending';
    if (isAlone || this.#characters + text.length > maxRunCharacters) this.addTo(transaction);
    this.#run.push([entry.position, text]);
    this.#characters += text.length;
    if (isAlone) this.addTo(transaction);
  }

  addTo({ rows, at }: LogTransaction): void {
    if (this.#run.length > 0) rows.add('requests', { at, ...sealRun(this.keyring, this.#run) });
    this.#run = [];
    this.#characters = 0;
  }
}

function keptText(decision: Decision, { contract, request, gathered }: Entry): string | undefined {
  if (
    decision.repeats ||
    (request.kind !== 'propose' && request.kind !== 'review' && request.kind !== 'import')
  )
    return undefined;
  // An imported row is in `changes`. Who imported it matters only to the limits that counted it.
  if (request.kind === 'import' && !decision.updates.has('meters')) return undefined;
  const action = contract.actions.get(decision.action ?? '');
  return encodeRequest({
    identity: request.identity,
    proposal: request.kind === 'propose' && action ? withoutBoundFields(action, request.proposal) : undefined,
    gathered,
    newIds: decision.newIds ?? decision.held?.newIds ?? [],
    consulted: decision.consulted,
    drawn: [...decision.updates.entries('totals')],
    returned: decision.returned,
    amounts: decision.calls?.length ? amountsOf(contract, decision.calls) : undefined,
  });
}
