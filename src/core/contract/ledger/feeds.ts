import type { Expression } from '../../expression/expression.js';
import type { Assignment, NamedAction } from '../contract.js';

/** The entities' fields that an action's effects compute from one of its inputs. */
export function fieldsFedBy(action: NamedAction, input: string): { entity: string; field: string }[] {
  const reads = readerOf(action, input);
  return action.effects.flatMap(({ entity, set }) =>
    [...set].filter(([, assignment]) => reads(assignment)).map(([field]) => ({ entity, field })),
  );
}

/**
 * Where an action's input, or with no input the action itself, turns up again: as a limit's source,
 * such as `payment.amount` or `payment.create`, or as a call, such as `call psp.refund`.
 */
export function feedsOf(action: NamedAction, input: string): string[] {
  const reads = readerOf(action, input);
  const written = input
    ? fieldsFedBy(action, input).map(({ entity, field }) => `${entity}.${field}`)
    : action.effects.map(({ entity, operation }) => `${entity}.${operation}`);
  const called = action.calls.filter(({ args }) => !input || [...args.values()].some(reads));
  return [...new Set([...written, ...called.map(({ operation }) => `call ${operation.name}`)])];
}

function readerOf({ lets }: NamedAction, input: string): (assignment: Assignment) => boolean {
  const known = new Map([[input, true]]);
  const reads = ({ variables }: Expression): boolean =>
    [...variables].some((name) => {
      const definition = lets.get(name);
      if (definition && !known.has(name)) known.set(name, reads(definition));
      return known.get(name) === true;
    });
  return ({ value }) => reads(value);
}
