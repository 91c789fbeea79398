/** Turns the operations of an OpenAPI description into a connector's: one input schema each, and where its members go. */
import { isInputHeader } from '../../../../core/contract/sections/connector-headers.js';
import {
  flatten,
  listIn,
  objectIn,
  pointedTo,
  withVariantMembers,
  type FlatSchema,
} from '../../../../core/contract/sections/flat-schema.js';
import { isOpen } from '../../../../core/contract/sections/schema-reader.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../../core/values/json.js';
import { freeName, snakeCase } from '../names.js';
import type { LeftOut } from './connect-tools.js';
import type { OfferedOperation } from './connector-file.js';

const methods = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace'];
const maxReferenceHops = 16;
const maxSchemaDepth = 64;
const maxFlatteningSteps = 100_000;

/** Its message says why an operation cannot be used. */
class Unusable extends Error {}

export function operationsIn(document: JsonObject): (OfferedOperation | LeftOut)[] {
  const names = new Set<string>();
  const paths = Object.entries(objectIn(document.paths)).filter(([path]) => !path.startsWith('x-'));
  return paths.flatMap(([path, entry]): (OfferedOperation | LeftOut)[] => {
    const item = resolved(document, entry);
    if (item.$ref !== undefined) return [{ name: path, reason: unresolved(item) }];
    return methods
      .filter((method) => isJsonObject(item[method]))
      .map((method) => {
        const operation = objectIn(item[method]);
        const { operationId: id } = operation;
        const wanted =
          typeof id === 'string' && id.trim() ? id.trim() : snakeCase(`${method} ${path}`, method);
        const name = freeName(wanted, '', names, () => false);
        try {
          return { name, ...new OperationReader(document, method.toUpperCase(), path).read(operation, item) };
        } catch (error) {
          if (error instanceof Unusable) return { name, reason: error.message };
          throw error;
        }
      });
  });
}

/** It still has its `$ref` if that leads nowhere. */
export function resolved(document: JsonObject, json: Json | undefined): JsonObject {
  let found = objectIn(json);
  for (let hop = 0; typeof found.$ref === 'string' && hop < maxReferenceHops; hop++) {
    const { $ref: reference, ...beside } = found;
    const target = pointedTo(document, reference);
    if (!isJsonObject(target)) break;
    found = { ...target, ...beside };
  }
  return found;
}

function unresolved({ $ref: reference }: JsonObject): string {
  return `${typeof reference === 'string' ? reference : 'A reference'} is not in this file. Bundle the description into one.`;
}

class OperationReader {
  readonly #properties = new Map<string, Json>();
  readonly #required: string[] = [];
  readonly #parameters = new Map<string, JsonObject>();
  readonly #notes: string[] = [];
  /** By reference into the description: the name under `$defs`. */
  readonly #definitions = new Map<string, string>();
  readonly #definitionNames = new Set<string>();

  constructor(
    private readonly document: JsonObject,
    private readonly method: string,
    private readonly path: string,
  ) {}

  read(operation: JsonObject, item: JsonObject): Omit<OfferedOperation, 'name'> {
    const { method, path } = this;
    if (
      (operation.servers ?? item.servers) !== undefined &&
      !this.#isAtUsualServer(operation.servers ?? item.servers)
    )
      throw new Unusable('It is on a server of its own, and a connector has one address.');
    // An operation's own parameter replaces that of its path.
    const declared = new Map(
      [...listIn(item.parameters), ...listIn(operation.parameters)]
        .map((each) => this.#resolve(each))
        .map((each) => [JSON.stringify([each.in, each.name]), each]),
    );
    // A placeholder must keep its name, so those of the path are named first.
    const isInPath = (each: JsonObject): number => Number(each.in === 'path');
    for (const each of [...declared.values()].sort((a, b) => isInPath(b) - isInPath(a)))
      this.#addParameter(each);
    const body =
      operation.requestBody === undefined ? undefined : this.#addBody(this.#resolve(operation.requestBody));
    const prose = [operation.summary, operation.description].filter((text) => typeof text === 'string');
    const description = [...new Set(prose.map((text) => text.trim()))].join('\n\n').trim();
    return {
      pinned: {
        ...(description && { description }),
        method,
        path,
        ...(body === 'form' && { body }),
        ...(this.#parameters.size > 0 && { parameters: Object.fromEntries(this.#parameters) }),
        input_schema: this.#inputSchema(),
      },
      ...(method === 'GET' && { readOnly: 'stated' }),
      notes: this.#notes,
    };
  }

  #isAtUsualServer(servers: Json | undefined): boolean {
    const urlsOf = (list: Json | undefined): unknown[] => listIn(list).map((server) => objectIn(server).url);
    const own = urlsOf(servers);
    return own.length === 0 || urlsOf(this.document.servers).some((url) => own.includes(url));
  }

  #resolve(json: Json): JsonObject {
    const found = resolved(this.document, json);
    if (found.$ref !== undefined) throw new Unusable(unresolved(found));
    return found;
  }

  #flatten(schema: Json | undefined): FlatSchema {
    let steps = maxFlatteningSteps;
    return flatten(schema, this.document, [], (spent) => (steps -= spent) > 0);
  }

  #addParameter(parameter: JsonObject): void {
    const { name, in: place, style, explode, description, content } = parameter;
    if (typeof name !== 'string' || typeof place !== 'string')
      throw new Unusable('A parameter lacks its name or place.');
    const isRequired = place === 'path' || parameter.required === true;
    const given =
      content === undefined
        ? objectIn(parameter.schema)
        : { type: 'string', format: Object.keys(objectIn(content)).join() };
    const schema = { ...given, ...(typeof description === 'string' && description && { description }) };
    if (place === 'path') {
      if (style !== undefined && style !== 'simple')
        throw new Unusable(`\`${name}\` is in a style of path other than \`simple\`.`);
      // Whichever of several types a segment has, it is sent as text.
      const isText = this.#flatten(given).types?.length !== 1;
      const text = { type: 'string', ...(typeof description === 'string' && { description }) };
      if (this.path.includes(`{${name}}`)) this.#add(name, place, isText ? text : schema, true);
    } else if (place === 'query') {
      const how = {
        in: place,
        ...(style !== undefined && { style }),
        ...(explode !== undefined && { explode }),
      };
      this.#add(name, place, schema, isRequired, how);
    } else if (place === 'header' && isInputHeader(name)) {
      this.#add(name, place, schema, isRequired, { in: place });
    } else if (place === 'header') {
      this.#notes.push(`the header ${name}, which is not for an agent to set`);
    } else if (isRequired) {
      throw new Unusable(`It needs the ${place} \`${name}\`, which a connector cannot send.`);
    } else {
      this.#notes.push(`the optional ${place} ${name}`);
    }
  }

  #addBody({ content, required, description }: JsonObject): 'json' | 'form' | undefined {
    const types = Object.keys(objectIn(content));
    const json = types.find((type) =>
      /^(?:application\/json|application\/\*(?:\+json)?|\*\/\*)\s*(?:;|$)/i.test(type),
    );
    const type = json ?? types.find((each) => /^application\/x-www-form-urlencoded\b/i.test(each));
    if (type === undefined)
      throw new Unusable(
        `Its body is ${types.join(' or ') || 'of no stated type'}, and a connector sends JSON or a form.`,
      );
    const { schema = {} } = objectIn(objectIn(content)[type]);
    const flat = withVariantMembers(this.#flatten(schema));
    const hasMembers = flat.properties.size > 0 && (flat.types?.includes('object') ?? true);
    if (!hasMembers && flat.keywords.additionalProperties === false) return undefined;
    if (this.method === 'GET') {
      if (required === true) throw new Unusable('It is a GET with a body.');
      this.#notes.push('its optional body, since a GET has none');
      return undefined;
    }
    if (hasMembers && this.method !== 'DELETE') {
      for (const [name, member] of flat.properties) {
        if (this.#flatten(member).keywords.readOnly === true) continue;
        this.#add(name, 'body', member, flat.required.includes(name));
      }
      if (isOpen(flat.keywords))
        this.#notes.push('members of the body that its schema allows and does not name');
    } else {
      const described = { ...(typeof description === 'string' && { description }), ...objectIn(schema) };
      const input = freeName('body', '', new Set(this.#properties.keys()), () => false);
      this.#add(input, 'body', described, required === true, { in: 'body' });
    }
    return json ? 'json' : 'form';
  }

  /** A name that is taken gets its place before it, as in `body_id`. */
  #add(name: string, place: string, schema: Json, isRequired: boolean, how: JsonObject = {}): void {
    let input = name;
    while (this.#properties.has(input)) input = `${place}_${input}`;
    this.#properties.set(input, schema);
    if (isRequired) this.#required.push(input);
    const keys = { ...how, ...(input !== name && { name }) };
    if (Object.keys(keys).length > 0) this.#parameters.set(input, keys);
  }

  #inputSchema(): JsonObject {
    const properties = Object.fromEntries(
      [...this.#properties].map(([name, schema]) => [name, this.#copy(schema, 0)]),
    );
    const definitions: [string, Json][] = [];
    // Copying a definition may add others, which this loop then reaches too.
    for (const [reference, name] of this.#definitions) {
      const target = pointedTo(this.document, reference);
      if (target === undefined) throw new Unusable(unresolved({ $ref: reference }));
      definitions.push([name, this.#copy(target, 0)]);
    }
    return {
      type: 'object',
      ...(this.#properties.size > 0 && { properties }),
      ...(this.#required.length > 0 && { required: this.#required }),
      ...(definitions.length > 0 && { $defs: Object.fromEntries(definitions) }),
    };
  }

  /** A schema that refers only to `$defs`, without what is there for documentation tools. */
  #copy(schema: Json, depth: number): Json {
    if (depth > maxSchemaDepth) throw new Unusable('Its schema is nested too deeply.');
    if (isJsonArray(schema)) return schema.map((each) => this.#copy(each, depth + 1));
    if (!isJsonObject(schema)) return schema;
    const members = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
      if (/^(?:x-.*|examples?|title|xml|externalDocs|discriminator|\$defs|definitions)$/.test(keyword))
        return [];
      if (keyword === '$ref' && typeof value === 'string')
        return [[keyword, `#/$defs/${this.#define(value)}`]];
      if (/^(?:default|const|enum)$/.test(keyword)) return [[keyword, value]];
      if (!/^(?:properties|patternProperties|dependentSchemas)$/.test(keyword))
        return [[keyword, this.#copy(value, depth + 1)]];
      const named = Object.entries(objectIn(value)).map(
        ([name, each]) => [name, this.#copy(each, depth + 1)] as const,
      );
      return [[keyword, Object.fromEntries(named)]];
    });
    return Object.fromEntries(members);
  }

  #define(reference: string): string {
    const last = (reference.split('/').at(-1) ?? '').replace(/[^\w.-]+/g, '_');
    const name = this.#definitions.get(reference) ?? freeName(last, '', this.#definitionNames, () => false);
    this.#definitions.set(reference, name);
    return name;
  }
}
