import { withSteadyDefinitions } from '../../expression/check/definitions.js';
import type { Fact, NamedAction, Role } from '../contract.js';
import type { Report } from '../report.js';
import type { ActionOutline } from './action-outline.js';
import { readChecks } from './checks.js';
import type { Operations } from './connectors.js';
import { readEffects } from './effects.js';
import { readEntityRules } from './entity-rules.js';
import { readForwardedCall } from './forward.js';
import { readLets } from './lets.js';
import type { Declarations } from './declarations.js';
import { quoted } from '../wording.js';
import { readArguments } from './arguments.js';
import type { EntityOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';
import { readReturns } from './returns.js';

export function readAction(
  { input: outline, description, forward, keys }: ActionOutline,
  declarations: Declarations,
  operations: Operations,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): NamedAction {
  const defined = new Map([...outline.fields, ...(outline.facts ?? [])].map(([name, { at }]) => [name, at]));
  const { lets, environment } = readLets(keys.let, declarations.forRule(outline), defined, report);
  const withLets = { ...outline, definitions: environment.definitions };
  const input = {
    ...readEntityRules(withLets, declarations, roles, report),
    drawnBy: [],
    referredBy: [],
    indexedFields: [],
  };
  const afterWrites = withSteadyDefinitions(environment);
  const { effects, calls } = readEffects(
    keys.effects,
    { entities: declarations.entities, operations, input: outline, defined, environment: afterWrites },
    report,
  );
  const rules: NamedAction = {
    kind: 'named',
    name: outline.name,
    ...(description && { description }),
    input,
    facts: readFacts(outline, declarations, report),
    lets,
    checks: readChecks(
      declarations.checks.resolve(keys.checks, report),
      'an action',
      environment,
      roles,
      report,
    ),
    effects,
    calls: forward ? [...calls, readForwardedCall(forward, outline, environment, report)] : calls,
  };
  const action = { ...rules, ...readReturns(keys.returns, afterWrites, rules.effects, report) };
  report.places.set(action, outline.at).set(input, outline.at);
  return action;
}

function readFacts(input: EntityOutline, declarations: Declarations, report: Report): Fact[] {
  return [...(input.facts ?? [])].map(([name, { operation, keys, at }]) => {
    const environment = declarations.forFactArguments(input, name);
    const args = readArguments(keys.with, operation, { input, environment, at }, report);
    const chooser = [...args.values()]
      .flatMap(({ value }) => [...value.variables])
      .find((variable) => input.fields.has(variable));
    if (chooser && !keys.scope) {
      report.add(at, {
        code: 'fact_without_scope',
        message: `The input ${quoted(chooser)} chooses ${quoted(name)}, so the caller could name anything that ${quoted(operation.connector.name)} holds.`,
        hint: 'Say whose it must be, as in `scope: record.customer == actor.user_name`, or write `scope: true` if any will do.',
      });
    }
    const within = readExpression(keys.scope, declarations.forFactScope(operation), condition, report);
    return { name, operation, args, ...(within && { scope: within }) };
  });
}
