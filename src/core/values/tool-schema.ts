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
  return withNulls(withSubschemas(portableSchema(schema), strictSchema));
}

function strictSchema(given: JsonSchema): JsonSchema {
  const schema = withImpliedType(given);
  if (schema.type !== 'object') return withSubschemas(schema, strictSchema);
  const { additionalProperties: others, properties, description } = schema;
  const hasMembers = isSchema(properties) && Object.keys(properties).length > 0;
  const saysMore = isSchema(others) && Object.keys(others).length > 0;
  if (others === false) return withNulls(withSubschemas(schema, strictSchema));
  if (hasMembers && !saysMore)
    return withNulls(withSubschemas(without(schema, ['additionalProperties']), strictSchema));
  const inner = stringifyJson(without(schema, ['description']));
  return noted({ type: 'string', description }, `A JSON object, written as a string, that fits ${inner}`);
}

function withNulls(schema: JsonSchema): JsonSchema {
  const { properties, required } = schema;
  if (!isSchema(properties)) return schema;
  // Converters expect an object for each member, and not the schemas `true` and `false`.
  const members = Object.entries(properties)
    .filter(([, member]) => member !== false)
    .map(([name, given]) => {
      const member = isSchema(given) ? given : {};
      const isRequired = Array.isArray(required) && required.includes(name);
      return [name, isRequired ? member : orNull(member)] as const;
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
