/** Brings the input of a `forward` action into the form that its rules judge. */
import { isSentAsJson, type Assignment } from '../../contract/connector.js';
import type { Contract, Field, NamedAction, Part, Shape } from '../../contract/contract.js';
import type { Expression } from '../../expression/expression.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { parseJson } from '../../values/parse.js';
import { own } from '../../values/value.js';
import type { Proposal } from '../decision.js';

interface Forwarding {
  /** A rule concerns them, and they or their members have a default. */
  readonly defaulted: readonly Field[];
  /** A rule concerns them, and they are sent in a query, a form or a header. */
  readonly inText: readonly Field[];
  readonly clearable: readonly Field[];
}

const renamedByAction = new WeakMap<NamedAction, readonly Field[]>();
const forwardingByAction = new WeakMap<NamedAction, Forwarding>();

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
  const unset = proposal.unset.map((each) => renamed.find(({ key }) => key === each)?.name ?? each);
  return { ...proposal, input: Object.fromEntries(given), unset };
}

/**
 * The input as the other system will take it. Where a rule reads an input, its default is filled in here and judged.
 * An empty list in a query is not sent, so it counts as left out: `all` would be true of it, and filter nothing.
 */
export function asRulesJudge(contract: Contract, action: NamedAction, input: JsonObject): JsonObject {
  const { defaulted, inText } = forwardingOf(contract, action);
  const given = inText.length === 0 ? input : withoutEmpty(inText, input);
  return defaulted.length === 0 ? given : filledIn(defaulted, given);
}

/** The inputs that `unset` may name, to have a PATCH send null. No rule could judge that, so none may concern them. */
export function clearableInputs(contract: Contract, action: NamedAction): readonly Field[] {
  return forwardingOf(contract, action).clearable;
}

function forwardingOf(contract: Contract, action: NamedAction): Forwarding {
  let forwarding = forwardingByAction.get(action);
  if (!forwarding) forwardingByAction.set(action, (forwarding = sortInputs(contract, action)));
  return forwarding;
}

function sortInputs(contract: Contract, action: NamedAction): Forwarding {
  const call = action.calls.find(({ forwarded }) => forwarded);
  if (!call) return { defaulted: [], inText: [], clearable: [] };
  const { input, endpoint } = call.operation;
  const read = namesReadByRules(contract, action);
  const sent = ({ name, key = name }: Field): Part | undefined => input.fields.get(key);
  const isRuled = (field: Field): boolean =>
    field.assert !== undefined ||
    read.has(field.name) ||
    read.has('input') ||
    sent(field)?.shape !== field.shape;
  const isJson = ({ name, key = name }: Field): boolean => isSentAsJson(endpoint, key);
  const fields = [...action.input.fields.values()].filter(({ bind }) => !bind);
  const isPatch = endpoint.type === 'http' && endpoint.method === 'PATCH';
  return {
    defaulted: fields.filter((field) => isRuled(field) && holdsDefault(field)),
    inText: fields.filter((field) => isRuled(field) && sent(field) && !isJson(field)),
    clearable: fields.filter(
      (field) => isPatch && field.optional && sent(field)?.nullable && isJson(field) && !isRuled(field),
    ),
  };
}

function namesReadByRules({ limits }: Contract, action: NamedAction): Set<string | undefined> {
  const sources = limits.flatMap((limit) => limit.sources).filter(({ subject }) => subject === action.name);
  const valuesOf = (given: ReadonlyMap<string, Assignment>): Expression[] =>
    [...given.values()].map(({ value }) => value);
  const rules = [
    ...[...action.input.fields.values()].flatMap(({ assert, bind }) => [assert, bind]),
    ...action.checks.map(({ assert }) => assert),
    ...action.lets.values(),
    ...action.facts.flatMap(({ args, scope }) => [scope, ...valuesOf(args)]),
    ...action.effects.flatMap(({ target, when, forEach, set }) => [
      target,
      when,
      forEach?.list,
      ...valuesOf(set),
    ]),
    ...action.calls.flatMap(({ forwarded, when, forEach, args }) =>
      forwarded ? [] : [when, forEach?.list, ...valuesOf(args)],
    ),
    ...sources.flatMap(({ per }) => per),
  ];
  return new Set([
    ...rules.flatMap((rule) => [...(rule?.variables ?? [])]),
    ...sources.map(({ member }) => member.split(/[.[]/)[0]),
    ...action.input.draws.map(({ field }) => field),
  ]);
}

/** Without those of the parts for which a query, a form or a header would hold nothing. */
function withoutEmpty(parts: readonly Part[], json: JsonObject): JsonObject {
  const members = Object.entries(json).flatMap(([name, given]): [string, Json][] => {
    const shape = parts.find((part) => part.name === name)?.shape;
    if (!shape) return [[name, given]];
    const member =
      shape.type === 'object' && isJsonObject(given)
        ? withoutEmpty([...shape.fields.values()], given)
        : given;
    return ('items' in shape || shape.type === 'object') && isEmpty(member) ? [] : [[name, member]];
  });
  return Object.fromEntries(members);
}

function isEmpty(json: Json): boolean {
  return (
    json === null || ((isJsonArray(json) || isJsonObject(json)) && Object.values<Json>(json).every(isEmpty))
  );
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
