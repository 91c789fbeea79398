import type { NamedAction, Role } from '../contract.js';
import type { Report } from '../report.js';
import type { ActionOutline } from './action-outline.js';
import { readChecks } from './checks.js';
import type { Operations } from './connectors.js';
import { readEffects } from './effects.js';
import { readEntityRules } from './entity-rules.js';
import { readFacts } from './facts.js';
import { readLets } from './lets.js';
import type { Scope } from './scope.js';

export function readAction(
  { input: outline, description, keys }: ActionOutline,
  scope: Scope,
  operations: Operations,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): NamedAction {
  const input = {
    ...readEntityRules(outline, scope, roles, report),
    drawnBy: [],
    referredBy: [],
    indexedFields: [],
  };
  const defined = new Map([...outline.fields, ...(outline.facts ?? [])].map(([name, { at }]) => [name, at]));
  const { lets, environment } = readLets(keys.let, scope.forRule(outline), defined, report);
  const action: NamedAction = {
    kind: 'named',
    name: outline.name,
    ...(description && { description }),
    input,
    facts: readFacts(outline, scope, report),
    lets,
    checks: readChecks(keys.checks, 'an action', environment, roles, report),
    ...readEffects(
      keys.effects,
      { entities: scope.entities, operations, input: outline, defined, environment },
      report,
    ),
  };
  report.places.set(action, outline.at).set(input, outline.at);
  return action;
}
