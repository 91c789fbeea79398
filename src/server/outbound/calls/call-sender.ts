import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ConnectorClient } from '../connectors/connector-client.js';
import type { Delivery } from '../connectors/delivery.js';
import { retryDelayMs } from '../connectors/retry-delay.js';
import { advance, maxCallAttempts, type AttemptEnded } from '../../../core/decision/calls/call-life.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { CallChange } from '../../../store/calls/call-changes.js';
import { CallStore, type ClaimedCall } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { CallTiming } from './call-timing.js';
import { storedResponse } from './sensitive-echoes.js';

const recordRetryMs = 500;

/** Makes one attempt at a call that has been claimed, and records how it ended. */
@Injectable()
export class CallSender {
  constructor(
    private readonly store: CallStore,
    private readonly contracts: ContractStore,
    private readonly client: ConnectorClient,
    private readonly writer: BatchWriter,
    private readonly metrics: Metrics,
    private readonly lifecycle: Lifecycle,
    private readonly timing: CallTiming,
  ) {}

  /** Resolves to the wait before the next attempt, if there is to be one. If it rejects, the lease runs out. */
  async deliver({ call, lease, notToSend }: ClaimedCall): Promise<number | undefined> {
    // Giving up here would put a call in doubt that was never sent.
    const contract = await this.#insist(() => this.contracts.version(call.contract));
    const operation = contract.operations.get(call.operation);
    assert(operation, 'The contract that decided a call declares its operation.');
    const { args } = this.store.argumentsOf(call);
    const delivery: Delivery = notToSend ?? (await this.client.send(operation, args, call.id));

    const succeeded = delivery.kind === 'succeeded';
    const answer = succeeded ? storedResponse(contract, operation, args, delivery.body) : undefined;
    const event: AttemptEnded = {
      type: 'attempt',
      lease,
      outcome: delivery.kind,
      // A success stands, whatever its answer looks like.
      cause: succeeded ? (answer ? null : 'response_unfit') : delivery.cause,
      idempotent: operation.connector.idempotent,
      retryDelayMs: retryDelayMs(
        maxCallAttempts - call.attempts_left,
        'retryAfterMs' in delivery ? delivery.retryAfterMs : 0,
        { firstMs: this.timing.firstRetryMs },
      ),
    };
    if (advance(call, event, new Date())?.state === 'queued') {
      await this.#insist(() => this.store.postpone(call.id, event));
      return event.retryDelayMs;
    }
    const status = 'status' in delivery ? delivery.status : undefined;
    const sizeBytes = answer ? stringifyJson(answer).length : 0;
    await this.#insist(() => this.#end({ call: call.id, event, status, answer, sizeBytes }));
    return undefined;
  }

  async #end(change: CallChange): Promise<void> {
    const answer = await this.writer.submit(change);
    if (answer.kind === 'failed') throw answer.error;
    if (answer.kind === 'changed' && answer.call)
      this.metrics.callChanged(answer.call.operation, answer.call.state);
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
