import { recordKey } from '../../core/decision/state/state.js';
import type { Row } from './row-sources.js';

const keyOf = ({ entity, id }: Row): string => recordKey(entity as string, id as string);

/**
 * A record that is still as it was created is stored once: the row of that change takes the place of its own.
 * `changes` are in log order. Returns the rows for `records`, and those left for `past_changes`.
 */
export function storeOnce(
  newRecords: readonly Row[],
  changes: readonly Row[],
): [records: Row[], past: Row[]] {
  const latest = new Map<string, Row>();
  for (const change of changes) latest.set(keyOf(change), change);
  const records = newRecords.map((record) => {
    const change = latest.get(keyOf(record));
    // `records` has no column for what an undo has put back.
    return change?.operation === 'create' && change.restores === undefined ? change : record;
  });
  const stored = new Set(records);
  return [records, changes.filter((change) => !stored.has(change))];
}
