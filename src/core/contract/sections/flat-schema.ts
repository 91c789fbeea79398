/** Follows a JSON Schema's `$ref`, `allOf`, `anyOf` and `oneOf`, one level at a time. */
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { own } from '../../values/value.js';
import { kindOf } from '../opaque.js';

/** It may accept more than the schema does, since the other system checks what it is sent. It never accepts less. */
export interface FlatSchema {
  /** Those that hold for every value. */
  readonly keywords: JsonObject;
  /** JSON Schema's names. Absent: any. */
  readonly types?: readonly string[];
  readonly properties: ReadonlyMap<string, Json>;
  readonly required: readonly string[];
  /** The choices, besides null, if there are several. */
  readonly variants: readonly FlatSchema[];
  /** The references that were followed to get here. To meet one again is to recurse. */
  readonly followed: readonly string[];
}

const anything: FlatSchema = {
  keywords: {},
  properties: new Map(),
  required: [],
  variants: [],
  followed: [],
};
const maxReferenceDepth = 32;

/** The part of a document that a reference such as `#/$defs/Item` points to. */
export function pointedTo(root: Json, reference: string): Json | undefined {
  if (!/^#(?:\/|$)/.test(reference)) return undefined;
  let found: Json | undefined = root;
  for (const step of new URLSearchParams(`p=${reference.replace(/[+&]/g, encodeURIComponent)}`)
    .get('p')
    ?.split('/')
    .slice(1) ?? []) {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
    if (isJsonArray(found)) found = found[Number(name)];
    else found = isJsonObject(found) ? own(found, name) : undefined;
  }
  return found;
}

export function listIn(json: Json | undefined): readonly Json[] {
  return isJsonArray(json) ? json : [];
}

export function objectIn(json: Json | undefined): JsonObject {
  return isJsonObject(json) ? json : {};
}

export function textsIn(json: Json | undefined): string[] {
  return (isJsonArray(json) ? json : [json]).filter((item) => typeof item === 'string');
}

/** `spend` is told of the work, and answers whether more may be done. What is not followed accepts anything. */
export function flatten(
  schema: Json | undefined,
  root: Json,
  followed: readonly string[],
  spend: (steps: number) => boolean,
): FlatSchema {
  if (!isJsonObject(schema)) return { ...anything, followed };
  const base = ownKeywords(schema, followed);
  if (!spend(1 + base.properties.size + Object.keys(schema).length + listIn(schema.enum).length)) return base;
  const inner = (each: Json | undefined, trail = followed): FlatSchema => flatten(each, root, trail, spend);
  const { $ref: reference, allOf, anyOf, oneOf } = schema;
  const parts = listIn(allOf).map((each) => inner(each));
  if (typeof reference === 'string') {
    const target = pointedTo(root, reference);
    const goesOn = !followed.includes(reference) && followed.length < maxReferenceDepth;
    parts.push(goesOn ? inner(target, [...followed, reference]) : typesOnly(target));
  }
  for (const choices of [anyOf, oneOf].map(listIn))
    if (choices.length > 0) parts.push(eitherOf(choices.map((each) => inner(each))));
  // Whatever their conditions, these may bring members.
  const conditional = [schema.then, schema.else, ...Object.values(objectIn(schema.dependentSchemas))];
  for (const each of conditional.filter(isJsonObject)) {
    const { properties, followed: trail } = inner(each);
    const added = [...properties].filter(([name]) => !base.properties.has(name));
    parts.push({ ...anything, properties: new Map(added), followed: trail });
  }
  const flat = bothOf([...parts, base]);
  return schema.nullable === true && flat.types ? { ...flat, types: [...flat.types, 'null'] } : flat;
}

function typesOnly(schema: Json | undefined): FlatSchema {
  const types = textsIn(objectIn(schema).type);
  return types.length > 0 ? { ...anything, types } : anything;
}

function ownKeywords(schema: JsonObject, followed: readonly string[]): FlatSchema {
  const values = schema.const === undefined ? schema.enum : [schema.const];
  const stated = textsIn(schema.type);
  const types = stated.length > 0 ? stated : [...new Set(listIn(values).map(kindOf))];
  return {
    keywords: values === undefined ? schema : { ...schema, enum: values },
    ...(types.length > 0 && { types }),
    properties: new Map(Object.entries(objectIn(schema.properties))),
    required: textsIn(listIn(schema.required)),
    variants: [],
    followed,
  };
}

/** Of two values for one keyword, the later is kept. */
function bothOf(parts: readonly FlatSchema[]): FlatSchema {
  const types = parts
    .map((part) => part.types)
    .reduce((a, b) => (a && b ? [...new Set([...fitting(a, b), ...fitting(b, a)])] : (a ?? b)), undefined);
  return {
    keywords: Object.fromEntries(parts.flatMap(({ keywords }) => Object.entries(keywords))),
    ...(types && { types }),
    properties: joinedProperties(parts, 'allOf'),
    required: parts.flatMap(({ required }) => required),
    variants: parts.flatMap(({ variants }) => variants),
    followed: [...new Set(parts.flatMap(({ followed }) => followed))],
  };
}

function fitting(types: readonly string[], others: readonly string[]): string[] {
  return types.filter((type) => others.includes(type) || (type === 'integer' && others.includes('number')));
}

function eitherOf(choices: readonly FlatSchema[]): FlatSchema {
  const others = choices.filter(({ types }) => types?.join() !== 'null');
  const types = choices.every((choice) => choice.types)
    ? [...new Set(choices.flatMap((choice) => choice.types ?? []))]
    : undefined;
  const [only] = others;
  if (only && others.length === 1) return { ...only, types };
  const isListed = others.every(({ keywords }) => keywords.enum !== undefined);
  return {
    ...anything,
    types,
    keywords: isListed ? { enum: others.flatMap(({ keywords }) => listIn(keywords.enum)) } : {},
    variants: others.flatMap((each) => [each, ...each.variants]),
    followed: [...new Set(others.flatMap(({ followed }) => followed))],
  };
}

/** One object with the members of every variant. Those that some variant does without are optional. */
export function withVariantMembers(flat: FlatSchema): FlatSchema {
  const { variants } = flat;
  const counts = new Map<string, number>();
  for (const name of variants.flatMap(({ required }) => [...new Set(required)]))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return {
    ...flat,
    properties: new Map([...joinedProperties(variants, 'anyOf'), ...flat.properties]),
    required: [
      ...flat.required,
      ...[...counts.keys()].filter((name) => counts.get(name) === variants.length),
    ],
  };
}

function joinedProperties(parts: readonly FlatSchema[], keyword: 'allOf' | 'anyOf'): Map<string, Json> {
  const byName = new Map<string, Json[]>();
  for (const [name, schema] of parts.flatMap(({ properties }) => [...properties])) {
    const earlier = byName.get(name);
    if (earlier) earlier.push(schema);
    else byName.set(name, [schema]);
  }
  return new Map(
    [...byName].map(([name, schemas]) => [
      name,
      schemas.length === 1 ? (schemas[0] ?? true) : { [keyword]: schemas },
    ]),
  );
}
