import { addNumbers, subtractNumbers } from '../../values/decimal.js';
import type { Context } from '../../expression/expression.js';
import { compareNumbers } from '../../expression/compare.js';
import { own } from '../../values/value.js';
import { withId } from './candidate.js';
import type { FindingWithValue, Write } from '../decision.js';
import type { Draft } from '../draft.js';
import { isDenial } from '../findings.js';
import { unexpired } from '../approval/held.js';
import { enforce } from './enforce.js';
import { edgeOf, metersOn, windowOf, type Window } from '../state/meter.js';
import { withoutOrigins } from '../origins/origins.js';
import { increaseOf } from './totals.js';
import { scopeOfLimit } from '../answers/messages.js';

export const maxOpenProposals = 100;

/** A window that the draft added to, and what a finding on it is about. */
interface TouchedWindow {
  readonly window: Window;
  readonly writes: { readonly write: Write; readonly field: string | null }[];
}

/** The stage's findings: on the totals that the writes drew on, on the contract's limits, and on open proposals. */
export function applyLimits(draft: Draft): readonly FindingWithValue[] {
  checkWindows(draft);
  const { findings, revealingDenial } = draft;
  if (findings.of('limit').some(isDenial)) return findings.of('limit');
  // This denial shows that a hidden record exists, so it is given only when there is no other.
  if (revealingDenial) return [revealingDenial];
  if (draft.holds.length > 0 && !draft.approving) checkOpenProposals(draft);
  return findings.of('limit');
}

function checkOpenProposals(draft: Draft): void {
  const inbox = unexpired(draft.load('inboxes', draft.actor.identity.userName), draft.now);
  if (inbox.filter(({ rejected }) => !rejected).length < maxOpenProposals) return;
  const message = `${maxOpenProposals} proposals for this user are waiting for approval already. Wait for those.`;
  draft.findings.deny('limit', { rule: 'open_proposals', field: null, message });
}

/** Counts the draft's input and writes, and then checks each window that they added to. */
function checkWindows(draft: Draft): void {
  if (draft.contract.limits.length === 0) return;
  const touched = new Map<string, TouchedWindow>();
  if (draft.input) count(draft, draft.input, touched);
  for (const write of draft.writes) count(draft, write, touched);
  for (const each of touched.values())
    if (compareNumbers(usedIn(draft, each.window), each.window.limit.max) > 0) exceed(draft, each);
}

/** One finding, on the last write. But each write has a say in who may approve. */
function exceed(draft: Draft, { window, writes }: TouchedWindow): void {
  const { limit, meters } = window;
  const usedBefore = (): string =>
    [...new Set(meters)].reduce(
      (used, meter) =>
        subtractNumbers(
          used,
          subtractNumbers(draft.load('meters', meter), draft.state.get('meters', meter) ?? '0'),
        ),
      usedIn(draft, window),
    );
  for (const { write, field } of 'when' in limit.enforcement ? writes : writes.slice(-1)) {
    enforce({ draft, findings: draft.findings }, limit, {
      stage: 'limit',
      owner: '',
      field,
      value: field === null ? undefined : own(write.data, field),
      context: contextOf(draft, write),
      scope: () => scopeOfLimit(draft, limit, write, usedBefore()),
    });
  }
}

function count(draft: Draft, write: Write, touched: Map<string, TouchedWindow>): void {
  const operation = write === draft.input ? '' : write.operation;
  // An hourly and a daily limit on one thing share a meter, which counts it once.
  const counted: string[] = [];
  for (const { limit, source, window: known } of metersOn(draft.contract, draft.actor, write.entity)) {
    const field = limit.measure === 'sum' ? source.member : null;
    const amount = field === null ? source.member === operation && '1' : increaseOf(write, field);
    if (!amount) continue;
    const window = known ?? windowOf(draft.contract, limit, source, contextOf(draft, write));
    const meter = window?.meters[limit.sources.indexOf(source)];
    if (!window || meter === undefined) {
      enforce({ draft, findings: draft.findings }, limit, {
        stage: 'limit',
        owner: '',
        field: null,
        context: contextOf(draft, write),
        failed: true,
      });
      continue;
    }
    if (!counted.includes(meter))
      draft.updates.set('meters', meter, addNumbers(amount, draft.load('meters', meter)));
    counted.push(meter);
    if (!known) noteNewIds(draft, window, meter);
    const writes = touched.get(window.id)?.writes ?? [];
    writes.push({ write, field });
    touched.set(window.id, { window, writes });
  }
}

/** A meter's key is a hash, so a store that makes ids of its own needs its parts to make it again. */
function noteNewIds(draft: Draft, { meters, names, values }: Window, meter: string): void {
  const name = names[meters.indexOf(meter)];
  const text = JSON.stringify(values);
  if (name && draft.newIds.some((id) => text.includes(id)))
    (draft.metersOfNewIds ??= new Map()).set(meter, { name, values });
}

function contextOf(draft: Draft, write: Write): Context {
  return draft.context((name) => {
    if (write === draft.input) return name === 'input' ? withoutOrigins(write.data) : own(write.data, name);
    return name === 'record' ? withId(write) : own(write.data, name);
  });
}

/** A meter only rises, so a window is two readings, however much it holds. */
function usedIn(draft: Draft, window: Window): string {
  const edge = edgeOf(window, draft.now);
  let used = carriedInto(draft, window.carried, edge);
  for (const meter of window.meters) used = addNumbers(used, risenSince(draft, edge, meter));
  return used;
}

function risenSince(draft: Draft, edge: string, meter: string): string {
  return subtractNumbers(draft.load('meters', meter), draft.load('pastMeters', `${edge}/${meter}`));
}

function carriedInto(draft: Draft, carried: Window['carried'], edge: string): string {
  let most = '0';
  for (const list of carried) {
    let used = '0';
    for (const { meter, emptyAtMs } of list)
      if (emptyAtMs > Date.parse(draft.now)) used = addNumbers(used, risenSince(draft, edge, meter));
    if (compareNumbers(used, most) > 0) most = used;
  }
  return most;
}

export function foreseeLimits(draft: Draft, subject: string, operation: string): void {
  for (const { limit, source, window } of metersOn(draft.contract, draft.actor, subject)) {
    if (!window || (limit.measure === 'count' && source.member !== operation)) continue;
    const edge = edgeOf(window, draft.now);
    for (const meter of window.meters) {
      draft.load('meters', meter);
      draft.load('pastMeters', `${edge}/${meter}`);
    }
    carriedInto(draft, window.carried, edge);
  }
}
