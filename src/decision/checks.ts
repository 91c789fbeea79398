import type { Entity, Operation } from '../contract/contract.js';
import { maxIdCharacters } from '../expression/limits.js';
import { own, type Values } from '../expression/value.js';
import type { Candidate } from './candidate.js';
import type { Draft } from './draft.js';
import { enforce } from './enforce.js';
import { maxReferrersCounted } from './state.js';
import { isRecordId, textTerm } from './term.js';

export function runChecks(candidate: Candidate, operation: Operation): void {
  const { draft, entity } = candidate;
  for (const check of entity.checks) {
    if (!check.on.includes(operation)) continue;
    const result = check.assert.evaluate(candidate.context());
    if (result === true) continue;
    // A check on one field alone is about that field's value, which auditors can then search for.
    const [only, ...others] = candidate.operandsOf(check.assert);
    const field = others.length === 0 ? (only ?? null) : null;
    const value = field === null ? undefined : candidate.get(field);
    enforce(draft, check, { stage: 'check', owner: entity.name, field, value, failed: result !== false });
  }
}

export function checkChosenId(draft: Draft, entity: Entity, id: string): void {
  if (!isRecordId(id)) {
    const message = `id must have 1 to ${maxIdCharacters} characters, none of them a control character.`;
    draft.deny('shape', { rule: 'type', field: 'id', value: id, message });
  } else if (draft.record(entity.name, id)) {
    const message = `A ${entity.name} with this id exists already.`;
    draft.deny('check', { rule: 'duplicate_id', field: 'id', value: id, message });
  }
}

/** Call it once the delete is among the draft's writes, so that a reference to itself does not count. */
export function checkUnreferenced(draft: Draft, entity: Entity, id: string): void {
  const counts = entity.referredBy.map((source) => referrerCount(draft, source.entity, source.field, id));
  if (counts.every((count) => count === 0)) return;
  const message = `Other records still refer to this ${entity.name}.`;
  draft.deny('check', { rule: 'referenced', field: 'id', value: id, message });
}

function referrerCount(draft: Draft, entity: string, field: string, id: string): number {
  let count = draft.load('referrers', textTerm(entity, field, id));
  if (count >= maxReferrersCounted) return count;
  const refers = (data: Values | undefined): number => (data && own(data, field) === id ? 1 : 0);
  for (const write of [...draft.state.uncommitted, ...draft.writes]) {
    if (write.entity !== entity) continue;
    count += (write.operation === 'delete' ? 0 : refers(write.data)) - refers(write.before);
  }
  return count;
}
