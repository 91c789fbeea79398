import { hash } from 'node:crypto';
import { holds, type Actor } from './actor.js';
import type { Decision } from './decision.js';
import type { Draft } from './draft.js';
import type { Denial } from './findings.js';
import { missingKeys, type Undecided } from './missing.js';
import type { FreezeTarget } from './state/state.js';
import { conclude, refuse } from './verdict.js';

export type { Freeze, FreezeTarget } from './state/state.js';

export const freezeGrant = 'agents.freeze';

export const everyAgent: FreezeTarget = { actor: null, agent: null };
export const everybody: FreezeTarget = { ...everyAgent, everybody: true };

export function freezeId({ actor, agent, everybody }: FreezeTarget): string {
  return hash('sha256', JSON.stringify(everybody ? 'everybody' : [actor, agent])).slice(0, 32);
}

const everyAgentId = freezeId(everyAgent);
const everybodyId = freezeId(everybody);
const idsByActor = new WeakMap<Actor, string[]>();

// A token that names no agent must not be taken for "any agent".
function targetOf({ id, agent }: Pick<Actor, 'id' | 'agent'>): FreezeTarget {
  return { actor: id, agent: agent ?? '' };
}

/** The ids of the freezes that would each stop this agent. */
export function freezeIdsFor(agent: Pick<Actor, 'id' | 'agent'>, hasTenants = true): string[] {
  const own = targetOf(agent);
  const ids = [own, { actor: null, agent: own.agent }, { actor: own.actor, agent: null }].map(freezeId);
  return hasTenants ? [...ids, everyAgentId, everybodyId] : [...ids, everyAgentId];
}

export function frozenDenial(draft: Draft): Denial | undefined {
  const { actor } = draft;
  if (actor.kind !== 'agent') return undefined;
  let ids = idsByActor.get(actor);
  if (!ids) {
    ids = freezeIdsFor(actor, actor.identity.tenant !== undefined);
    idsByActor.set(actor, ids);
  }
  let isFrozen = false;
  // All are asked for, so that they load in one round.
  for (const id of ids) if (draft.load('freezes', id)) isFrozen = true;
  if (!isFrozen) return undefined;
  const message = 'This agent is frozen until a person lifts the freeze. Stop, and tell the user.';
  return { rule: 'frozen', field: null, message };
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
export function setFreeze(draft: Draft, target: FreezeTarget, lift: boolean): Decision | Undecided {
  const action = lift ? 'agents:lift' : 'agents:freeze';
  if (!target.everybody && !holds(draft.actor, freezeGrant)) {
    const message = `This ${draft.actor.kind} token does not hold ${freezeGrant}.`;
    return refuse(draft, action, 'authz', { rule: 'grant', field: null, message });
  }
  const id = freezeId(target);
  const freeze = draft.load('freezes', id) ?? {
    ...target,
    at: draft.now,
    decision: draft.id,
    rule: null,
    by: draft.actor.id,
  };
  if (draft.missingKeys.length > 0) return missingKeys(draft.missingKeys);
  draft.updates.set('freezes', id, lift ? null : freeze);
  return { ...conclude(draft, action, { outcome: 'allowed', findings: [] }), freeze: target };
}
