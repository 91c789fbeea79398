import { shownStatus } from '../../outbound/calls/sensitive-echoes.js';
import { actorOf, holds, type Identity } from '../../../core/decision/actor.js';
import { freezeId } from '../../../core/decision/freeze.js';
import { presentRecord, presentFinding, presentHold } from '../../../core/decision/present.js';
import { mayRead } from '../../../core/decision/state/scope.js';
import { recordKey } from '../../../core/decision/state/state.js';
import type { Receipt } from '../../../store/writer/submission.js';
import type { PresentedDecision } from './proposals.schemas.js';
import { presentReturns } from '../../../core/decision/answers/returns.js';

/** Hashes and masks stay behind: they are for auditors, and a hash of a chosen value would be an oracle. */
export function presentDecision(
  { leaf, records, calls, wouldCall, reason, unstored, returned, contract, now }: Receipt,
  viewer: Identity,
): PresentedDecision {
  const actor = actorOf(contract, viewer);
  const held = leaf.outcome === 'pending' ? leaf.held : undefined;
  // Reading the log is no right to what is kept out of it.
  const isOwn = actor.id === leaf.actor && actor.kind === leaf.kind;
  const seesSensitive = actor.kind !== 'agent' && (isOwn || holds(actor, 'calls.settle'));
  const findings = leaf.findings.map((finding, place) => {
    const message =
      reason && finding.rule === 'rejected' ? `${finding.message} Their reason: ${reason}` : finding.message;
    return presentFinding({ ...finding, message, particulars: unstored?.findings[place]?.particulars });
  });
  // Each hold of a new proposal has a finding, in the same order.
  const reasons = findings.filter(({ effect }) => effect === 'confirm');
  const awaiting = held?.holds
    .filter(({ approved }) => !approved)
    .map((hold, place) => {
      const told = unstored?.findings.length && reasons[place];
      return presentHold(told && told.rule === hold.rule ? { ...hold, message: told.message } : hold);
    });
  return {
    id: leaf.decision,
    outcome: leaf.outcome,
    action: leaf.action,
    at: leaf.at,
    contract: leaf.contract,
    dry_run: leaf.dry_run || undefined,
    expires_at: held?.expires_at,
    awaiting,
    review:
      leaf.review && actor.kind !== 'agent'
        ? { verdict: leaf.review.verdict, by: leaf.review.by }
        : undefined,
    reason,
    freeze: leaf.freeze && { id: freezeId(leaf.freeze), ...leaf.freeze },
    findings,
    findings_omitted: leaf.findings_omitted || undefined,
    ...(returned && presentReturns(contract, { ...leaf, returned })),
    records: [...new Map(records.map((record) => [recordKey(record.entity, record.id), record])).values()]
      .filter((record) => mayRead(actor, record, now))
      .map((record) => presentRecord(contract, record, actor.kind)),
    calls:
      calls?.map((call) => shownStatus(contract, call, { seesSensitive })) ??
      leaf.calls?.map(({ id, operation }) => ({ id, operation, state: 'queued' })),
    would_call: wouldCall?.length ? wouldCall : undefined,
  };
}
