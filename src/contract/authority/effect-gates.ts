import type { NamedAction, Repetition } from '../contract.js';
import { enforces, outcomesUnaided } from './gates.js';

/** True only if one of the action's checks provably stops every proposal of an agent, or holds it for a person. */
export function isActionGated({ checks }: NamedAction): boolean {
  return checks.some((check) => enforces(check) && !outcomesUnaided(check.assert.node, false).holds);
}

/** True only if the effect provably never runs for an agent without a person. Its entity's own gates are `isGated`. */
export function isEffectGated(action: NamedAction, { when }: Repetition): boolean {
  return isActionGated(action) || (when !== undefined && !outcomesUnaided(when.node, true).holds);
}
