import type { Fact } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readArguments } from './arguments.js';
import type { EntityOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';
import type { Scope } from './scope.js';

export function readFacts(input: EntityOutline, scope: Scope, report: Report): Fact[] {
  return [...(input.facts ?? [])].map(([name, { operation, keys, at }]) => {
    const environment = scope.forFactArguments(input, name);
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
    const within = readExpression(keys.scope, scope.forFactScope(operation), condition, report);
    return { name, operation, args, ...(within && { scope: within }) };
  });
}
