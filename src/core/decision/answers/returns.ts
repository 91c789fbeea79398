import type { Contract, NamedAction } from '../../contract/contract.js';
import type { Origin, Origins } from '../../fence/fence.js';
import type { JsonObject } from '../../values/json.js';
import { charactersOf, own, type Value } from '../../values/value.js';
import type { Decision, Returned } from '../decision.js';
import type { Draft } from '../draft.js';
import { callerViewOf, hidden } from './caller-view.js';
import { showValue } from './show-value.js';

const maxReturnedCharacters = 1024 * 1024;

/** Those of an action's `returns` that its caller may see. A held proposal shows nothing of what it would write. */
export function returnedBy(draft: Draft, action: NamedAction): Returned | undefined {
  if (!action.returns || draft.approving) return undefined;
  const locals = new Map<string, Value>();
  draft.writes.forEach(({ id }, place) => {
    const effect = draft.steps[place]?.effect;
    if (effect && 'set' in effect && effect.named) locals.set(effect.named, id);
  });
  const view = callerViewOf(draft);
  const names = view.ofStep(action, { locals });
  const values: Record<string, Value> = {};
  const untrusted: Record<string, Origin> = {};
  let room = maxReturnedCharacters;
  for (const [name, expression] of action.returns) {
    const seen = view.see(expression, names, draft.holds.length > 0 ? 'unwritten' : 'written');
    if (seen === hidden || seen.value === undefined || charactersOf(seen.value) > room) continue;
    room -= charactersOf(seen.value);
    values[name] = seen.value;
    const origin = seen.origin?.();
    if (origin) untrusted[name] = origin;
  }
  return { values, untrusted };
}

export interface PresentedReturns {
  readonly returns?: JsonObject;
  readonly untrusted?: Origins;
  readonly withheld?: readonly string[];
}

export function presentReturns(
  { actions }: Contract,
  { action: name, outcome, returned }: Pick<Decision, 'action' | 'outcome' | 'returned'>,
): PresentedReturns {
  const action = returned && outcome !== 'denied' ? actions.get(name ?? '') : undefined;
  if (!returned || action?.kind !== 'named' || !action.returns) return {};
  const { values, untrusted } = returned;
  const shown = [...action.returns].flatMap(([key, { node }]) => {
    const value = own(values, key);
    return value === undefined ? [] : [[key, showValue(node.type, value)] as const];
  });
  const withheld = [...action.returns.keys()].filter((key) => !Object.hasOwn(values, key));
  return {
    returns: Object.fromEntries(shown),
    ...(Object.keys(untrusted).length > 0 && { untrusted }),
    ...(withheld.length > 0 && { withheld }),
  };
}
