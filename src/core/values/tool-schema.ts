/** Rewrites a JSON Schema into the part of that language which model providers and agent libraries all take. */
import { stringifyJson } from './stringify.js';

export type JsonSchema = Readonly<Record<string, unknown>>;

const numberKeywords = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];
const keywordsOfType: Readonly<Record<string, readonly string[] | undefined>> = {
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  number: numberKeywords,
  integer: numberKeywords,
  array: ['items', 'prefixItems', 'minItems', 'maxItems', 'uniqueItems'],
  object: ['properties', 'required', 'additionalProperties', 'minProperties', 'maxProperties'],
};
const typedKeywords = ['type', ...Object.values(keywordsOfType).flatMap((keywords) => keywords ?? [])];

/** It allows the same values, with no list of types. A pattern that is not portable moves to the description. */
export function portableSchema(given: JsonSchema): JsonSchema {
  const schema = withSubschemas(given, portableSchema);
  const { type, pattern } = schema;
  if (Array.isArray(type)) {
    const branches = (type as string[]).map((each) => {
      const keywords = (keywordsOfType[each] ?? []).filter((keyword) => keyword in schema);
      return portableSchema({ type: each, ...Object.fromEntries(keywords.map((key) => [key, schema[key]])) });
    });
    const shared = without(schema, typedKeywords);
    if (branches.length === 1) return { ...shared, ...branches[0] };
    return schema.anyOf ? { allOf: [shared, { anyOf: branches }] } : { ...shared, anyOf: branches };
  }
  if (typeof pattern !== 'string' || isPortablePattern(pattern)) return schema;
  return noted(without(schema, ['pattern']), `Must match the regular expression ${pattern}`);
}

/**
 * A portable schema of a tool's arguments that also suits strict mode, in which every member is required and no
 * object is open. What is optional may be null, and an object with free keys is asked for as JSON text.
 */
export function toolSchema(schema: JsonSchema): JsonSchema {
  return withNulls(withStrictParts(portableSchema(schema)));
}

/** Where text would be taken for text, an object with only this member stands for the JSON in it. */
export const jsonTextMember = 'as_json_text';

/** Strict mode closes it and requires its member. For other clients it is any object. */
const freeObject: JsonSchema = {
  type: 'object',
  properties: {
    [jsonTextMember]: {
      type: 'string',
      description: 'If you cannot write the value itself: its JSON text, as the only member.',
    },
  },
};
const anyItem = [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }, freeObject];
const anyValue = [...anyItem, { type: 'array', items: { anyOf: [...anyItem, { type: 'null' }] } }];

/** The schema of a member or an item. Providers refuse one that names no type, so "anything" is spelt out. */
function valueSchema(given: unknown, besideText = false): JsonSchema {
  const schema = withImpliedType(isSchema(given) ? given : {});
  if (schema.type !== undefined || schema.allOf || schema.$ref) return strictSchema(schema, besideText);
  const listed = 'const' in schema ? [schema.const] : schema.enum;
  const [kind, ...otherKinds] = new Set(Array.isArray(listed) ? listed.map((each) => typeof each) : []);
  if ((kind === 'string' || kind === 'boolean') && otherKinds.length === 0) return { type: kind, ...schema };
  const keyword = ['anyOf', 'oneOf'].find((each) => Array.isArray(schema[each]));
  if (keyword) {
    const hasText = besideText || takesText(schema);
    const branches = (schema[keyword] as unknown[]).map((each) => valueSchema(each, hasText));
    return { ...schema, [keyword]: branches };
  }
  const rest = without(schema, ['description', 'title', 'default']);
  const anything = { anyOf: anyValue, description: schema.description };
  return Object.keys(rest).length > 0 ? noted(anything, `Must fit ${stringifyJson(rest)}`) : anything;
}

/** Whether a string may be what the other system wants there. */
export function takesText(schema: JsonSchema): boolean {
  return alternativesOf(schema).some((each) => each.type === undefined || namesType(each, 'string'));
}

function withStrictParts(schema: JsonSchema): JsonSchema {
  const { type, properties, items, prefixItems } = schema;
  const values = (parts: unknown): unknown =>
    Array.isArray(parts) ? parts.map((part) => valueSchema(part)) : valueSchema(parts);
  const members = isSchema(properties) && Object.entries(properties).filter(([, member]) => member !== false);
  return {
    ...schema,
    ...withSubschemas(without(schema, ['properties', 'items', 'prefixItems']), strictSchema),
    ...(members && {
      properties: Object.fromEntries(members.map(([name, each]) => [name, valueSchema(each)])),
    }),
    ...((type === 'array' || items !== undefined) && items !== false && { items: values(items) }),
    ...(prefixItems !== undefined && { prefixItems: values(prefixItems) }),
  };
}

function strictSchema(given: JsonSchema, besideText = false): JsonSchema {
  const schema = withImpliedType(given);
  if (schema.type !== 'object') return withStrictParts(schema);
  const { additionalProperties: others, properties, description } = schema;
  const hasMembers = isSchema(properties) && Object.keys(properties).length > 0;
  const saysMore = isSchema(others) && Object.keys(others).length > 0;
  if (others === false) return withNulls(withStrictParts(schema));
  if (hasMembers && !saysMore) return withNulls(withStrictParts(without(schema, ['additionalProperties'])));
  const inner = stringifyJson(without(schema, ['description']));
  if (besideText) return noted({ ...freeObject, description }, `Must fit ${inner}`);
  return noted({ type: 'string', description }, `A JSON object, written as a string, that fits ${inner}`);
}

function withNulls(schema: JsonSchema): JsonSchema {
  const { properties, required } = schema;
  if (!isSchema(properties)) return schema;
  const members = Object.entries(properties).map(([name, member]) => {
    const isRequired = Array.isArray(required) && required.includes(name);
    return [name, isRequired ? member : orNull(member as JsonSchema)] as const;
  });
  return { ...schema, properties: Object.fromEntries(members) };
}

function orNull(schema: JsonSchema): JsonSchema {
  if (namesType(schema, 'null')) return schema;
  const { description, ...rest } = schema;
  const isUnion = Array.isArray(rest.anyOf) && Object.keys(rest).length === 1;
  const branches = isUnion ? (rest.anyOf as unknown[]) : [rest];
  return { anyOf: [...branches, { type: 'null' }], ...(description !== undefined && { description }) };
}

/** Whether the schema, or one of its alternatives, states this type. */
export function namesType(schema: JsonSchema, type: string): boolean {
  return alternativesOf(schema).some((each) => [each.type].flat().includes(type));
}

export function alternativesOf(schema: JsonSchema): JsonSchema[] {
  const branches = [schema.anyOf, schema.oneOf].flat().filter(isSchema);
  return branches.length > 0 && schema.type === undefined
    ? branches.flatMap(alternativesOf)
    : [withImpliedType(schema)];
}

/** Authors who describe an object's members often leave out that it is one. */
function withImpliedType(schema: JsonSchema): JsonSchema {
  const isImplied = schema.type === undefined && ('properties' in schema || 'additionalProperties' in schema);
  return isImplied ? { type: 'object', ...schema } : schema;
}

export function isSchema(value: unknown): value is JsonSchema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Clients compile patterns with and without the `u` flag. Inline flags are newer than many, and `\p` needs that flag. */
function isPortablePattern(pattern: string): boolean {
  try {
    for (const flags of ['', 'u']) new RegExp(pattern, flags);
  } catch {
    return false;
  }
  return !/\(\?[a-zA-Z-]|\\[pP]/.test(pattern);
}

function withSubschemas(schema: JsonSchema, rewrite: (subschema: JsonSchema) => JsonSchema): JsonSchema {
  const one = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(one) : isSchema(value) ? rewrite(value) : value;
  return Object.fromEntries(
    Object.entries(schema).map(([keyword, value]) => {
      if (
        /^(items|prefixItems|additionalProperties|propertyNames|contains|not|if|then|else|(any|one|all)Of)$/.test(
          keyword,
        )
      )
        return [keyword, one(value)];
      if (!/^(properties|patternProperties|\$defs|definitions)$/.test(keyword) || !isSchema(value))
        return [keyword, value];
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, one(each)]))];
    }),
  );
}

function without(schema: JsonSchema, keywords: readonly string[]): JsonSchema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

function noted(schema: JsonSchema, sentence: string): JsonSchema {
  return { ...schema, description: [schema.description, sentence].filter(Boolean).join(' ') };
}
