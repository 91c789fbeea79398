import type { Check, Entity, Operation } from '../../contract/contract.js';
import { referencesIn, type Reference } from '../../contract/references.js';
import type { Context, Expression } from '../../expression/expression.js';
import { maxIdCharacters } from '../../expression/bounds.js';
import { own, type Values } from '../../values/value.js';
import type { Candidate } from './candidate.js';
import type { Draft } from '../draft.js';
import { denial } from '../findings.js';
import { enforce } from './enforce.js';
import { maxReferrersCounted } from '../state/state.js';
import { isRecordId, referenceTerm } from '../state/term.js';
import { scopeOfRule } from '../answers/messages.js';

export function runEntityChecks(candidate: Candidate, operation: Operation): void {
  const { checks } = candidate.entity;
  if (checks.length > 0)
    runChecks(
      candidate,
      checks.filter(({ on }) => on.includes(operation)),
      candidate.context(),
    );
}

/** Returns the checks that do not hold. */
export function runChecks(candidate: Candidate, checks: readonly Check[], context: Context): Check[] {
  const broken = checks
    .map((check) => ({ check, result: candidate.draft.hiddenRecords.holds(check.assert.evaluate, context) }))
    .filter(({ result }) => result !== true);
  // One check often guards what the others read. Their failing to evaluate then adds nothing to its message.
  const isExplained = broken.some(
    ({ check, result }) => result === false && check.enforcement.effect === 'deny',
  );
  for (const { check, result } of broken) {
    if (isExplained && result !== false) continue;
    // A check on one field alone is about that field's value, which auditors can then search for.
    const [only, ...others] = candidate.operandsOf(check.assert);
    const field = others.length === 0 ? (only ?? null) : null;
    const value = field === null ? undefined : candidate.get(field);
    enforce(candidate, check, {
      stage: 'check',
      owner: candidate.entity.name,
      field,
      value,
      context,
      scope: () => scopeOfRule(candidate),
      failed: result !== false,
      byFlag: holdsWithoutFlags(candidate.draft, check.assert, context),
    });
  }
  return broken.map(({ check }) => check);
}

/** Whether lowering some of the raised flags would make the condition true. */
export function holdsWithoutFlags(
  { hiddenRecords }: Draft,
  { possibilities }: Expression,
  context: Context,
): boolean {
  return (
    possibilities !== undefined &&
    hiddenRecords.holds((each) => possibilities(each).has(true), context) === true
  );
}

export function checkChosenId({ draft, entity, id, findings }: Candidate): void {
  if (!isRecordId(id)) {
    const message = `id must have 1 to ${maxIdCharacters} characters, none of them a control character.`;
    findings.deny('shape', { rule: 'type', field: 'id', value: id, message });
  } else if (draft.record(entity.name, id)) {
    const message = `A ${entity.name} with this id exists already.`;
    const finding = { rule: 'duplicate_id', field: 'id', value: id, message };
    if (draft.actor.kind !== 'agent' || draft.readableRecord(entity.name, id))
      findings.deny('check', finding);
    else draft.revealingDenial ??= denial('check', { ...finding, owner: entity.name });
  } else if (draft.actor.kind === 'agent' && !entity.table && isReferredTo(draft, entity, id)) {
    // Only an erasure leaves such references. A new record would take them over, and pass the rules that they now fail.
    const message = `This id cannot be used for a new ${entity.name}.`;
    const finding = { rule: 'referenced', field: 'id', value: id, message, owner: entity.name };
    draft.revealingDenial ??= denial('check', finding);
  }
}

/** Call it once the delete is among the draft's writes, so that a reference to itself does not count. */
export function checkUnreferenced({ draft, entity, id, findings }: Candidate): void {
  if (!isReferredTo(draft, entity, id)) return;
  const message = `Other records still refer to this ${entity.name}.`;
  findings.deny('check', { rule: 'referenced', field: 'id', value: id, message });
}

function isReferredTo(draft: Draft, { name, referredBy }: Entity, id: string): boolean {
  // All are counted, so that they load in one round.
  return referredBy
    .map((source) => referrerCount(draft, source, { entity: name, id }))
    .some((count) => count !== 0);
}

function referrerCount(draft: Draft, source: Entity['referredBy'][number], target: Reference): number {
  const field = draft.contract.entities.get(source.entity)?.fields.get(source.field);
  if (!field) return 0;
  const term = referenceTerm(source.entity, field, target);
  let count = draft.load('referrers', term);
  if (count >= maxReferrersCounted) return count;
  const refers = (data: Values | undefined): number =>
    Number(
      referencesIn(field.shape, data && own(data, field.name)).some(
        ({ entity, id }) => id === target.id && entity === target.entity,
      ),
    );
  for (const write of [...draft.state.uncommitted, ...draft.writes]) {
    if (write.entity !== source.entity) continue;
    count += (write.operation === 'delete' ? 0 : refers(write.data)) - refers(write.before);
  }
  return count;
}
