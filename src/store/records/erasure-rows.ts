/** What an erasure writes with its decision: its part of the log entry, the feed's mark, and the work that is left. */
import assert from 'node:assert';
import type { Contract } from '../../core/contract/contract.js';
import type { Decision, ErasureTarget } from '../../core/decision/decision.js';
import { epochsOf } from '../../core/decision/migration/former-names.js';
import type { LoggedErasure } from '../../core/log/leaf.js';
import type { Keyring } from '../keys/keyring.js';
import { digestValue } from '../keys/value-digest.js';
import { erasureMark } from './erasure-mark.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import type { Values } from '../../core/values/value.js';

const format = 1;

/** A stretch of the log in which the record's entity had one name. */
export interface NameSpan {
  readonly entity: string;
  readonly from: number;
  readonly until: number;
}

export interface ErasedRecord {
  readonly entity: string;
  readonly id: string;
  /** Newest first. */
  readonly names: readonly NameSpan[];
  /** As it last stood. An application's row may have no version in `changes`. */
  readonly last?: Values;
  /** What the caller asked to have sought. */
  readonly texts?: readonly string[];
}

/** With `format`, the stored form of `erasures.sealed`. */
export type Erased = ErasedRecord | { readonly user: string };

/** An id or a user's name may itself be personal, so the log has only its keyed hash. */
export function loggedErasure(keyring: Keyring, target: ErasureTarget): LoggedErasure {
  const [entity, name] = 'user' in target ? [null, target.user] : [target.entity, target.id];
  return { entity, hash: digestValue(keyring, name).value_hash };
}

export function addErasureRows(
  { rows, at }: LogTransaction,
  keyring: Keyring,
  { id: decision, erasure }: Decision,
  { position, contract }: { position: number; contract: Contract },
): void {
  if (!erasure) return;
  const { target, last, version } = erasure;
  const keep = (erased: Erased): void => {
    const sealed = keyring.seal(labelOf(position), JSON.stringify({ format, ...erased }));
    rows.add('erasures', { position, sealed, calls: [] });
  };
  if ('user' in target) {
    keep({ user: target.user });
    return;
  }
  const { entity, id } = target;
  keep(erasedRecord(contract, target, position, last?.data));
  const data = erasureMark(keyring, contract, last);
  rows.add('changes', { position, ordinal: 0, decision, at, operation: 'delete', entity, id, version, data });
}

export function erasedRecord(
  contract: Contract,
  { entity, id, texts }: Pick<ErasedRecord, 'entity' | 'id' | 'texts'>,
  position: number,
  last: Values | undefined,
): ErasedRecord {
  return { entity, id, names: namesOf(contract, entity, position), last, texts };
}

export function openErased(keyring: Keyring, position: number, sealed: string): Erased {
  const stored = JSON.parse(keyring.unseal(labelOf(position), sealed)) as Erased & { format: number };
  assert(stored.format === format, 'A later version logged this erasure.');
  return stored;
}

function namesOf(contract: Contract, entity: string, position: number): NameSpan[] {
  // An entity that has left the contract has only the name that it left under.
  if (!contract.entities.has(entity)) return [{ entity, from: 0, until: position }];
  return epochsOf(contract, entity).map((epoch, at, all) => {
    return { entity: epoch.entity, from: epoch.from, until: all[at - 1]?.from ?? position };
  });
}

function labelOf(position: number): string {
  return `erasure ${position}`;
}
