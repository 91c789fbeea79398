import type { Draw, Entity } from '../contract/contract.js';
import { Decimal } from '../expression/decimal.js';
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
    const total = increase.plus(draft.load('totals', key));
    draft.updates.set('totals', key, total.toFixed());
    if (fact ? total.lte(numberAt(fact, anchorField)) : isCovered(draft, draw, anchorId)) continue;
    const message = `${field} is more than is left of ${reference}.${anchorField}.`;
    draft.deny('limit', { rule: 'draws_down', field, value, message });
  }
}

/** Only increases count: a decrease or a delete gives nothing back. */
export function increaseOf({ data, before }: Write, field: string): Decimal | undefined {
  const increase = before ? numberAt(data, field).minus(numberAt(before, field)) : numberAt(data, field);
  return increase.isNegative() || increase.isZero() ? undefined : increase;
}

/** An anchor is not lowered below what was drawn, nor deleted and made again with less. */
export function keepAnchorsCovered(draft: Draft, entity: Entity, { id, data, before }: Write): void {
  for (const draw of new Map(entity.drawnBy.map((each) => [each.anchorField, each])).values()) {
    const field = draw.anchorField;
    if ((before && numberAt(data, field).gte(numberAt(before, field))) || isCovered(draft, draw, id))
      continue;
    const message = `${field} cannot be less than what has been drawn against it.`;
    draft.deny('limit', { rule: 'draws_down', field, value: own(data, field), message });
  }
}

function isCovered(draft: Draft, draw: Draw, anchorId: string): boolean {
  const keys = new Set(drawsSharing(draft, draw).map((each) => totalKey(each, anchorId)));
  const totals = [...keys].map((key) => new Decimal(draft.load('totals', key)));
  const drawn = totals.reduce((sum, total) => sum.plus(total));
  const anchor = draft.record(draw.anchorEntity, anchorId);
  return anchor !== null && (drawn.isZero() || drawn.lte(numberAt(anchor.data, draw.anchorField)));
}

function numberAt(data: Values, field: string): Decimal {
  return new Decimal((own(data, field) as string | undefined) ?? 0);
}
