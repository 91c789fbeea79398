/** Deciding an erasure. What it covers is removed after the commit, in src/store/erasure. */
import { blocksBy } from '../analysis/anchors/blocks.js';
import { holds } from './actor.js';
import { unexpired } from './approval/held.js';
import { endHeld } from './approval/review.js';
import type { Decision, ErasureTarget, Unchanged } from './decision.js';
import type { DecisionContext, Draft } from './draft.js';
import { missingKeys, type Undecided } from './missing.js';
import { recordKey, type State } from './state/state.js';
import { lastWriteTo } from './undo/undo.js';
import { conclude, refuse } from './verdict.js';

export const eraseGrant = 'audit.erase';
export const eraseAction = 'audit:erase';
/** The rule that ends a held proposal which an erasure covers. */
export const erasedRule = 'erased';

/**
 * No rule of the entity can refuse it, nor a record that refers to this one: a rule that reads through such a
 * reference then fails to evaluate, and so denies. A rule that a missing record satisfies would pass instead,
 * so that takes the caller's word. No total or limit is touched.
 */
export function erase(draft: Draft, target: ErasureTarget): Decision | Undecided {
  if (!holds(draft.actor, eraseGrant)) {
    const message = `This ${draft.actor.kind} token does not hold ${eraseGrant}.`;
    return refuse(draft, eraseAction, 'authz', { rule: 'grant', field: null, message });
  }
  if ('entity' in target) {
    const key = recordKey(target.entity, target.id);
    const old = draft.load('records', key);
    if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
    const version = ((old ?? lastWriteTo(draft, target))?.version ?? 0) + 1;
    if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
    const staysInTable = target.keepRow && draft.contract.entities.get(target.entity)?.table;
    if (old && !staysInTable) {
      const blocks = target.liftBlocks ? [] : blocksBy(draft.contract, target.entity);
      const [block, ...others] = new Set(blocks.map(({ title }) => title));
      if (block !== undefined) {
        const rules = others.length > 0 ? `${block}, like ${others.length} more,` : block;
        const message = `${rules} may hold agents back only while this ${target.entity} exists. To erase it all the same, send lift_blocks.`;
        return refuse(draft, eraseAction, 'check', { rule: 'lifts_block', field: null, message });
      }
      draft.write({ ...old, operation: 'delete', version, before: old.data });
    }
    draft.updates.set('baselines', key, null);
    return { ...allowed(draft), erasure: { target, last: old ?? undefined, version } };
  }
  return { ...allowed(draft), erasure: { target } };
}

/** Ends a held proposal that an erasure covers. */
export function withdraw(
  id: string,
  state: State,
  { now }: DecisionContext,
): Decision | Undecided | Unchanged {
  const held = state.get('held', id);
  if (!held) return held === null ? { kind: 'unchanged', id } : missingKeys([{ table: 'held', key: id }]);
  const { userName } = held.identity;
  const inbox = state.get('inboxes', userName);
  if (!inbox) return missingKeys([{ table: 'inboxes', key: userName }]);
  const made = { verdict: 'expire', by: null, rules: [] } as const;
  const decision = endHeld(held, made, erasedRule, 'It held data that has been erased.');
  const others = unexpired(inbox, now).filter((entry) => entry.id !== id);
  decision.updates.set('inboxes', userName, others);
  return decision;
}

function allowed(draft: Draft): Decision {
  return conclude(draft, eraseAction, { outcome: 'allowed', findings: [] });
}
