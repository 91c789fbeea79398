import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ConnectorClient } from '../connectors/connector-client.js';
import type { Delivery } from '../connectors/delivery.js';
import type { ConnectorOperation, Contract } from '../contract/contract.js';
import type { Values } from '../expression/value.js';
import { Lifecycle } from '../health/lifecycle.js';
import { stringifyJson } from '../json/stringify.js';
import { BatchWriter } from '../store/batch-writer.js';
import type { CallChange } from '../store/call-changes.js';
import { maxCallAttempts, openArguments, type CallRow } from '../store/call-rows.js';
import { ContractStore } from '../store/contract-store.js';
import { Database } from '../store/database.js';
import { Keyring } from '../store/keyring.js';
import { Metrics } from '../telemetry/metrics.js';
import { retryDelayMs, stateAfter } from './next-step.js';
import { storedResponse } from './sensitive-echoes.js';

/** Other systems forget idempotency keys, commonly after a day. */
const maxDoubtMs = 12 * 60 * 60 * 1000;
const recordRetryMs = 500;

interface SentCall {
  readonly contract: Contract;
  readonly operation: ConnectorOperation;
  readonly args: Values;
}

/** One run of a job. */
export interface Errand {
  readonly call: string;
  readonly job: string;
  readonly dueAt: Date;
}

/** Makes one attempt at a call. The row decides what may be sent, so a job may run any number of times. */
@Injectable()
export class Courier {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
    private readonly client: ConnectorClient,
    private readonly writer: BatchWriter,
    private readonly metrics: Metrics,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** If it rejects, the job must be kept. */
  async deliver({ call, job, dueAt }: Errand): Promise<void> {
    const { jobPool } = this.database;
    const found = await jobPool.query<CallRow>(
      `SELECT * FROM calls WHERE id = $1 AND state = 'queued' AND coalesce(job = $2, due_at <= $3)`,
      [call, job, dueAt],
    );
    const [row] = found.rows;
    if (!row) return;
    const contract = await this.contracts.version(row.contract);
    const operation = contract.operations.get(row.operation);
    assert(operation, 'The contract that decided a call declares its operation.');
    const { args } = openArguments(this.keyring, row);
    const sent = { contract, operation, args };
    if (row.job !== null) return this.#conclude(row, sent, { kind: 'uncertain', cause: 'interrupted' });

    const claim = await jobPool.query<CallRow>(
      `UPDATE calls SET job = $2, attempts = attempts + 1, attempts_left = attempts_left - 1
       WHERE id = $1 AND state = 'queued' AND job IS NULL AND attempts = $3 RETURNING *`,
      [call, job, row.attempts],
    );
    const [claimed] = claim.rows;
    if (!claimed) return;
    const delivery: Delivery =
      claimed.doubted_at && Date.now() - claimed.doubted_at.getTime() > maxDoubtMs
        ? { kind: 'refused', cause: 'too_late_to_repeat' }
        : await this.client.send(operation, args, call);
    return this.#conclude(claimed, sent, delivery);
  }

  /** Only this process knows how the attempt ended, so it outwaits an outage to say so. */
  async #conclude(row: CallRow, sent: SentCall, delivery: Delivery): Promise<void> {
    const state = stateAfter(delivery.kind, {
      idempotent: sent.operation.connector.idempotent,
      doubted: row.doubted_at !== null,
      attemptsLeft: row.attempts_left,
    });
    const change = {
      call: row.id,
      state,
      source: { attempt: row.attempts },
      ...reportOf(sent, delivery),
    };
    for (;;) {
      const recording = state === 'queued' ? this.#postpone(row, delivery) : this.#end(change);
      const isRecorded = await recording.catch(() => undefined);
      if (isRecorded) return;
      assert(isRecorded === undefined, 'Another run of this job has taken the call over.');
      assert(!this.lifecycle.stopping, 'The attempt could not be recorded.');
      await sleep(recordRetryMs);
    }
  }

  async #end(change: CallChange): Promise<boolean | undefined> {
    const answer = await this.writer.submit(change);
    if (answer.kind === 'failed') return undefined;
    if (answer.kind === 'changed' && answer.call)
      this.metrics.callChanged(answer.call.operation, change.state);
    return answer.call?.state !== 'queued';
  }

  /** Its state stays as it is, so this needs neither the log nor its lock. */
  async #postpone(row: CallRow, delivery: Delivery): Promise<boolean> {
    assert(delivery.kind === 'not_sent' || delivery.kind === 'uncertain');
    const delayMs = retryDelayMs(maxCallAttempts - row.attempts_left, delivery.retryAfterMs);
    const { rowCount } = await this.database.jobPool.query(
      `WITH postponed AS (
         UPDATE calls SET job = NULL, cause = $3, due_at = now() + $4 * interval '1 millisecond',
           doubted_at = coalesce(doubted_at, CASE WHEN $5 THEN due_at END)
         WHERE id = $1 AND state = 'queued' AND attempts = $2 AND job IS NOT NULL RETURNING id, due_at)
       SELECT queue_calls(json_build_array(postponed)) FROM postponed`,
      [row.id, row.attempts, delivery.cause, delayMs, delivery.kind === 'uncertain'],
    );
    return rowCount === 1;
  }
}

function reportOf(
  sent: SentCall,
  delivery: Delivery,
): Pick<CallChange, 'cause' | 'status' | 'answer' | 'sizeBytes'> {
  const status = 'status' in delivery ? delivery.status : undefined;
  if (delivery.kind !== 'succeeded') return { status, cause: delivery.cause, sizeBytes: 0 };
  const answer = storedResponse(sent.contract, sent.operation, sent.args, delivery.body);
  // It happened, whatever the answer looks like.
  if (!answer) return { status, cause: 'response_unfit', sizeBytes: 0 };
  return { status, answer, sizeBytes: stringifyJson(answer).length };
}
