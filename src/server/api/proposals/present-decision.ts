import type { FastifyReply } from 'fastify';
import { shownStatus } from '../../outbound/calls/sensitive-echoes.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { Finding, Outcome } from '../../../core/decision/decision.js';
import { freezeId, type FreezeTarget } from '../../../core/decision/freeze.js';
import type { Hold } from '../../../core/decision/approval/held.js';
import { presentRecord, type PresentedRecord } from '../../../core/decision/present.js';
import { mayRead } from '../../../core/decision/state/scope.js';
import { recordKey } from '../../../core/decision/state/state.js';
import type { CallStatus } from '../../../store/calls/call-rows.js';
import type { Receipt } from '../../../store/writer/submission.js';

const statusOf: Record<Outcome, number> = { allowed: 200, pending: 202, denied: 403 };

export type AwaitedApproval = Omit<Hold, 'key'>;

export interface PresentedDecision {
  readonly id: string;
  readonly outcome: Outcome;
  readonly action: string | null;
  readonly at: string;
  readonly contract: string;
  readonly dry_run?: true;
  readonly expires_at?: string;
  readonly awaiting?: readonly AwaitedApproval[];
  /** Why an approver rejected it. */
  readonly reason?: string;
  readonly freeze?: FreezeTarget & { readonly id: string };
  readonly findings: readonly Finding[];
  readonly findings_omitted?: number;
  readonly records: readonly PresentedRecord[];
  readonly calls?: readonly CallStatus[];
  readonly would_call?: readonly string[];
}

/** Hashes and masks stay behind: they are for auditors, and a hash of a chosen value would be an oracle. */
export function presentDecision(
  { leaf, records, calls, wouldCall, reason, contract, now }: Receipt,
  viewer: Identity,
): PresentedDecision {
  const actor = actorOf(contract, viewer);
  const held = leaf.outcome === 'pending' ? leaf.held : undefined;
  return {
    id: leaf.decision,
    outcome: leaf.outcome,
    action: leaf.action,
    at: leaf.at,
    contract: leaf.contract,
    dry_run: leaf.dry_run || undefined,
    expires_at: held?.expires_at,
    awaiting: held?.holds
      .filter(({ approved }) => !approved)
      .map(({ rule, message, approvers }) => ({ rule, message, approvers })),
    reason,
    freeze: leaf.freeze && { id: freezeId(leaf.freeze), ...leaf.freeze },
    findings: leaf.findings.map(({ stage, rule, field, effect, message }) => ({
      stage,
      rule,
      field,
      effect,
      message: reason && rule === 'rejected' ? `${message} Their reason: ${reason}` : message,
    })),
    findings_omitted: leaf.findings_omitted || undefined,
    records: [...new Map(records.map((record) => [recordKey(record.entity, record.id), record])).values()]
      .filter((record) => mayRead(actor, record, now))
      .map((record) => presentRecord(contract, record, actor.kind)),
    calls:
      calls?.map((call) => shownStatus(contract, call, actor.kind)) ??
      leaf.calls?.map(({ id, operation }) => ({ id, operation, state: 'queued' })),
    would_call: wouldCall?.length ? wouldCall : undefined,
  };
}

export function sendDecision(reply: FastifyReply, decision: PresentedDecision): void {
  void reply.code(statusOf[decision.outcome]).send(decision);
}
