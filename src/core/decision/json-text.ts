/** Many models write a list, an object or a boolean as a string of JSON, however they are told not to. */
import type { Contract, Part, Shape } from '../contract/contract.js';
import { CountersignError } from '../error.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../values/json.js';
import { maxJsonValues, parseJson } from '../values/parse.js';
import type { Proposal } from './decision.js';

/** A parse that fails throws, which is slow, so only about a hundred may. */
const failureCostValues = 500;

/** The proposal with such text read. Text that is not strict JSON stays, for the `shape` stage to deny. */
export function withJsonTextRead(contract: Contract, proposal: Proposal): Proposal {
  const action = contract.actions.get(proposal.action);
  if (!action) return proposal;
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const input = new JsonTextReader().members(fields, proposal.input);
  return input === proposal.input ? proposal : { ...proposal, input };
}

/** A value in which nothing was text comes back as the same object. */
export class JsonTextReader {
  /** All the texts of one proposal share the bound of one body. */
  #valuesLeft = maxJsonValues;

  members(parts: ReadonlyMap<string, Part>, json: JsonObject): JsonObject {
    return withMembers(json, (name, member) => {
      const shape = parts.get(name)?.shape;
      return shape ? this.value(shape, member) : member;
    });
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
        const json = this.#parsed(given);
        return isJsonObject(json) ? this.members(shape.fields, json) : json;
      }
      default:
        return given;
    }
  }

  #parsed(given: Json): Json {
    if (typeof given !== 'string' || this.#valuesLeft <= 0) return given;
    try {
      const json = parseJson(given);
      this.#valuesLeft -= valuesIn(json);
      return this.#valuesLeft < 0 ? given : json;
    } catch (error) {
      if (!(error instanceof CountersignError)) throw error;
      this.#valuesLeft -= failureCostValues;
      return given;
    }
  }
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
