import type { NamedAction, Role } from '../contract.js';
import type { Report } from '../report.js';
import type { ActionOutline } from './action-outline.js';
import { readChecks } from './checks.js';
import { readEffects } from './effects.js';
import { readEntityRules } from './entity-rules.js';
import { readLets } from './lets.js';
import type { Scope } from './scope.js';

export function readAction(
  { input: outline, description, keys }: ActionOutline,
  scope: Scope,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): NamedAction {
  const input = {
    ...readEntityRules(outline, scope, roles, report),
    drawnBy: [],
    referredBy: [],
    indexedFields: [],
  };
  const defined = new Map([...outline.fields].map(([name, { at }]) => [name, at]));
  const { lets, environment } = readLets(keys.let, scope.forRule(outline), defined, report);
  const action: NamedAction = {
    kind: 'named',
    name: outline.name,
    ...(description && { description }),
    input,
    facts: [],
    calls: [],
    lets,
    checks: readChecks(keys.checks, 'an action', environment, roles, report),
    effects: readEffects(
      keys.effects,
      { entities: scope.entities, input: outline, defined, environment },
      report,
    ),
  };
  report.places.set(action, outline.at).set(input, outline.at);
  return action;
}
