import type { Expression } from '../expression/expression.js';
import type { Assignment, Entity, NamedAction } from './contract.js';

export function assignedIn(assignments: ReadonlyMap<string, Assignment>): Expression[] {
  return [...assignments.values()].map(({ value }) => value);
}

/** All that decides which effects and calls an action makes, and what they write and send. */
export function effectExpressions({ effects, calls }: NamedAction): Expression[] {
  return [
    ...[...effects, ...calls].flatMap(({ when, forEach }) => [when, forEach?.list]),
    ...effects.map(({ target }) => target),
    ...[...effects.map(({ set }) => set), ...calls.map(({ args }) => args)].flatMap(assignedIn),
  ].filter((expression) => expression !== undefined);
}

/** The expressions that must be true of a record or an input: its checks, asserts and moves. */
export function conditionsOf({ checks, fields }: Entity): Expression[] {
  const ofFields = [...fields.values()].flatMap(({ assert, transitions }) => [
    assert,
    ...(transitions?.moves ?? []).map(({ when }) => when),
  ]);
  return [...checks.map(({ assert }) => assert), ...ofFields.filter((each) => each !== undefined)];
}
