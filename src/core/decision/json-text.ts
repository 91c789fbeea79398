/** Many models write a list, an object or a boolean as a string of JSON, however they are told not to. */
import type { Contract, Opaque, Part, Shape } from '../contract/contract.js';
import { CountersignError } from '../error.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../values/json.js';
import { maxJsonValues, parseJson } from '../values/parse.js';
import {
  alternativesOf,
  isSchema,
  jsonTextMember,
  namesType,
  takesText,
  type JsonSchema,
} from '../values/tool-schema.js';
import { own } from '../values/value.js';
import type { Proposal } from './decision.js';

/** A parse that fails throws, which is slow, so only about a hundred may. */
const failureCostValues = 500;

/**
 * The proposal with its lists and objects read. Text that is not strict JSON stays, for the `shape` stage to deny.
 * So does `"true"`: from a program that is a mistake to report, and only a model's tool call is forgiven it.
 */
export function withJsonTextRead(contract: Contract, proposal: Proposal): Proposal {
  const action = contract.actions.get(proposal.action);
  if (!action) return proposal;
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const input = new JsonTextReader({ booleans: false }).members(fields, proposal.input);
  return input === proposal.input ? proposal : { ...proposal, input };
}

export class JsonTextReader {
  /** All the texts of one proposal share the bound of one body. */
  #valuesLeft = maxJsonValues;

  constructor(private readonly reads = { booleans: true }) {}

  members(parts: ReadonlyMap<string, Part>, json: JsonObject): JsonObject {
    let changed: Record<string, Json> | undefined;
    for (const { name, key = name, shape } of parts.values()) {
      const given = own(json, key);
      if (given === undefined) continue;
      const member = this.value(shape, given);
      if (member !== given) (changed ??= { ...json })[key] = member;
    }
    return changed ?? json;
  }

  value(shape: Shape, given: Json): Json {
    switch (shape.type) {
      case 'boolean':
        return this.#parsed(given);
      case 'list': {
        const json = this.#parsed(given);
        const fits = isJsonArray(json) && json.length <= shape.maxLength;
        return fits ? withItems(json, (item) => this.value(shape.items, item)) : json;
      }
      case 'map': {
        const json = this.#parsed(given);
        return isJsonObject(json) ? withMembers(json, (_, item) => this.value(shape.items, item)) : json;
      }
      case 'object': {
        if (shape.opaque) return this.#opaque([schemaOf(shape.opaque)], given);
        const json = this.#parsed(given);
        return isJsonObject(json) ? this.members(shape.fields, json) : json;
      }
      default:
        return given;
    }
  }

  /**
   * Text stays text wherever one of the schemas may take it. A tool's schema lets every optional member be
   * null, so a null that the other system does not take is left out.
   */
  #opaque(schemas: readonly JsonSchema[], given: Json): Json {
    const options = schemas.flatMap(alternativesOf);
    const of = (type: string): JsonSchema[] =>
      options.filter((each) => each.type === undefined || namesType(each, type));
    const hasText = schemas.some(takesText);
    const isParsed = !hasText && ['object', 'array', 'boolean'].some((type) => of(type).length > 0);
    const json = hasText ? this.#unwrapped(given) : isParsed ? this.#parsed(given) : given;
    if (isJsonArray(json)) {
      const items = of('array').map((each) => (isSchema(each.items) && !each.prefixItems ? each.items : {}));
      return items.length > 0 ? withItems(json, (item) => this.#opaque(items, item)) : json;
    }
    const objects = of('object');
    if (!isJsonObject(json) || objects.length === 0) return json;
    const members = Object.entries(json).flatMap(([name, member]): [string, Json][] => {
      const declared = objects
        .map(({ properties }) => isSchema(properties) && own(properties, name))
        .filter(isSchema);
      if (member === null && declared.length > 0 && !declared.some(takesNull)) return [];
      const others = objects.map(({ additionalProperties: each }) => (isSchema(each) ? each : {}));
      return [[name, this.#opaque(declared.length > 0 ? declared : others, member)]];
    });
    return Object.fromEntries(members);
  }

  #unwrapped(given: Json): Json {
    const text = isJsonObject(given) && Object.keys(given).length === 1 && own(given, jsonTextMember);
    const json = typeof text === 'string' ? this.#parsed(text) : given;
    return json === text ? given : json;
  }

  #parsed(given: Json): Json {
    if (typeof given !== 'string' || this.#valuesLeft <= 0) return given;
    try {
      const json = parseJson(given);
      this.#valuesLeft -= valuesIn(json);
      const isWanted = typeof json === 'boolean' ? this.reads.booleans : typeof json !== 'string';
      return isWanted && this.#valuesLeft >= 0 ? json : given;
    } catch (error) {
      if (!(error instanceof CountersignError)) throw error;
      this.#valuesLeft -= failureCostValues;
      return given;
    }
  }
}

const schemas = new WeakMap<Opaque, JsonSchema>();

function schemaOf(opaque: Opaque): JsonSchema {
  let schema = schemas.get(opaque);
  if (!schema) schemas.set(opaque, (schema = JSON.parse(opaque.schema) as JsonSchema));
  return schema;
}

function takesNull(schema: JsonSchema): boolean {
  return alternativesOf(schema).some((each) => {
    if (each.nullable === true || namesType(each, 'null')) return true;
    const listed = 'const' in each ? [each.const] : each.enum;
    return each.type === undefined && (!Array.isArray(listed) || listed.includes(null));
  });
}

function valuesIn(json: Json): number {
  const inner = isJsonArray(json) ? json : isJsonObject(json) ? Object.values(json) : [];
  return inner.reduce<number>((sum, each) => sum + valuesIn(each), 1);
}

function withItems(list: readonly Json[], read: (item: Json) => Json): readonly Json[] {
  const items = list.map(read);
  return items.every((item, index) => item === list[index]) ? list : items;
}

function withMembers(json: JsonObject, read: (name: string, member: Json) => Json): JsonObject {
  let changed: Map<string, Json> | undefined;
  for (const name of Object.keys(json)) {
    const given = json[name] ?? null;
    const member = read(name, given);
    if (member !== given) (changed ??= new Map(Object.entries(json))).set(name, member);
  }
  return changed ? Object.fromEntries(changed) : json;
}
