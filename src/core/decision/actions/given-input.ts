/** Brings the input of a `forward` action into the form that its rules judge. */
import type { Contract, Field, NamedAction, Shape } from '../../contract/contract.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { parseJson } from '../../values/parse.js';
import { own } from '../../values/value.js';

interface Adjustments {
  /** Rules know these by another name than callers do. */
  readonly renamed: readonly Field[];
  /** A rule reads these, so a default is filled in here and judged, and not left to the other system. */
  readonly ruled: readonly Field[];
}

const known = new WeakMap<NamedAction, Adjustments>();

export function givenInput(contract: Contract, action: NamedAction, input: JsonObject): JsonObject {
  let adjustments = known.get(action);
  if (!adjustments) known.set(action, (adjustments = adjustmentsOf(contract, action)));
  const { renamed, ruled } = adjustments;
  if (renamed.length + ruled.length === 0) return input;
  const given = new Map(Object.entries(input));
  for (const { name, key = name } of renamed) {
    // With both spellings, the one that is left over is an unknown field.
    if (!given.has(key) || given.has(name)) continue;
    given.set(name, given.get(key) ?? null).delete(key);
  }
  for (const field of ruled) {
    const json = orDefault(field, given.get(field.name));
    if (json !== undefined) given.set(field.name, json);
  }
  return Object.fromEntries(given);
}

function adjustmentsOf({ limits }: Contract, action: NamedAction): Adjustments {
  const fields = [...action.input.fields.values()];
  const sources = limits.flatMap((limit) => limit.sources).filter(({ subject }) => subject === action.name);
  const keys = sources.flatMap(({ per }) => per);
  const rules = [
    ...fields.flatMap(({ assert, bind }) => [assert, bind]),
    ...action.checks.map(({ assert }) => assert),
    ...action.lets.values(),
    ...action.facts.flatMap(({ args }) => [...args.values()].map(({ value }) => value)),
    ...action.effects.flatMap(({ target, when, forEach, set }) => [
      target,
      when,
      forEach?.list,
      ...[...set.values()].map(({ value }) => value),
    ]),
    ...keys,
  ];
  const read = new Set([
    ...rules.flatMap((rule) => [...(rule?.variables ?? [])]),
    ...sources.map(({ member }) => member.split(/[.[]/)[0]),
    ...action.input.draws.map(({ field }) => field),
  ]);
  const sent = action.calls.at(-1)?.operation.input.fields;
  const isRuled = ({ name, key = name, shape, assert }: Field): boolean =>
    assert !== undefined || read.has(name) || read.has('input') || sent?.get(key)?.shape !== shape;
  return {
    renamed: fields.filter(({ key }) => key !== undefined),
    ruled: fields.filter((field) => !field.bind && holdsDefault(field) && isRuled(field)),
  };
}

type Defaulted = Pick<Field, 'shape' | 'default'>;

function holdsDefault({ shape, default: preset }: Defaulted): boolean {
  if (preset !== undefined) return true;
  if ('items' in shape) return holdsDefault({ shape: shape.items });
  return shape.type === 'object' && [...shape.fields.values()].some(holdsDefault);
}

function orDefault({ shape, default: preset }: Defaulted, given: Json | undefined): Json | undefined {
  const json = given ?? (preset === undefined ? undefined : parseJson(preset));
  return json === undefined ? undefined : withDefaults(shape, json);
}

function withDefaults(shape: Shape, json: Json): Json {
  if (shape.type === 'list' && isJsonArray(json)) return json.map((item) => withDefaults(shape.items, item));
  if (!isJsonObject(json)) return json;
  if (shape.type === 'map')
    return Object.fromEntries(
      Object.entries(json).map(([key, item]) => [key, withDefaults(shape.items, item)]),
    );
  if (shape.type !== 'object') return json;
  const members = [...shape.fields.values()].flatMap((part): [string, Json][] => {
    const member = orDefault(part, own(json, part.name));
    return member === undefined ? [] : [[part.name, member]];
  });
  return { ...json, ...Object.fromEntries(members) };
}
