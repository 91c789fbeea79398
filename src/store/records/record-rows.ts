import type { Contract } from '../../core/contract/contract.js';
import type { Write } from '../../core/decision/decision.js';
import { recordKey } from '../../core/decision/state/state.js';
import { termsOf } from '../../core/decision/state/term.js';
import type { Values } from '../../core/values/value.js';
import type { Commit } from '../transaction/commit.js';
import type { Keyring } from '../keys/keyring.js';
import { sealData } from './sealed-fields.js';

/** Adds the net effect of a batch's writes on the records and their index. */
export function addRecordRows(
  rows: Commit,
  contract: Contract,
  writes: readonly Write[],
  keyring: Keyring,
): void {
  const spans = new Map<string, { readonly before: Values | undefined; readonly last: Write }>();
  for (const write of writes) {
    const key = recordKey(write.entity, write.id);
    spans.set(key, { before: (spans.get(key) ?? write).before, last: write });
  }
  for (const { before, last } of spans.values()) {
    const { entity, id, version } = last;
    const data = last.operation === 'delete' ? undefined : last.data;
    if (data)
      rows.add(before ? 'changedRecords' : 'newRecords', {
        entity,
        id,
        version,
        data: sealData(keyring, contract, last),
      });
    else if (before) rows.add('goneRecords', { entity, id });

    const declared = contract.entities.get(entity);
    const oldTerms = new Set(declared && before && termsOf(declared, before));
    const newTerms = new Set(declared && data && termsOf(declared, data));
    for (const term of newTerms) if (!oldTerms.has(term)) rows.add('newTerms', { term, id });
    for (const term of oldTerms) if (!newTerms.has(term)) rows.add('goneTerms', { term, id });
  }
}
