/** Brings the input of a `forward` action into the form that its rules judge. */
import type { Contract, Field, NamedAction, Part, Shape } from '../../contract/contract.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { parseJson } from '../../values/parse.js';
import { own } from '../../values/value.js';
import type { Proposal } from '../decision.js';

const renamedByAction = new WeakMap<NamedAction, readonly Field[]>();
const ruledByAction = new WeakMap<NamedAction, readonly Field[]>();

/** The proposal with each input under the name by which rules know it, such as `dry_run` for `dry-run`. */
export function withRuleNames({ actions }: Contract, proposal: Proposal): Proposal {
  const action = actions.get(proposal.action);
  if (action?.kind !== 'named') return proposal;
  const renamed = renamedByAction.get(action) ?? [...action.input.fields.values()].filter(({ key }) => key);
  renamedByAction.set(action, renamed);
  if (renamed.length === 0) return proposal;
  const given = new Map(Object.entries(proposal.input));
  for (const { name, key = name } of renamed) {
    // With both spellings, the one that is left over is an unknown field.
    if (given.has(key) && !given.has(name)) given.set(name, given.get(key) ?? null).delete(key);
  }
  return { ...proposal, input: Object.fromEntries(given) };
}

/** Where a rule reads an input, its default is filled in here and judged, and not left to the other system. */
export function withRuledDefaults(contract: Contract, action: NamedAction, input: JsonObject): JsonObject {
  let ruled = ruledByAction.get(action);
  if (!ruled) ruledByAction.set(action, (ruled = ruledDefaultsOf(contract, action)));
  return ruled.length === 0 ? input : filledIn(ruled, input);
}

function ruledDefaultsOf({ limits }: Contract, action: NamedAction): Field[] {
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
  return fields.filter((field) => !field.bind && holdsDefault(field) && isRuled(field));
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
  return shape.type === 'object' ? filledIn([...shape.fields.values()], json) : json;
}

function filledIn(parts: readonly Part[], json: JsonObject): JsonObject {
  const members = parts.flatMap((part): [string, Json][] => {
    const member = orDefault(part, own(json, part.name));
    return member === undefined ? [] : [[part.name, member]];
  });
  return { ...json, ...Object.fromEntries(members) };
}
