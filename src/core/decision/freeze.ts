import { hash } from 'node:crypto';
import { holds, type Actor } from './actor.js';
import type { Draft } from './draft.js';
import type { FreezeTarget } from './state/freeze-target.js';

export type * from './state/freeze-target.js';

export const freezeGrant = 'agents.freeze';

export function freezeId({ actor, agent }: FreezeTarget): string {
  return hash('sha256', JSON.stringify([actor, agent])).slice(0, 32);
}

const idsByActor = new WeakMap<Actor, string[]>();

// A token that names no agent must not be taken for "any agent".
function targetOf({ id, agent }: Actor): FreezeTarget {
  return { actor: id, agent: agent ?? '' };
}

export function denyIfFrozen(draft: Draft): void {
  const { actor } = draft;
  if (actor.kind !== 'agent') return;
  let ids = idsByActor.get(actor);
  if (!ids) {
    const own = targetOf(actor);
    ids = [own, { ...own, actor: null }, { ...own, agent: null }, { actor: null, agent: null }].map(freezeId);
    idsByActor.set(actor, ids);
  }
  let isFrozen = false;
  // All four are asked for, so that they load in one round.
  for (const id of ids) if (draft.load('freezes', id)) isFrozen = true;
  if (!isFrozen) return;
  const message = 'This agent is frozen until a person lifts the freeze. Stop, and tell the user.';
  draft.deny('authz', { rule: 'frozen', field: null, message });
}

export function freezeActor(draft: Draft, rule: string): void {
  const target = targetOf(draft.actor);
  draft.updates.set('freezes', freezeId(target), {
    ...target,
    at: draft.now,
    decision: draft.id,
    rule,
    by: null,
  });
}

/** A freeze or a lift by hand. Freezing what is frozen keeps the first cause. */
export function setFreeze(draft: Draft, target: FreezeTarget, lift: boolean): void {
  if (!holds(draft.actor, freezeGrant)) {
    draft.deny('authz', {
      rule: 'grant',
      field: null,
      message: `This ${draft.actor.kind} token does not hold ${freezeGrant}.`,
    });
    return;
  }
  const id = freezeId(target);
  const freeze = draft.load('freezes', id) ?? {
    ...target,
    at: draft.now,
    decision: draft.id,
    rule: null,
    by: draft.actor.id,
  };
  draft.updates.set('freezes', id, lift ? null : freeze);
}
