/**
 * The row of `changes` that tells the feed of an erasure. It is a delete with no data. So that it reaches only those who
 * could read the record, it has a keyed hash of each field that a `read` condition names.
 */
import type { Contract } from '../../core/contract/contract.js';
import { scopeFieldsOf } from '../../core/decision/approval/lineage.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { inScope, type Scope } from '../../core/decision/state/scope.js';
import { canonicalDecimal } from '../../core/values/decimal.js';
import { isNumberShape } from '../../core/contract/sections/shape.js';
import { own, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';

/** No field can have this name. The functions that remove history look for it too. */
export const erasedKey = '$erased';

export function isErasureMark({ data }: Pick<StoredRecord, 'data'>): boolean {
  return Object.hasOwn(data, erasedKey);
}

/** The mark's `data`. `last` is absent if the record had been deleted before. */
export function erasureMark(keyring: Keyring, contract: Contract, last: StoredRecord | undefined): Values {
  if (!last) return { [erasedKey]: true };
  const hashes = scopeFieldsOf(contract, last.entity).flatMap((name): [string, string][] => {
    const shape = contract.entities.get(last.entity)?.fields.get(name)?.shape;
    const value = own(last.data, name);
    if (!shape || value === undefined) return [];
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const isNumber = isNumberShape(shape) && typeof value === 'string';
    return [[name, hashOf(keyring, last.id, isNumber ? canonicalDecimal(text) : text)]];
  });
  return { [erasedKey]: Object.fromEntries(hashes) };
}

/** Whether the erased record was in the scope. A hash has no order, so such a test counts only beside another. */
export function wasInScope(keyring: Keyring, scope: Scope, mark: StoredRecord): boolean {
  if (typeof scope === 'boolean') return scope;
  const meets = (part: Scope): boolean => wasInScope(keyring, part, mark);
  if ('parts' in scope) {
    if (scope.kind === 'any') return scope.parts.some(meets);
    const telling = scope.parts.filter((part) => typeof part === 'boolean' || part.kind !== 'order');
    return telling.length > 0 && telling.every(meets);
  }
  const field = scope.kind === 'present' ? scope.field : scope.column.field;
  if (field === 'id') return inScope(scope, mark);
  const hashes = mark.data[erasedKey];
  if (hashes === true || scope.kind === 'order') return false;
  const hash = own(hashes as Values, field);
  if (scope.kind === 'present') return (hash !== undefined) !== scope.negated;
  const isAmong = [...scope.values].some((value) => hashOf(keyring, mark.id, value) === hash);
  return hash !== undefined && isAmong !== scope.negated;
}

function hashOf(keyring: Keyring, id: string, text: string): string {
  return keyring.lastingHash('erased field', JSON.stringify([id, text])).slice(0, 32);
}
