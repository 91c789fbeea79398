import type { Contract } from '../../core/contract/contract.js';
import type { Decision, Proposal } from '../../core/decision/decision.js';
import { openHolds, type Held } from '../../core/decision/approval/held.js';
import type { Request } from '../../core/decision/request.js';
import type { State } from '../../core/decision/state/state.js';
import { showInstant } from '../../core/values/instant.js';
import { canonicalJson } from '../../core/values/canonical.js';
import { denialRowsOf } from '../../core/log/denial-rows.js';
import { leafFormat, type DecisionLeaf, type LoggedHolding } from '../../core/log/leaf.js';
import { refusedValuesOf } from '../../core/log/refused-values.js';
import { storedBefore } from '../activity/history-rows.js';
import { loggedCalls } from '../calls/call-changes.js';
import { heldRow, rejectionRow } from '../approvals/held-rows.js';
import type { Keyring } from '../keys/keyring.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { baselineRow } from '../records/baseline-rows.js';
import { ordinaryData, sealData } from '../records/sealed-fields.js';
import { digestFinding, digestRefused } from '../keys/value-digest.js';
import { erasedRule } from '../../core/decision/erasure.js';
import { addErasureRows, loggedErasure } from '../records/erasure-rows.js';

interface EntryContext {
  readonly contract: Contract;
  readonly traceId: string | null;
  readonly keyring: Keyring;
  readonly request: Request;
}

/** Appends a decision's leaf, with the denial rows that are derived from it. */
export function logDecision(
  transaction: LogTransaction,
  decision: Decision,
  { contract, traceId, keyring, request }: EntryContext,
): DecisionLeaf {
  const { at, rows } = transaction;
  const identity = decision.review ? decision.held?.identity : request.identity;
  const conversation = identity?.conversation?.id;
  const { held, rejection, review, undoes, freeze } = decision;
  const findings = decision.findings.map((finding) => digestFinding(keyring, finding));
  const isErased = review?.verdict === 'expire' && findings.some(({ rule }) => rule === erasedRule);
  const refused =
    decision.outcome === 'denied' && !isErased
      ? (held?.proposal ?? proposalOf(request, decision))
      : undefined;
  const digests =
    refused && digestRefused(keyring, refusedValuesOf(contract, refused, held?.secretInputs), findings);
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
    findings,
    findings_omitted: decision.findingsOmitted,
    records: loggedWrites(decision).map((write) => {
      const { operation, entity, id, version } = write;
      const hash = keyring.hash('record', canonicalJson(ordinaryData(contract, write)));
      return { operation, entity, id, version, hash };
    }),
    calls:
      decision.calls?.length && !decision.dryRun ? loggedCalls(decision, { contract, keyring }) : undefined,
    trace_id: traceId,
    conversation,
    held: decision.held && holdingOf(decision.held),
    review: review && { verdict: review.verdict, by: review.by, rules: review.rules },
    repeats: decision.repeats,
    values: digests?.values,
    values_omitted: digests?.values_omitted,
    undoes: undoes?.decision,
    original: undoes?.original === undoes?.decision ? undefined : undoes?.original,
    freeze: freeze && { actor: freeze.actor, agent: freeze.agent, everybody: freeze.everybody },
    erasure: decision.erasure && loggedErasure(keyring, decision.erasure.target),
  };
  const position = transaction.append(leaf, {
    contract,
    proposer: decision.proposer,
    userName: identity?.userName,
  });
  if (decision.outcome === 'allowed' && !decision.dryRun)
    addErasureRows(transaction, keyring, decision, { position, contract });
  if (conversation) rows.add('conversationEntries', { conversation, position });
  for (const row of denialRowsOf(leaf, position)) rows.add('denials', row);
  for (const { field, hashes } of leaf.values ?? [])
    for (const hash of hashes) rows.add('refusedValues', { hash, position, field });
  if (held && rejection) rows.add('rejections', rejectionRow(keyring, held, rejection));
  return leaf;
}

/** The versions that a decision writes. Its leaf is to be at `position`. */
export function addChangeRows(
  { at, rows }: LogTransaction,
  decision: Decision,
  { position, contract, keyring }: { position: number; contract: Contract; keyring: Keyring },
): void {
  loggedWrites(decision).forEach((write, ordinal) => {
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
      before: storedBefore(keyring, contract, write),
      restores: write.restores,
    });
  });
}

/** An erasure's delete is not listed, since that would keep the record's id and its last version. */
function loggedWrites({ dryRun, erasure, writes }: Decision): Decision['writes'] {
  return dryRun || erasure ? [] : writes;
}

/** Adds the net effect of a batch's decisions on everything but records. */
export function addStateRows(
  { rows, at, repeatsTime }: LogTransaction,
  state: State,
  keyring: Keyring,
): void {
  const { updates } = state;
  for (const [key, amount] of updates.entries('totals')) rows.add('totals', { key, amount });
  for (const [meter, total] of updates.entries('meters'))
    rows.add(repeatsTime ? 'changedReadings' : 'newReadings', { meter, at, total });
  for (const [id, freeze] of updates.entries('freezes'))
    rows.add(freeze ? 'freezes' : 'goneFreezes', { ...freeze, id });
  for (const [key, baseline] of updates.entries('baselines'))
    rows.add(
      baseline ? 'baselines' : 'goneBaselines',
      baseline ? baselineRow(keyring, key, baseline) : { key },
    );
  for (const [decision, undo] of updates.entries('undos'))
    if (undo) rows.add('undos', { decision, last: undo.last, is_undone: undo.isUndone });
  for (const [id, held] of updates.entries('held'))
    rows.add(held ? 'held' : 'goneHeld', held ? heldRow(keyring, held, state) : { id });
}

function proposalOf(request: Request, { action, dryRun }: Decision): Proposal | undefined {
  if (request.kind === 'propose') return request.proposal;
  if (request.kind !== 'import') return undefined;
  const { id, input, unset } = request.row;
  return { action: action ?? `${request.entity}.create`, id, input, unset, dryRun };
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
      when: hold.when,
      count: hold.count,
      approved: !open.includes(hold),
    })),
  };
}
