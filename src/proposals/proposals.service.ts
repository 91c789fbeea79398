import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Identity } from '../decision/actor.js';
import type { Proposal } from '../decision/decision.js';
import { CountersignError } from '../error.js';
import { unavailable } from '../http/problem-of.js';
import { Problem } from '../http/problem.js';
import { BatchWriter } from '../store/batch-writer.js';
import { payloadOf } from '../store/idempotency.js';
import { Keyring } from '../store/keyring.js';
import type { Answer, Receipt } from '../store/submission.js';
import { Metrics } from '../telemetry/metrics.js';
import { startProposalSpan } from '../telemetry/proposal-span.js';
import { PastDecisions } from './past-decisions.js';
import { presentDecision, type PresentedDecision } from './present-decision.js';

/** How a proposal arrived. */
export interface Envelope {
  readonly headers: IncomingHttpHeaders;
  readonly idempotencyKey: string | undefined;
  readonly sizeBytes: number;
}

@Injectable()
export class ProposalsService {
  constructor(
    private readonly writer: BatchWriter,
    private readonly keyring: Keyring,
    private readonly past: PastDecisions,
    private readonly metrics: Metrics,
  ) {}

  async propose(identity: Identity, proposal: Proposal, envelope: Envelope): Promise<PresentedDecision> {
    const startMs = performance.now();
    const span = startProposalSpan(envelope.headers);
    // A dry run leaves its key free for the real proposal.
    const key = proposal.dryRun ? undefined : envelope.idempotencyKey;
    const answer = await this.writer.submit({
      request: { kind: 'propose', identity, proposal },
      idempotency: key === undefined ? undefined : { key, payload: payloadOf(this.keyring, proposal) },
      traceId: span.traceId,
      sizeBytes: envelope.sizeBytes,
    });
    if (answer.kind !== 'decided') {
      span.end({ 'countersign.outcome': answer.kind }, answer.kind === 'failed');
      return presentDecision(await this.earlierReceipt(identity, answer), identity);
    }
    const { decision, action, outcome, contract, findings, dry_run } = answer.receipt.leaf;
    const denial = findings.find((finding) => finding.effect === 'deny');
    this.metrics.decided(action, outcome, denial?.stage ?? null, (performance.now() - startMs) / 1000);
    span.end({
      'countersign.decision': decision,
      'countersign.action': action ?? '(unknown)',
      'countersign.outcome': outcome,
      'countersign.contract': contract,
      'countersign.dry_run': dry_run,
      ...(denial && { 'countersign.stage': denial.stage, 'countersign.rule': denial.rule }),
    });
    return presentDecision(answer.receipt, identity);
  }

  private async earlierReceipt(
    identity: Identity,
    answer: Exclude<Answer, { kind: 'decided' }>,
  ): Promise<Receipt> {
    if (answer.kind === 'key_reused') {
      throw new Problem(
        422,
        'idempotency_key_reused',
        'This Idempotency-Key was used for another proposal. Use a new key.',
      );
    }
    const receipt = answer.kind === 'repeated' && (await this.past.find(identity, answer.decision));
    if (receipt) return receipt;
    throw notCommitted(answer.kind === 'failed' ? answer.error : undefined);
  }
}

function notCommitted(error: unknown): Problem {
  if (error instanceof CountersignError && error.code === 'overloaded')
    return unavailable(error.code, error.message);
  // A connection lost around COMMIT leaves the outcome unknown.
  const retry = 'Send it again with the same Idempotency-Key, so that it is made only once.';
  return unavailable('not_committed', `The decision could not be confirmed. ${retry}`);
}
