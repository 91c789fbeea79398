import { actorOf, type Identity } from '../decision/actor.js';
import type { Finding, Outcome } from '../decision/decision.js';
import { presentRecord, type PresentedRecord } from '../decision/present.js';
import { mayRead } from '../decision/scope.js';
import type { Receipt } from '../store/submission.js';

export interface PresentedDecision {
  readonly id: string;
  readonly outcome: Outcome;
  readonly action: string | null;
  readonly at: string;
  readonly contract: string;
  readonly dry_run?: true;
  readonly findings: readonly Finding[];
  readonly findings_omitted?: number;
  readonly records: readonly PresentedRecord[];
}

/** Hashes and masks stay behind: they are for auditors, and a hash of a chosen value would be an oracle. */
export function presentDecision(
  { leaf, records, contract, now }: Receipt,
  viewer: Identity,
): PresentedDecision {
  const actor = actorOf(contract, viewer);
  return {
    id: leaf.decision,
    outcome: leaf.outcome,
    action: leaf.action,
    at: leaf.at,
    contract: leaf.contract,
    dry_run: leaf.dry_run || undefined,
    findings: leaf.findings.map(({ stage, rule, field, effect, message }) => ({
      stage,
      rule,
      field,
      effect,
      message,
    })),
    findings_omitted: leaf.findings_omitted || undefined,
    records: records
      .filter((record) => mayRead(actor, record, now))
      .map((record) => presentRecord(contract, record)),
  };
}
