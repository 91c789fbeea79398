import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Request } from '../../../core/decision/request.js';
import { callUnderWay } from '../../../core/decision/calls/subjects.js';
import { CountersignError } from '../../../core/error.js';
import { Quotas } from '../../platform/quotas/quotas.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import type { Answer, Submission } from '../../../store/writer/submission.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { startProposalSpan } from '../../platform/telemetry/proposal-span.js';
import { ServiceError, unavailable } from '../../platform/errors/service-error.js';
import { Gatherer } from './gatherer.js';
import { WorkClock } from '../../../store/work-clock.js';

/** How a request arrived. */
export interface Arrival extends Partial<Pick<Submission, 'idempotency' | 'sizeBytes'>> {
  readonly headers?: IncomingHttpHeaders;
  /** Given if it is part of a request that the quotas have admitted as a whole. */
  readonly admitted?: Submission['account'];
}

/** The way to the writer, so that every decision is counted and traced alike. */
@Injectable()
export class Submitter {
  constructor(
    private readonly writer: BatchWriter,
    private readonly gatherer: Gatherer,
    private readonly metrics: Metrics,
    private readonly quotas: Quotas,
    private readonly clock: WorkClock,
  ) {}

  /** Throws `over_quota` if the caller is over a quota, and `not_committed` if no commit was confirmed. */
  async submit(
    request: Request,
    { headers = {}, idempotency, sizeBytes = 0, admitted }: Arrival = {},
  ): Promise<Exclude<Answer, { kind: 'failed' | 'undecided' }>> {
    const startMs = performance.now();
    const account = admitted ?? (request.identity && this.quotas.solventAccount(request.identity, startMs));
    const span = startProposalSpan(headers);
    const submission = { request, idempotency, account, traceId: span.traceId, sizeBytes };
    // Trying proposals one after another takes half the time that it does between the reading of requests.
    if (request.identity?.conversation) await this.clock.resume(account?.time);
    const missing = this.writer.foresee(submission);
    let answer: Answer = missing
      ? { kind: 'undecided', missing, logSize: 0 }
      : await this.writer.submit(submission);
    // The writer answers many callers at once. Only a decided proposal or row has nothing more to do.
    if (account && !admitted && !missing && (answer.kind !== 'decided' || request.kind !== 'propose'))
      await this.clock.resume(account.time);
    if (answer.kind === 'undecided') answer = await this.gatherer.supply(submission, answer);
    if (answer.kind === 'repeated' && answer.keptKey) account?.spend('denials', 1, performance.now());
    if (answer.kind !== 'decided') {
      span.end({ 'countersign.outcome': answer.kind }, answer.kind === 'failed');
      if (answer.kind === 'failed') throw notCommitted(request, answer.error);
      return answer;
    }
    const { decision, action, outcome, contract, findings, dry_run, review } = answer.receipt.leaf;
    const endMs = performance.now();
    // An imported row that is allowed has changed its record or its baseline, so it is as free as any write.
    if (!answer.row) account?.charge(answer.receipt.leaf, sizeBytes, endMs);
    const cause = findings.find(({ effect }) => effect === 'deny' || effect === 'freeze');
    this.metrics.decided(action, outcome, cause?.stage ?? null, (endMs - startMs) / 1000);
    for (const { rule, effect } of findings) {
      if (!dry_run && (effect === 'observe' || effect === 'freeze')) this.metrics.tripped(rule, effect);
    }
    span.end({
      'countersign.decision': decision,
      'countersign.action': action ?? '(unknown)',
      'countersign.outcome': outcome,
      'countersign.contract': contract,
      'countersign.dry_run': dry_run,
      ...(cause && { 'countersign.stage': cause.stage, 'countersign.rule': cause.rule }),
      ...(review && { 'countersign.review': review.verdict }),
    });
    return answer;
  }
}

function notCommitted({ kind }: Request, error: unknown): ServiceError {
  if (error instanceof CountersignError && (error.code === 'overloaded' || error.code === 'record_locked'))
    return unavailable(error.code, error.message);
  if (error instanceof CountersignError && error.code === callUnderWay.rule)
    return new ServiceError('call_under_way', error.message);
  // A connection lost around COMMIT leaves the outcome unknown.
  const retry =
    kind === 'propose'
      ? 'Send it again with the same Idempotency-Key, so that it is made only once.'
      : 'It is safe to send it again.';
  return unavailable('not_committed', `The decision could not be confirmed. ${retry}`);
}
