import type { NamedAction } from '../../contract/contract.js';
import type { Context, Possibilities } from '../../expression/expression.js';
import type { Value } from '../../values/value.js';
import { authorizeCall, type RoleGrant } from '../stages/authz.js';
import { applyBindings } from '../stages/param-binding.js';
import { Candidate } from '../stages/candidate.js';
import { runChecks } from '../stages/check.js';
import type { Proposal } from '../decision.js';
import type { Draft } from '../draft.js';
import { runEffects } from './effects.js';
import { markOrigins, sourcesOfAction } from '../origins/mark-origins.js';
import { takeInput } from '../stages/shape.js';
import { drawDown } from '../stages/totals.js';

export function runNamedAction(
  draft: Draft,
  action: NamedAction,
  proposal: Proposal,
  grants: readonly RoleGrant[],
): void {
  authorizeCall(draft, grants);
  if (draft.denied) return;

  const input = new Candidate(draft, action.input, '', undefined);
  if (proposal.id !== undefined || proposal.unset.length > 0) {
    const message = 'This action takes no id or unset beside its input.';
    draft.deny('shape', { rule: 'unknown_field', field: null, message });
  }
  takeInput(input, { ...proposal, unset: [] });
  applyBindings(input, proposal, action.facts);
  if (!draft.reachesLimits() || draft.missingFacts.length > 0) return;

  const before = contextBefore(input, action);
  const broken = runChecks(input, action.checks, before);
  if (!draft.reachesLimits()) return;

  markOrigins(input, action);
  draft.input = input.toWrite();
  drawDown(draft, action.input, draft.input);
  runEffects(
    draft,
    action,
    sourcesOfAction(input, action, before),
    broken.some(({ enforcement }) => enforcement.effect === 'confirm'),
  );
}

/** The inputs and `let` values, on the records as they stood before the action. */
function contextBefore(input: Candidate, { lets }: NamedAction): Context {
  const { sight } = input.draft;
  const values = new Map<string, Value | undefined>();
  const possibilities = new Map<string, Possibilities | undefined>();
  const context = input.draft.context((name) => {
    const definition = lets.get(name);
    if (!definition) return input.get(name);
    const key = sight.inView(name);
    if (!values.has(key)) values.set(key, definition.evaluate(context));
    return values.get(key);
  }, 'before');
  context.possibilitiesOf = (name) => {
    const key = sight.inView(name);
    if (!possibilities.has(key)) possibilities.set(key, lets.get(name)?.possibilities?.(context));
    return possibilities.get(key);
  };
  return context;
}
