import assert from 'node:assert';
import { hash } from 'node:crypto';
import type { Entity, ShortIds } from '../../contract/contract.js';
import type { Draft } from '../draft.js';
import { recordKey } from '../state/state.js';

/** Crockford's base 32, which has no letter that is easily taken for another when read out. */
const alphabet = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
const maxTries = 16;

/** The id of a record that nobody has named. A short one may be taken, so it is looked up like any other key. */
export function newIdFor(draft: Draft, { name, shortIds }: Entity): string {
  if (!shortIds) return draft.newRecordId();
  const isFree = (id: string): boolean =>
    !draft.load('records', recordKey(name, id)) &&
    !draft.writes.some((write) => write.id === id && write.entity === name);
  return draft.newRecordId((seed) => {
    // A held proposal has its id already. If another record took that meanwhile, the approval is stale.
    if (draft.earlierIds?.newIds.includes(seed) && isFree(seed)) return seed;
    for (let attempt = 0; attempt < maxTries; attempt++) {
      const id = shortId(shortIds, `${seed} ${attempt}`);
      if (isFree(id)) return id;
    }
    return assert.fail(`No short id is free for a ${name}.`);
  });
}

/** The seed is never shown, and hashing it hides its order, so one id tells nothing of the next. */
function shortId({ prefix, length }: ShortIds, seed: string): string {
  const bytes = [...hash('sha256', seed, 'buffer').subarray(0, length)];
  return prefix + bytes.map((byte) => alphabet.charAt(byte % alphabet.length)).join('');
}
