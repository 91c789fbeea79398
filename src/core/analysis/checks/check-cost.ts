import { costOf } from '../../expression/cost.js';
import type { Expression } from '../../expression/expression.js';
import { maxLengthOf, weightOf } from '../../expression/type.js';
import { maxCallsPerAction, maxDecisionSteps, maxWritesPerAction } from '../../contract/bounds.js';
import type { Contract, Entity, NamedAction, Operation, Repetition } from '../../contract/contract.js';
import type { Report } from '../../contract/report.js';
import { typeOfShape } from '../../contract/shape-type.js';
import { counted, quoted } from '../../contract/wording.js';
import { assignedIn } from '../../contract/expressions.js';
import { evaluatedBy, toldBy } from '../../contract/template.js';

/** Nested collections multiply out to far more than a request can fill. */
const maxFieldSteps = 500_000;

/** Every other writer waits while a proposal is decided, so the whole is bounded, and not only each expression. */
export function checkCost(contract: Contract, report: Report): void {
  const known = new Map<string, number>();
  const stepsOfWrite = (name: string, operation: Operation): number => {
    const [entity, key] = [contract.entities.get(name), `${name}.${operation}`];
    const steps = known.get(key) ?? (entity ? stepsOfRules(contract, entity, operation) : 0);
    known.set(key, steps);
    return steps;
  };
  const reported = new Set<object>();
  for (const action of contract.actions.values()) {
    const [subject, steps] =
      action.kind === 'named'
        ? [action, stepsOfAction(contract, action, stepsOfWrite)]
        : [action.entity, stepsOfWrite(action.entity.name, action.operation)];
    const at = report.places.get(subject);
    if (steps <= maxDecisionSteps || !at || reported.has(subject)) continue;
    reported.add(subject);
    report.add(at, {
      code: 'too_costly',
      message: `On the largest input, ${quoted(action.name)} could take ${counted(Math.ceil(steps), 'step')} in all; the limit is ${counted(maxDecisionSteps, 'step')}.`,
      hint: 'Lower the `max_length` of its lists, or move what is the same for every item of a `for_each` into a `let`.',
    });
  }
}

function stepsOfAction(
  contract: Contract,
  { input, facts, lets, checks, effects, calls, returns }: NamedAction,
  stepsOfWrite: (entity: string, operation: Operation) => number,
): number {
  return sum([
    stepsOfRules(contract, input, 'create'),
    stepsOf([...lets.values(), ...checks.flatMap(evaluatedBy), ...(returns?.values() ?? [])]),
    // What the caller is told is worked out again, from what it may see.
    toldBy({ checks, returns }).length > 0 ? stepsOf([...lets.values()]) : 0,
    ...facts.map(({ args, scope }) => stepsOf([...assignedIn(args), scope])),
    ...effects.map((effect) => {
      const own = stepsOf([effect.target, ...assignedIn(effect.set)]);
      return stepsOfLoop(effect, maxWritesPerAction, own + stepsOfWrite(effect.entity, effect.operation));
    }),
    ...calls.map((call) => stepsOfLoop(call, maxCallsPerAction, stepsOf(assignedIn(call.args)))),
  ]);
}

/** `when` is asked of every item, but the run that passes `maxRuns` ends the loop. */
function stepsOfLoop({ forEach, when }: Repetition, maxRuns: number, stepsOfRun: number): number {
  const items = forEach ? maxLengthOf(forEach.list.node.type) : 1;
  return stepsOf([forEach?.list]) + items * stepsOf([when]) + Math.min(items, maxRuns) * stepsOfRun;
}

/** Each write also compares, hashes and stores the whole record. */
function stepsOfRules({ limits }: Contract, { name, fields, checks }: Entity, operation: Operation): number {
  const ofFields = [...fields.values()].flatMap(({ bind, assert, transitions }) => [
    bind,
    assert,
    ...(operation === 'update' ? (transitions?.moves ?? []).map(({ when }) => when) : []),
  ]);
  return sum([
    ...[...fields.values()].map(({ shape }) => Math.min(weightOf(typeOfShape(shape)), maxFieldSteps)),
    operation === 'delete' ? 0 : stepsOf(ofFields),
    stepsOf(checks.filter(({ on }) => on.includes(operation)).flatMap(evaluatedBy)),
    stepsOf(
      limits.flatMap(({ sources }) => sources.flatMap((each) => (each.subject === name ? each.per : []))),
    ),
  ]);
}

function stepsOf(expressions: readonly (Expression | undefined)[]): number {
  return sum(expressions.map((expression) => (expression ? costOf(expression.node) : 0)));
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
