import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Delivery } from '../connectors/delivery.js';
import { retryDelayMs } from '../connectors/retry-delay.js';
import type { ConnectorOperation } from '../../../core/contract/connector.js';
import {
  advance,
  mayHaveActed,
  maxCallAttempts,
  type AttemptEnded,
  type AttemptOutcome,
} from '../../../core/decision/calls/call-life.js';
import { CurrentTenant } from '../../platform/current-tenant.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { CallChange } from '../../../store/calls/call-changes.js';
import type { CallResult } from '../../../store/calls/call-results.js';
import type { CallRow, CallStatus } from '../../../store/calls/call-rows.js';
import { CallStore, type ClaimedCall } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Quotas } from '../../platform/quotas/quotas.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { CallEndings } from './call-endings.js';
import { resultOf } from './call-result.js';
import { CallTiming } from './call-timing.js';
import { ConnectorGate } from './connector-gate.js';
import { FactFetcher } from './fact-fetcher.js';
import type { Outage } from './outage.js';
import { ResultKeeper } from './result-keeper.js';

const recordRetryMs = 500;
/** Somebody waits for a read, and can ask again. */
const maxReadAttempts = 3;
/** So much of a result is as free as its call's log entries, which the contract's limits bound. */
const freeResultBytes = 1024;

const notKept = {
  cause: 'result_not_kept',
  message: 'What it gave back was not stored, since its caller is over its quota.',
};

/** An attempt that is over, and not yet stored. */
export interface Attempted {
  readonly succeeded: boolean;
  /** The wait before the next attempt, if there is to be one. */
  readonly retryMs?: number;
  /** If it rejects, the lease runs out. */
  readonly record: () => Promise<void>;
}

/** Makes one attempt at a call that has been claimed, and records how it ended. */
@Injectable()
export class CallSender {
  readonly #results = new ResultKeeper((results) => this.#insist(() => this.store.keepResults(results)));

  constructor(
    private readonly store: CallStore,
    private readonly contracts: ContractStore,
    private readonly gate: ConnectorGate,
    private readonly facts: FactFetcher,
    private readonly writer: BatchWriter,
    private readonly endings: CallEndings,
    private readonly metrics: Metrics,
    private readonly lifecycle: Lifecycle,
    private readonly timing: CallTiming,
    private readonly quotas: Quotas,
    private readonly tenant: CurrentTenant,
  ) {}

  async attempt({ call, lease, notToSend, fresh }: ClaimedCall, outage: Outage): Promise<Attempted> {
    // Giving up here would put a call in doubt that was never sent.
    const contract = await this.#insist(() => this.contracts.version(call.contract));
    const operation = contract.operations.get(call.operation);
    assert(operation, 'The contract that decided a call declares its operation.');
    const { sent = this.store.argumentsOf(call), gathered } = fresh ?? {};
    const fetched =
      operation.readOnly && gathered ? this.facts.answerTo(gathered, operation, sent.args) : undefined;
    const delivery: Delivery =
      notToSend ??
      fetched ??
      (await (operation.readOnly && fresh
        ? this.gate.ask(operation, sent.args, call.actor, call.id)
        : this.gate.send(operation, sent.args, call.id)));

    let result = resultOf(contract, operation, sent, delivery);
    const event: AttemptEnded = {
      type: 'attempt',
      lease,
      // A success stands, whatever its answer looks like.
      outcome: outcomeOf(operation, call, delivery, outage),
      cause: result.error?.cause ?? null,
      idempotent: operation.connector.idempotent,
      retryDelayMs: retryDelayMs(
        maxCallAttempts - call.attempts_left,
        'retryAfterMs' in delivery ? delivery.retryAfterMs : 0,
        { firstMs: this.timing.firstRetryMs },
      ),
    };
    const after = advance(call, event, new Date());
    if (result.error && after && mayHaveActed(after) && !operation.readOnly)
      result = { error: { ...result.error, may_have_acted: true } };
    const stored = this.#withinQuota(call, operation, result);
    const succeeded = delivery.kind === 'succeeded';
    const kept = { call: call.id, succeeded, result: stored };
    const change = { call: call.id, event, status: delivery.status, sizeBytes: 0 };

    if (operation.readOnly && succeeded) {
      // The decision is in the log, and nothing rests on how a read ended, so its answer need not wait.
      const ended = { id: call.id, operation: call.operation, state: 'succeeded', ...result } as const;
      // One that came from the queue holds a place that other calls wait for.
      const store = (): Promise<unknown> => this.#results.keep(kept, !fresh).then(() => this.#end(change));
      return { succeeded, record: () => this.endings.announceAhead(ended, store) };
    }
    const { response, sensitive, untrusted } = result;
    const retryMs = after?.state === 'queued' ? event.retryDelayMs : undefined;
    const record = async (): Promise<void> => {
      if (!response) await this.#results.keep(kept, true);
      if (retryMs !== undefined) return this.#insist(() => this.store.postpone(call.id, event));
      const answer = response && { response, sensitive, untrusted };
      const sizeBytes = answer ? stringifyJson(answer).length : 0;
      const ended = await this.#end({ answer, ...change, sizeBytes });
      if (ended) this.endings.announce({ ...ended, ...result });
    };
    return { succeeded, retryMs, record };
  }

  /**
   * Charges for a result, and gives what to store of it. An empty budget stops new proposals, but any number of
   * calls may be queued by then. An error is short, and the outputs of a call that changes something are logged.
   */
  #withinQuota(call: CallRow, { readOnly }: ConnectorOperation, result: CallResult): CallResult {
    const bytes = Buffer.byteLength(stringifyJson(result)) - freeResultBytes;
    if (bytes <= 0) return result;
    const nowMs = performance.now();
    const accounts = this.quotas.accountsBehind(call, this.tenant.name);
    const mayDrop = result.result !== undefined || (readOnly && !result.error);
    if (mayDrop && accounts.some((account) => account.isOverdrawn('resultBytes', nowMs)))
      return { error: notKept };
    for (const account of accounts) account.spend('resultBytes', bytes, nowMs);
    return result;
  }

  /** The call as this left it, or `undefined` if another attempt or a person came first. */
  #end(change: CallChange): Promise<CallStatus | undefined> {
    return this.#insist(async () => {
      const answer = await this.writer.submit(change);
      if (answer.kind === 'failed') throw answer.error;
      if (answer.kind !== 'changed' || !answer.call) return undefined;
      this.metrics.callChanged(answer.call.operation, answer.call.state);
      return answer.call;
    });
  }

  /** Only this process knows what became of the attempt, so it outwaits an outage of the database. */
  async #insist<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (this.lifecycle.stopping) throw error;
      }
      await sleep(recordRetryMs);
    }
  }
}

function outcomeOf(
  { readOnly }: ConnectorOperation,
  { attempts }: CallRow,
  delivery: Delivery,
  outage: Outage,
): AttemptOutcome {
  if (delivery.kind === 'not_sent' && readOnly)
    return attempts >= maxReadAttempts || outage.isOn || delivery.cause === 'rate_limited'
      ? 'refused'
      : 'not_sent';
  if (delivery.kind !== 'uncertain') return delivery.kind;
  // The other side has finished, and has said why. Asking again would get the same answer.
  const isFinalWord =
    delivery.cause === 'tool_error' || (delivery.cause === 'status' && delivery.status === 409);
  return readOnly || isFinalWord ? 'declined' : 'uncertain';
}
