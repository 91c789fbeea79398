import assert from 'node:assert';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { ReadTaint } from '../conversations/read-taint.js';
import type { Identity } from '../../../core/decision/actor.js';
import type { Proposal } from '../../../core/decision/decision.js';
import type { Request } from '../../../core/decision/request.js';
import type { ReviewRequest } from '../../../core/decision/approval/review.js';
import { payloadsOf } from '../../../store/writer/idempotency.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { isUuid } from '../../../store/writer/new-id.js';
import type { Receipt } from '../../../store/writer/submission.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { CallEndings } from '../../outbound/calls/call-endings.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { isWaiting, PastDecisions, rejectionBehind } from './past-decisions.js';
import { presentDecision } from './present-decision.js';
import { Submitter, type Arrival } from './submitter.js';
import { WaitingRoom } from './waiting-room.js';
import type { PresentedDecision } from './proposals.schemas.js';

/** How a proposal arrived. */
export interface Envelope {
  readonly headers: IncomingHttpHeaders;
  readonly idempotencyKey: string | undefined;
  readonly sizeBytes: number;
  /** Given if the answer is to hold the results of its calls. */
  readonly patience?: Patience;
}

/** How long a proposer waits for its calls to end. */
export interface Patience {
  /** By `performance.now()`. */
  readonly untilMs: number;
  /** Node makes the signal when it is first read, which takes longer than most decisions do. */
  readonly gone: Pick<AbortController, 'signal'>;
}

/** Whole results and the words of an error are untrusted, whatever the contract marks. */
const outsideText = { untrusted: { text: 'outside' } } as const;

const notShown = {
  cause: 'not_shown',
  message: 'What it gave back cannot be shown just now. Ask for it again.',
};

@Injectable()
export class ProposalsService {
  constructor(
    private readonly submitter: Submitter,
    private readonly keyring: Keyring,
    private readonly taint: ReadTaint,
    private readonly past: PastDecisions,
    private readonly approvals: ApprovalStore,
    private readonly room: WaitingRoom,
    private readonly endings: CallEndings,
  ) {}

  propose(
    identity: Identity,
    proposal: Proposal,
    { headers, idempotencyKey, sizeBytes, patience }: Envelope,
  ): Promise<PresentedDecision> {
    // A dry run leaves its key free for the real proposal.
    const key = proposal.dryRun ? undefined : idempotencyKey;
    const idempotency = key === undefined ? undefined : { key, payloads: payloadsOf(this.keyring, proposal) };
    return this.decide(
      { kind: 'propose', identity, proposal },
      { headers, idempotency, sizeBytes },
      patience,
    );
  }

  review(
    identity: Identity,
    { id, ...review }: ReviewRequest,
    headers: IncomingHttpHeaders,
  ): Promise<PresentedDecision> {
    if (!isUuid(id)) throw notFound();
    return this.decide({ kind: 'review', identity, id: id.toLowerCase(), ...review }, { headers });
  }

  /** A request that repeats an earlier one is answered with that decision's present state. */
  async decide(
    request: Exclude<Request, { kind: 'expire' }>,
    arrival: Arrival,
    patience?: Patience,
  ): Promise<PresentedDecision> {
    const { identity } = request;
    const answer = await this.submitter.submit(request, arrival);
    if (answer.kind === 'decided') {
      const { receipt } = answer;
      if (patience && receipt.leaf.calls)
        return this.#show(await this.#withEndedCalls(receipt, patience), identity);
      if (!rejectionBehind(receipt.leaf)) return this.#show(receipt, identity);
      // The decision is committed, so it is answered even if its reason cannot be read just now.
      const reason = await this.past.reasonFor(receipt.leaf).catch(() => undefined);
      return this.#show({ ...receipt, reason }, identity);
    }
    if (answer.kind === 'key_reused') {
      throw new ServiceError(
        'idempotency_key_reused',
        'This Idempotency-Key was used for another proposal. Use a new key.',
      );
    }
    const receipt = await this.#presentState(identity, answer.decision);
    if (request.kind === 'review' && (!receipt?.leaf.held || receipt.leaf.dry_run)) throw notFound();
    assert(receipt, 'A proposer may see its own decision.');
    if (patience && queuedCalls(receipt).length > 0)
      return this.read(identity, answer.decision, patience.untilMs - performance.now(), patience.gone.signal);
    return this.#show(receipt, identity);
  }

  /** Waits up to `waitMs` for a held proposal, and for queued calls, to end. */
  async read(identity: Identity, id: string, waitMs: number, gone: AbortSignal): Promise<PresentedDecision> {
    let receipt = await this.#presentState(identity, id);
    if (receipt && (isWaiting(receipt.leaf) || queuedCalls(receipt).length > 0) && waitMs > 0) {
      await this.#waitAnywhere(identity, receipt, waitMs, gone);
      if (!gone.aborted) receipt = await this.#presentState(identity, id);
    }
    if (!receipt) throw notFound();
    return this.#show(receipt, identity);
  }

  /** This replica has just committed the calls, so it is the one that sends them. */
  async #withEndedCalls(receipt: Receipt, { untilMs, gone }: Patience): Promise<Receipt> {
    const ids = queuedCalls(receipt);
    const ended = await this.endings.wait(ids, untilMs - performance.now(), gone.signal);
    // The decision is committed, so it is answered even if its calls cannot be read just now.
    return { ...receipt, calls: ended ?? (await this.past.callsOf(ids).catch(() => undefined)) };
  }

  /** For what any replica may end. Calls that this one ends are heard of at once. */
  async #waitAnywhere(
    { subject }: Identity,
    receipt: Receipt,
    waitMs: number,
    gone: AbortSignal,
  ): Promise<void> {
    const over = new AbortController();
    const either = AbortSignal.any([gone, over.signal]);
    const ids = queuedCalls(receipt);
    const waits: Promise<unknown>[] = [this.room.wait(subject, receipt.leaf.decision, waitMs, either)];
    if (ids.length > 0) waits.push(this.endings.wait(ids, waitMs, either));
    await Promise.race(waits).finally(() => {
      over.abort();
    });
  }

  /** A decision stands whatever becomes of the taint, so if that cannot be stored, the answer leaves the text out. */
  #show(receipt: Receipt, viewer: Identity): PresentedDecision | Promise<PresentedDecision> {
    const decision = presentDecision(receipt, viewer);
    if (!viewer.conversation) return decision;
    const { records, calls } = decision;
    const shown = calls?.map((call) => (call.result || call.error?.text ? outsideText : call)) ?? [];
    const isStated = receipt.unstored?.findings.some(({ particulars }) => particulars?.stated?.isFromOutside);
    return this.taint.note(viewer, [decision, ...records, ...shown, ...(isStated ? [outsideText] : [])]).then(
      () => decision,
      () => ({
        ...presentDecision({ ...receipt, unstored: undefined, returned: undefined }, viewer),
        records: [],
        calls: calls?.map(({ id, operation, state }) => ({ id, operation, state, error: notShown })),
      }),
    );
  }

  /** An expiry that is due is logged first, so that the answer is one that the log holds. */
  async #presentState(identity: Identity, id: string): Promise<Receipt | undefined> {
    const receipt = await this.past.find(identity, id);
    if (!receipt || !isWaiting(receipt.leaf)) return receipt;
    const { decision } = receipt.leaf;
    if ((await this.approvals.stillOpen([decision])).size > 0) return receipt;
    await this.submitter.submit({ kind: 'expire', id: decision });
    return this.past.find(identity, decision);
  }
}

function queuedCalls({ calls, leaf }: Receipt): string[] {
  return (calls?.filter(({ state }) => state === 'queued') ?? leaf.calls ?? []).map(({ id }) => id);
}

function notFound(): ServiceError {
  return new ServiceError('not_found', 'There is no such decision that this token may see.');
}
