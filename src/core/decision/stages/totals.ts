import type { Contract, Draw } from '../../contract/contract.js';
import { addNumbers, canonicalDecimal, subtractNumbers } from '../../values/decimal.js';
import { compareNumbers } from '../../expression/compare.js';
import { own, type Values } from '../../values/value.js';
import type { Write } from '../decision.js';
import type { Draft } from '../draft.js';
import { anchorKey } from '../state/state.js';
import { sameValue, type Candidate } from './candidate.js';

const accountsByContract = new WeakMap<Contract, Map<Draw, readonly string[]>>();

/** The stored key of one account's total for one record, or for one id of a fact. Changing it needs a migration. */
export function accountKey(account: string, anchorId: string): string {
  return `>${account}/${anchorId}`;
}

/** The total that a draw adds to. All that draw on one anchor share it, and no publish moves it. */
export function totalKey(contract: Contract, draw: Draw, anchorId: string): string {
  return accountKey(accountsOf(contract, draw)[0] ?? '', anchorId);
}

/** All that has been drawn on the anchor, under this contract and the earlier ones, and by an application. */
export function drawnOn(draft: Draft, draw: Draw, anchorId: string): string {
  let drawn = isDrawnInTables(draft.contract, draw)
    ? draft.load('applicationDraws', anchorKey(draw.anchorEntity, draw.anchorField, anchorId))
    : '0';
  for (const account of accountsOf(draft.contract, draw))
    drawn = addNumbers(drawn, draft.load('totals', accountKey(account, anchorId)));
  return drawn;
}

export function isDrawnInTables({ entities }: Contract, { anchorEntity, anchorField }: Draw): boolean {
  const anchor = entities.get(anchorEntity);
  return (
    anchor?.table !== undefined &&
    anchor.drawnBy.some((draw) => draw.anchorField === anchorField && entities.get(draw.entity)?.table)
  );
}

/** The accounts whose totals count against the draw's anchor. New draws go to the first. */
export function accountsOf(contract: Contract, draw: Draw): readonly string[] {
  let known = accountsByContract.get(contract);
  if (!known) accountsByContract.set(contract, (known = new Map<Draw, readonly string[]>()));
  let accounts = known.get(draw);
  if (!accounts) {
    const { anchorEntity, anchorField } = draw;
    const entry = contract.ledger?.anchors.find(
      ({ owner, field }) => owner === anchorEntity && field === anchorField,
    );
    known.set(draw, (accounts = entry?.accounts ?? [`${anchorEntity}.${anchorField}`]));
  }
  return accounts;
}

/** Adds the write's increases to their totals. Call it once the write is among the draft's. */
export function drawDown({ draft, entity, findings }: Candidate, write: Write): void {
  for (const draw of entity.draws) {
    const { field, reference, anchorField } = draw;
    const value = own(write.data, field) as string | undefined;
    if (value?.startsWith('-') && value !== write.before?.[field]) {
      findings.deny('limit', { rule: 'draws_down', field, value, message: `${field} cannot be negative.` });
      continue;
    }
    const increase = drawnBy(write, draw);
    if (!increase) continue;
    const fact = draw.fact && (own(write.data, reference) as Values);
    const anchorId = (fact ? own(fact, 'id') : own(write.data, reference)) as string;
    const key = totalKey(draft.contract, draw, anchorId);
    const total = addNumbers(increase, draft.load('totals', key));
    draft.updates.set('totals', key, total);
    const isAll = accountsOf(draft.contract, draw).length === 1 && !isDrawnInTables(draft.contract, draw);
    const drawn = isAll ? total : drawnOn(draft, draw, anchorId);
    if (
      fact ? compareNumbers(drawn, numberAt(fact, anchorField)) <= 0 : isCovered(draft, draw, anchorId, drawn)
    )
      continue;
    const message = `${field} is more than is left of ${reference}.${anchorField}.`;
    findings.deny('limit', { rule: 'draws_down', field, value, message });
  }
}

/** What a write adds to its anchor's total. An application's row that had no anchor brings its whole amount. */
export function drawnBy(write: Write, { field, reference }: Draw): string | undefined {
  const { before, data } = write;
  const gainsAnchor = before && own(before, reference) === undefined && own(data, reference) !== undefined;
  return increaseOf(gainsAnchor ? { ...write, before: undefined } : write, field);
}

/** Only increases count: a decrease or a delete gives nothing back. */
export function increaseOf({ data, before }: Write, field: string): string | undefined {
  const increase = subtractNumbers(numberAt(data, field), before ? numberAt(before, field) : '0');
  return increase === '0' || increase.startsWith('-') ? undefined : increase;
}

/** An anchor is not lowered below what was drawn, nor deleted and made again with less. */
export function keepAnchorsCovered(
  { draft, entity, findings }: Candidate,
  { id, data, before }: Write,
): void {
  for (const draw of new Map(entity.drawnBy.map((each) => [each.anchorField, each])).values()) {
    const field = draw.anchorField;
    // It may be a stored value that is no number.
    if (before && sameValue(own(data, field), own(before, field))) continue;
    if (
      (before && compareNumbers(numberAt(data, field), numberAt(before, field)) >= 0) ||
      isCovered(draft, draw, id, drawnOn(draft, draw, id))
    )
      continue;
    const message = `${field} cannot be less than what has been drawn against it.`;
    findings.deny('limit', { rule: 'draws_down', field, value: own(data, field), message });
  }
}

function isCovered(draft: Draft, draw: Draw, anchorId: string, drawn: string): boolean {
  const anchor = draft.record(draw.anchorEntity, anchorId);
  return (
    anchor !== null && (drawn === '0' || compareNumbers(drawn, numberAt(anchor.data, draw.anchorField)) <= 0)
  );
}

/** Text that is no number throws, which denies: comparing its characters could let anything through. */
function numberAt(data: Values, field: string): string {
  return canonicalDecimal((own(data, field) as string | undefined) ?? '0');
}
