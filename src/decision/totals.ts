import type { Draw, Entity } from '../contract/contract.js';
import { addNumbers, subtractNumbers } from '../expression/addition.js';
import { canonicalDecimal } from '../expression/decimal.js';
import { compareNumbers } from '../expression/ordering.js';
import { own, type Values } from '../expression/value.js';
import type { Write } from './decision.js';
import type { Draft } from './draft.js';

/** Each drawing field keeps its own total, so that one added later can be computed by itself. */
export function totalKey(draw: Draw, anchorId: string): string {
  // No record holds what actions drew, so they share a total that outlives their names.
  const drawer = draw.fact || draw.byAction ? '' : `${draw.entity}.${draw.field}`;
  return `${drawer}>${draw.anchorEntity}.${draw.anchorField}/${anchorId}`;
}

/** Every total that counts against the same field of the anchor. */
export function drawsSharing(draft: Draft, { anchorEntity, anchorField }: Draw): Draw[] {
  const draws = draft.contract.entities.get(anchorEntity)?.drawnBy ?? [];
  return draws.filter((draw) => draw.anchorField === anchorField);
}

/** Adds the write's increases to their totals. Call it once the write is among the draft's. */
export function drawDown(draft: Draft, entity: Entity, write: Write): void {
  for (const draw of entity.draws) {
    const { field, reference, anchorField } = draw;
    const value = own(write.data, field) as string | undefined;
    if (value?.startsWith('-')) {
      draft.deny('limit', { rule: 'draws_down', field, value, message: `${field} cannot be negative.` });
      continue;
    }
    const increase = increaseOf(write, field);
    if (!increase) continue;
    const fact = draw.fact && (own(write.data, reference) as Values);
    const anchorId = (fact ? own(fact, 'id') : own(write.data, reference)) as string;
    const key = totalKey(draw, anchorId);
    const total = addNumbers(increase, draft.load('totals', key));
    draft.updates.set('totals', key, total);
    if (
      fact ? compareNumbers(total, numberAt(fact, anchorField)) <= 0 : isCovered(draft, draw, anchorId, total)
    )
      continue;
    const message = `${field} is more than is left of ${reference}.${anchorField}.`;
    draft.deny('limit', { rule: 'draws_down', field, value, message });
  }
}

/** Only increases count: a decrease or a delete gives nothing back. */
export function increaseOf({ data, before }: Write, field: string): string | undefined {
  const increase = subtractNumbers(numberAt(data, field), before ? numberAt(before, field) : '0');
  return increase === '0' || increase.startsWith('-') ? undefined : increase;
}

/** An anchor is not lowered below what was drawn, nor deleted and made again with less. */
export function keepAnchorsCovered(draft: Draft, entity: Entity, { id, data, before }: Write): void {
  for (const draw of new Map(entity.drawnBy.map((each) => [each.anchorField, each])).values()) {
    const field = draw.anchorField;
    if (
      (before && compareNumbers(numberAt(data, field), numberAt(before, field)) >= 0) ||
      isCovered(draft, draw, id)
    )
      continue;
    const message = `${field} cannot be less than what has been drawn against it.`;
    draft.deny('limit', { rule: 'draws_down', field, value: own(data, field), message });
  }
}

/** `ownTotal` is this draw's total, if the caller has it at hand. */
function isCovered(draft: Draft, draw: Draw, anchorId: string, ownTotal?: string): boolean {
  const sharing = drawsSharing(draft, draw);
  const drawn =
    ownTotal !== undefined && sharing.length === 1
      ? ownTotal
      : [...new Set(sharing.map((each) => totalKey(each, anchorId)))].reduce(
          (sum, key) => addNumbers(sum, draft.load('totals', key)),
          '0',
        );
  const anchor = draft.record(draw.anchorEntity, anchorId);
  return (
    anchor !== null && (drawn === '0' || compareNumbers(drawn, numberAt(anchor.data, draw.anchorField)) <= 0)
  );
}

/** Text that is no number throws, which denies: comparing its characters could let anything through. */
function numberAt(data: Values, field: string): string {
  return canonicalDecimal((own(data, field) as string | undefined) ?? '0');
}
