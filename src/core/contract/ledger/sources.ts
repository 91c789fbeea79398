/** How a limit's source is recognised from one contract to the next: by its name, or by what it writes and calls. */
import type { Expression } from '../../expression/expression.js';
import type { Assignment, Contract, NamedAction } from '../contract.js';
import { nameOfSource } from '../limit.js';
import type { Meter, MeterName } from './ledger.js';
import { subjectNamed } from './limit-key.js';

/** What a limit counts, with the other places in which the same amount turns up. */
export type Source = Omit<MeterName, 'serial'> & Pick<Meter, 'feeds'>;

/** The same source, or an action and what it writes. */
export function isSameFlow(a: Source, b: Source): boolean {
  const [first, second] = [nameOfSource(a), nameOfSource(b)];
  return first === second || a.feeds.includes(second) || b.feeds.includes(first);
}

export function isGone(contract: Contract, { measure, subject, member }: Source): boolean {
  const found = subjectNamed(contract, subject);
  return !found || (measure === 'sum' && !found.fields.has(member));
}

/**
 * Whether a source of the next contract counts what the meter did: in the same place, moved, or renamed. An old
 * name may linger after a rename, so the meter of a limit that `isLeaving` may have been renamed too.
 */
export function continues(next: Contract, source: Source, meter: Meter, isLeaving = false): boolean {
  const isAlike =
    (source.measure === 'sum' && source.subject === meter.subject) ||
    source.feeds.some((fed) => meter.feeds.includes(fed));
  return isSameFlow(source, meter) || (isAlike && (isLeaving || isGone(next, meter)));
}

/** A role that is gone may have been renamed to any other. */
export function sharesRoles(next: Contract, roles: readonly string[], earlier: readonly string[]): boolean {
  return earlier.length === 0 || earlier.some((role) => roles.includes(role) || !next.roles.has(role));
}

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
