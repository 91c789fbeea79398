import type { Contract } from '../contract/contract.js';
import type { Identity } from '../decision/actor.js';
import type { Decision } from '../decision/decision.js';
import { openHolds, type Held } from '../decision/held.js';
import { showInstant } from '../expression/instant.js';
import { canonicalJson } from '../log/canonical.js';
import { denialRowsOf } from '../log/denial-rows.js';
import { leafFormat, type DecisionLeaf, type LoggedHolding } from '../log/leaf.js';
import { queueCalls } from './call-rows.js';
import type { Keyring } from './keyring.js';
import type { LogTransaction } from './log-transaction.js';
import { ordinaryData, sealData } from './sealed-fields.js';
import { digestFinding } from './value-digest.js';

interface Circumstances {
  readonly contract: Contract;
  readonly traceId: string | null;
  readonly keyring: Keyring;
  readonly sender?: Identity;
}

/** Appends a decision's leaf, with the denial, change and call rows that are derived from it. */
export function logDecision(
  transaction: LogTransaction,
  decision: Decision,
  { contract, traceId, keyring, sender }: Circumstances,
): DecisionLeaf {
  const { at, rows } = transaction;
  const writes = decision.dryRun ? [] : decision.writes;
  const conversation = (decision.held?.identity ?? sender)?.conversation?.id;
  const leaf: DecisionLeaf = {
    format: leafFormat,
    type: 'decision',
    at,
    contract: contract.id,
    key: keyring.hashKeyVersion,
    decision: decision.id,
    actor: decision.proposer.id,
    agent: decision.proposer.agent,
    kind: decision.proposer.kind,
    action: decision.action,
    outcome: decision.outcome,
    dry_run: decision.dryRun,
    findings: decision.findings.map((finding) => digestFinding(keyring, finding)),
    findings_omitted: decision.findingsOmitted,
    records: writes.map((write) => {
      const { operation, entity, id, version } = write;
      const hash = keyring.hash('record', canonicalJson(ordinaryData(contract, write)));
      return { operation, entity, id, version, hash };
    }),
    calls:
      decision.calls?.length && !decision.dryRun
        ? queueCalls(transaction, decision, { contract, keyring })
        : undefined,
    trace_id: traceId,
    conversation,
    held: decision.held && holdingOf(decision.held),
    review: decision.review,
    freeze: decision.freeze,
  };
  const position = transaction.append(leaf);
  if (conversation) rows.add('conversationEntries', { conversation, position });
  for (const row of denialRowsOf(leaf, position)) rows.add('denials', row);
  writes.forEach((write, ordinal) => {
    const { operation, entity, id, version } = write;
    rows.add('changes', {
      position,
      ordinal,
      decision: decision.id,
      at,
      operation,
      entity,
      id,
      version,
      data: sealData(keyring, contract, write),
    });
  });
  return leaf;
}

function holdingOf(held: Held): LoggedHolding {
  const open = openHolds(held);
  return {
    user: held.identity.userName,
    expires_at: showInstant(held.expiresAt),
    holds: held.holds.map((hold) => ({
      rule: hold.rule,
      message: hold.message,
      approvers: hold.approvers,
      approved: !open.includes(hold),
    })),
  };
}
