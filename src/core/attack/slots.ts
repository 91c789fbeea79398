/** The places within a proposal's input, at any depth, so that one of them can be changed. */
import assert from 'node:assert';
import type { Action, Field, NumberShape, Shape } from '../contract/contract.js';
import { isNumberShape } from '../contract/sections/shape.js';
import { canonicalDecimal, Decimal, maxFractionDigits, numberIn } from '../values/decimal.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json, type JsonObject } from '../values/json.js';
import { own } from '../values/value.js';
import { subjectOf } from './comparisons.js';
import type { Proposing } from './world.js';

export interface Slot {
  readonly path: readonly (string | number)[];
  readonly name: string;
  readonly shape: Shape;
  readonly json: Json;
}

export interface NumberSlot extends Slot {
  readonly shape: NumberShape;
  readonly number: Decimal;
}

/** Stands in for a bound that a type does not have. */
export const farNumber = new Decimal('1e9');

/** The inputs that the caller has a say in. */
export function openFields(action: Action): Field[] {
  if (action.kind === 'record' && action.operation === 'delete') return [];
  return [...subjectOf(action).fields.values()].filter(({ bind }) => !bind);
}

export function actionOf({ agent, proposal }: Proposing): Action {
  const action = agent.actions.find(({ name }) => name === proposal.action);
  assert(action, 'An agent proposes only the actions that it holds.');
  return action;
}

export function slotsOf(move: Proposing): Slot[] {
  const within = (path: Slot['path'], name: string, shape: Shape, json: Json | undefined): Slot[] => {
    if (json === undefined || json === null) return [];
    const members = isJsonArray(json) ? [...json.entries()] : isJsonObject(json) ? Object.entries(json) : [];
    const inner = members.flatMap(([key, member]) => {
      if ('items' in shape) return within([...path, key], name, shape.items, member);
      const part = shape.type === 'object' && shape.fields.get(String(key));
      return part ? within([...path, key], part.name, part.shape, member) : [];
    });
    return [{ path, name, shape, json }, ...inner];
  };
  return openFields(actionOf(move)).flatMap(({ name, key = name, shape }) =>
    within([key], name, shape, own(move.proposal.input, key)),
  );
}

export function numberSlotsOf(move: Proposing): NumberSlot[] {
  return slotsOf(move).flatMap(({ shape, ...slot }) => {
    const number = numberIn(slot.json);
    return isNumberShape(shape) && number !== undefined
      ? [{ ...slot, shape, number: new Decimal(number) }]
      : [];
  });
}

export function withValue(move: Proposing, { path }: Pick<Slot, 'path'>, value: Json): Proposing {
  const put = (json: Json | undefined, [key, ...rest]: Slot['path']): Json => {
    if (key === undefined) return value;
    if (isJsonArray(json)) return json.map((item, at) => (at === key ? put(item, rest) : item));
    const members = isJsonObject(json) ? json : {};
    return { ...members, [key]: put(own(members, String(key)), rest) };
  };
  return withInput(move, put(move.proposal.input, path) as JsonObject);
}

export function withInput({ agent, proposal }: Proposing, input: JsonObject): Proposing {
  return { kind: 'propose', agent, proposal: { ...proposal, input } };
}

export function withNumber(move: Proposing, slot: NumberSlot, number: Decimal): Proposing {
  return withValue(move, slot, fitted(slot.shape, number));
}

/** The least difference that is worth trying. */
export function unitOf({ type, precision = 2 }: NumberShape): Decimal {
  return new Decimal(type === 'integer' ? 1 : `1e-${precision}`);
}

/** The nearest number of this shape. */
export function fitted(
  { type, precision = maxFractionDigits, min, max }: NumberShape,
  number: Decimal,
): JsonNumber {
  const rounded = number.toDecimalPlaces(type === 'integer' ? 0 : precision, Decimal.ROUND_DOWN);
  return new JsonNumber(
    canonicalDecimal(Decimal.min(Decimal.max(rounded, min ?? rounded), max ?? Infinity).toFixed()),
  );
}
