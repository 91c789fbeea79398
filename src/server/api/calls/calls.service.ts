import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import { drawsOf } from '../../../core/contract/ledger/carry-totals.js';
import { totalKey } from '../../../core/decision/stages/totals.js';
import type { Identity } from '../../../core/decision/actor.js';
import { Cursors, type Page, uuidIn } from '../../platform/page.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { CallChange } from '../../../store/calls/call-changes.js';
import type { CallStatus } from '../../../store/calls/call-rows.js';
import { CallStore } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import type { ErrorCode } from '../../platform/errors/codes.js';
import { ServiceError, unavailable } from '../../platform/errors/service-error.js';
import { shownStatus } from '../../outbound/calls/sensitive-echoes.js';
import { presentCall } from './present-call.js';
import type { ListedCall, CallsQuery } from './calls.schemas.js';

type PersonsEvent = Exclude<CallChange['event'], { type: 'attempt' }>;

const notUnknown = ['call_not_unknown', 'Only an unknown call can be settled.'] as const;
const resentMeanwhile =
  'This call has been sent again since you saw it, so nothing was done. Look at the other system once more.';
const conflicts: Record<PersonsEvent['type'], readonly [code: ErrorCode, rule: string]> = {
  settle: notUnknown,
  resend: notUnknown,
  cancel: ['call_not_waiting', 'Only a queued call that is not being sent can be cancelled.'],
  give_back: [
    'nothing_to_give_back',
    "Draws are given back once, for a failed call, when all of its proposal's calls have ended.",
  ],
};

@Injectable()
export class CallsService {
  constructor(
    private readonly store: CallStore,
    private readonly contracts: ContractStore,
    private readonly writer: BatchWriter,
    private readonly metrics: Metrics,
    private readonly cursors: Cursors,
  ) {}

  /** Oldest first. */
  async list({ limit, cursor, state }: CallsQuery): Promise<Page<ListedCall>> {
    const after = uuidIn(this.cursors.read(cursor));
    const calls: ListedCall[] = [];
    const active = await this.contracts.active();
    for (const row of await this.store.list(state, after, limit + 1)) {
      const { id, operation, decision, actor, agent, at, attempts, cause, held, draws } = row;
      const contract = await this.contracts.version(row.contract);
      calls.push({
        ...presentCall(contract, { id, operation, ...this.store.argumentsOf(row) }),
        state,
        proposal: decision,
        actor,
        agent,
        at: at.toISOString(),
        attempts,
        cause,
        held,
        draws: (draws ?? []).map((draw) => ({ ...draw, currency: currencyOfTotal(active, draw.total) })),
      });
    }
    return this.cursors.pageOf(calls, limit, ({ id }) => [id]);
  }

  async read(id: string): Promise<CallStatus> {
    const [call] = isUuid(id) ? await this.store.statuses([id.toLowerCase()]) : [];
    if (!call) throw notFound();
    return shownStatus(await this.contracts.active(), call, { seesSensitive: true });
  }

  /** It is logged under the person's name. */
  async change({ subject }: Identity, id: string, event: PersonsEvent): Promise<CallStatus> {
    if (!isUuid(id)) throw notFound();
    const answer = await this.writer.submit({ call: id.toLowerCase(), event, by: subject, sizeBytes: 0 });
    if (answer.kind === 'failed')
      throw unavailable(
        'not_committed',
        'This could not be confirmed. See whether the call is still listed.',
      );
    if (!answer.call) throw notFound();
    const { operation, state } = answer.call;
    if (answer.kind === 'unchanged') {
      const [code, rule] = conflicts[event.type];
      const wasResent = code === 'call_not_unknown' && state === 'unknown';
      throw new ServiceError(code, wasResent ? resentMeanwhile : `${rule} This one's state is ${state}.`);
    }
    if (event.type !== 'give_back') this.metrics.callChanged(operation, state);
    return answer.call;
  }
}

function currencyOfTotal(contract: Contract, total: string): string | undefined {
  const draw = drawsOf(contract).find((each) => total.startsWith(totalKey(contract, each, '')));
  const shape = draw && contract.entities.get(draw.anchorEntity)?.fields.get(draw.anchorField)?.shape;
  return shape?.type === 'currency' ? shape.currency : undefined;
}

function notFound(): ServiceError {
  return new ServiceError('not_found', 'There is no such call.');
}
