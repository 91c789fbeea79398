import type { Actor } from '../decision/actor.js';
import type { Decision } from '../decision/decision.js';
import { canonicalJson } from '../log/canonical.js';
import { leafFormat, type DecisionLeaf } from '../log/leaf.js';
import type { Keyring } from './keyring.js';
import type { LogTransaction } from './log-transaction.js';
import { newId } from './new-id.js';
import type { Submission } from './submission.js';
import { digestFinding } from './value-digest.js';

export function leafOf(
  decision: Decision,
  { proposal, traceId }: Submission,
  actor: Actor,
  { at, contract, keyring }: { at: string; contract: string; keyring: Keyring },
): DecisionLeaf {
  return {
    format: leafFormat,
    type: 'decision',
    at,
    contract,
    key: keyring.hashKeyVersion,
    decision: newId(),
    actor: actor.id,
    agent: actor.agent,
    kind: actor.kind,
    action: decision.action,
    outcome: decision.outcome,
    dry_run: proposal.dryRun,
    findings: decision.findings.map((finding) => digestFinding(keyring, finding)),
    findings_omitted: decision.findingsOmitted,
    records: (proposal.dryRun ? [] : decision.writes).map(({ operation, entity, id, version, data }) => ({
      operation,
      entity,
      id,
      version,
      hash: keyring.hash('record', canonicalJson(data)),
    })),
    trace_id: traceId,
  };
}

/** Appends the leaf, with the denial and change rows that are derived from it. */
export function logDecision(transaction: LogTransaction, leaf: DecisionLeaf, { writes }: Decision): void {
  const position = transaction.append(leaf);
  const { decision, at, actor, agent, action, contract, trace_id, dry_run } = leaf;
  leaf.findings.forEach(({ stage, rule, field, effect, value_hash, value_masked }, ordinal) => {
    const finding = { stage, rule, field, effect, value_hash, value_masked };
    transaction.rows.add('denials', {
      position,
      ordinal,
      decision,
      at,
      actor,
      agent,
      action,
      contract,
      trace_id,
      dry_run,
      ...finding,
    });
  });
  if (dry_run) return;
  writes.forEach(({ operation, entity, id, version, data }, ordinal) => {
    transaction.rows.add('changes', {
      position,
      ordinal,
      decision,
      at,
      operation,
      entity,
      id,
      version,
      data,
    });
  });
}
