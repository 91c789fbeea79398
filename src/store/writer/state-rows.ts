import type { Contract } from '../../core/contract/contract.js';
import type { State } from '../../core/decision/state/state.js';
import { baselineRow } from '../records/baseline-rows.js';
import { heldRow } from '../approvals/held-rows.js';
import type { Keyring } from '../keys/keyring.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { addRecordRows } from '../records/record-rows.js';

/** Adds the net effect of a batch's decisions. */
export function addStateRows(
  { rows, at, repeatsTime }: LogTransaction,
  contract: Contract,
  state: State,
  keyring: Keyring,
): void {
  const { updates } = state;
  addRecordRows(rows, contract, state.uncommitted, keyring);
  for (const [key, amount] of updates.entries('totals')) rows.add('totals', { key, amount });
  for (const [meter, total] of updates.entries('meters'))
    rows.add(repeatsTime ? 'changedReadings' : 'newReadings', { meter, at, total });
  for (const [id, freeze] of updates.entries('freezes'))
    rows.add(freeze ? 'freezes' : 'goneFreezes', { ...freeze, id });
  for (const [key, baseline] of updates.entries('baselines'))
    if (baseline) rows.add('baselines', baselineRow(keyring, key, baseline));
  for (const [id, held] of updates.entries('held'))
    rows.add(held ? 'held' : 'goneHeld', held ? heldRow(keyring, held, state) : { id });
}
