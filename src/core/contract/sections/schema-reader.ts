/** Turns a JSON Schema into the contract's types. What they cannot express becomes opaque. */
import { RE2JS, RE2JSException } from 're2js';
import { weightOf } from '../../expression/type.js';
import { Decimal, maxFractionDigits, maxIntegerDigits, numberIn } from '../../values/decimal.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../values/json.js';
import { stringifyJson } from '../../values/stringify.js';
import {
  maxCollectionItems,
  maxEnumValues,
  maxShapeLevels,
  maxShapeParts,
  maxStringCharacters,
  maxTextCharacters,
} from '../bounds.js';
import type { NumberShape, Part, Shape } from '../contract.js';
import { holdsOpaque, jsonKinds, opaqueOf, opaqueShape } from '../opaque.js';
import { sizeOfShape } from '../shape-size.js';
import { typeOfShape } from '../shape-type.js';
import { flatten, listIn, objectIn, pointedTo, withVariantMembers, type FlatSchema } from './flat-schema.js';
import { isMemberName, shadowedMember } from './names.js';

/** Where the schema sets no bound: by the number of lists and maps around a value. Rules on them stay affordable. */
const itemsAtDepth = [250, 100, 25];
const nestedStringCharacters = 10_000;
/** A heavier part would leave too little of a decision's steps for rules. */
const maxPartWeight = 1_000_000;
const maxShownSchemaCharacters = 8000;
/** References can make a short schema stand for a huge one, so the work is held in proportion to its text. */
const stepsPerCharacter = 4;
const charactersPerStep = 10;

interface Place {
  readonly followed: readonly string[];
  readonly levels: number;
  readonly collections: number;
  /** A rule is to read it. So an object keeps only the members that it names, and a number or its text is a number. */
  readonly closes: boolean;
}

export class SchemaReader {
  #steps: number;

  constructor(
    private readonly root: JsonObject,
    characters: number,
    /** Whether the other system takes a member that is left out to have its `default`. */
    private readonly hasDefaults: boolean,
  ) {
    this.#steps = characters * stepsPerCharacter;
  }

  /** The members of the root, if it is an object. No others are let through, since a rule may be about any of them. */
  readInputs(): Part[] | undefined {
    const flat = withVariantMembers(this.#flatten(this.root, ['#']));
    if (flat.types && !flat.types.includes('object')) return undefined;
    const place = { followed: flat.followed, levels: 0, collections: 0, closes: false };
    return this.#parts(flat, place).map((part) => {
      if (!holdsOpaque(part.shape)) return part;
      const schema = flat.properties.get(part.name);
      return { ...part, closed: this.#shapeOf(schema, { ...place, closes: true }) };
    });
  }

  readonly #spend = (steps: number): boolean => (this.#steps -= steps) > 0;

  #flatten(schema: Json | undefined, followed: readonly string[]): FlatSchema {
    return flatten(schema, this.root, followed, this.#spend);
  }

  #parts({ properties, required }: FlatSchema, place: Place): Part[] {
    const needed = new Set(required);
    const names = [...new Set([...properties.keys(), ...needed])];
    return names
      .filter((name) => properties.get(name) !== false)
      .map((name, position) => {
        const schema = properties.get(name);
        const flat = this.#flatten(schema, place.followed);
        const shape = this.#shape(schema, flat, place);
        // OpenAPI requires a `readOnly` member of a body only in answers.
        const isRequired = needed.has(name) && (flat.keywords.readOnly !== true || place.levels === 0);
        const orNull = isRequired && flat.types?.includes('null');
        const preset = flat.keywords.default ?? undefined;
        const presetText = preset === undefined ? undefined : stringifyJson(preset);
        const description = describe(flat.keywords, shape, presetText);
        this.#spend((description.length + (presetText?.length ?? 0)) / charactersPerStep);
        return {
          name,
          ...(description && { description }),
          shape,
          optional: !isRequired || orNull === true,
          position,
          ...(orNull && { orNull }),
          ...(!isRequired &&
            (flat.types?.includes('null') ?? opaqueOf(shape)) && { nullable: true as const }),
          ...(presetText !== undefined && this.hasDefaults && !isRequired && { default: presetText }),
        };
      });
  }

  #shapeOf(schema: Json | undefined, place: Place): Shape {
    return this.#shape(schema, this.#flatten(schema, place.followed), place);
  }

  #shape(schema: Json | undefined, flat: FlatSchema, place: Place): Shape {
    const shape = this.#expressed(flat, { ...place, followed: flat.followed, levels: place.levels + 1 });
    const fits =
      shape && sizeOfShape(shape).parts <= maxShapeParts && weightOf(typeOfShape(shape)) <= maxPartWeight;
    return fits ? shape : this.#opaque(schema, flat);
  }

  #expressed(flat: FlatSchema, place: Place): Shape | undefined {
    const { keywords } = flat;
    const types = (flat.types ?? impliedTypes(flat)).filter((type) => type !== 'null').sort();
    switch (types.join()) {
      case 'string':
        this.#spend(stringifyJson([keywords.enum, keywords.pattern]).length / charactersPerStep);
        return stringShape(this.#steps > 0 ? keywords : {}, place);
      case 'boolean':
        return { type: 'boolean' };
      case 'integer':
        return numberShape('integer', keywords);
      case 'number':
      case 'integer,number':
        return numberShape('decimal', keywords);
      case 'number,string':
        return decimalOrItsText(flat, place);
      case 'array':
      case 'object':
        if (place.levels >= maxShapeLevels || this.#steps <= 0) return undefined;
        return types[0] === 'array' ? this.#list(flat, place) : this.#object(flat, place);
      default:
        return undefined;
    }
  }

  #list({ keywords, variants }: FlatSchema, place: Place): Shape | undefined {
    if (variants.length > 0 || keywords.prefixItems !== undefined || isJsonArray(keywords.items))
      return undefined;
    const items = this.#items(keywords.items, place);
    return { type: 'list', items, ...lengths(keywords.minItems, keywords.maxItems, mostItems(place)) };
  }

  #object(flat: FlatSchema, place: Place): Shape | undefined {
    const { keywords, properties, variants } = flat;
    const others = keywords.additionalProperties ?? keywords.unevaluatedProperties;
    const hasPatterns = keywords.patternProperties !== undefined;
    if (properties.size === 0 && variants.length === 0 && others !== false) {
      if (!isJsonObject(others) || hasPatterns) return undefined;
      const items = this.#items(others, place);
      const bounds = lengths(keywords.minProperties, keywords.maxProperties, mostItems(place));
      return opaqueOf(items) ? undefined : { type: 'map', items, ...bounds };
    }
    const isUnion = variants.length > 0 && properties.size === 0;
    if ((isOpen(keywords) || isUnion) && !place.closes) return undefined;
    const parts = this.#parts(withVariantMembers(flat), place);
    const names = parts.map(({ name }) => name);
    if (!names.every(isMemberName) || shadowedMember(names) !== undefined) return undefined;
    return { type: 'object', fields: byName(parts) };
  }

  /** Only an opaque item can be null. */
  #items(schema: Json | undefined, outer: Place): Shape {
    const place = { ...outer, collections: outer.collections + 1 };
    const flat = this.#flatten(schema, place.followed);
    const keepsNull = flat.types?.includes('null') && !place.closes;
    return keepsNull ? this.#opaque(schema, flat) : this.#shape(schema, flat, place);
  }

  #opaque(schema: Json | undefined, { types }: FlatSchema): Shape {
    const named = types?.map((type) => (type === 'integer' ? 'number' : type));
    const stated = jsonKinds.filter((kind) => named?.includes(kind));
    const kinds = stated.length > 0 ? stated : jsonKinds;
    const budget = { characters: Math.min(maxShownSchemaCharacters, this.#steps * charactersPerStep) };
    const text = stringifyJson(this.#inlined(objectIn(schema), [], budget));
    this.#spend(text.length / charactersPerStep);
    const brief = stated.length > 0 ? { type: stated.length === 1 ? stated[0] : stated } : {};
    return opaqueShape({ kinds, schema: budget.characters > 0 ? text : stringifyJson(brief) });
  }

  /** The schema with no reference left in it. Where it would recurse, it says only the type. */
  #inlined(json: Json, followed: readonly string[], budget: { characters: number }): Json {
    budget.characters -= typeof json === 'string' ? json.length : charactersPerStep;
    if (budget.characters <= 0) return {};
    if (isJsonArray(json)) return json.map((item) => this.#inlined(item, followed, budget));
    if (!isJsonObject(json)) return json;
    const { $ref: reference, ...rest } = json;
    const isReference = typeof reference === 'string';
    const members = Object.entries(isReference ? rest : json).flatMap(([name, member]): [string, Json][] => {
      budget.characters -= name.length;
      const isSpent = budget.characters <= 0 || name === '$defs' || name === 'discriminator';
      return isSpent ? [] : [[name, this.#inlined(member, followed, budget)]];
    });
    const target = isReference ? pointedTo(this.root, reference) : undefined;
    if (!isReference || !isJsonObject(target)) return Object.fromEntries(members);
    const recurses = followed.includes(reference) || followed.length >= maxShapeLevels;
    const brief: JsonObject = target.type === undefined ? {} : { type: target.type };
    const inlined = this.#inlined(recurses ? brief : target, [...followed, reference], budget);
    return { ...(inlined as JsonObject), ...Object.fromEntries(members) };
  }
}

export function byName(parts: readonly Part[]): Map<string, Part> {
  return new Map(parts.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map((part) => [part.name, part]));
}

/** Whether it says that an object may have members that it does not name. Most schemas are silent, and mean not. */
export function isOpen({
  additionalProperties,
  unevaluatedProperties,
  patternProperties,
}: JsonObject): boolean {
  return (
    patternProperties !== undefined || (additionalProperties ?? unevaluatedProperties ?? false) !== false
  );
}

function impliedTypes({ keywords, properties }: FlatSchema): string[] {
  if (properties.size > 0) return ['object'];
  return keywords.items === undefined ? [] : ['array'];
}

/** With what the type leaves unsaid, and a model needs. */
function describe(keywords: JsonObject, shape: Shape, preset: string | undefined): string {
  const { description, format } = keywords;
  const isUnlisted = keywords.enum !== undefined && shape.type !== 'enum' && !opaqueOf(shape);
  const notes = [
    typeof format === 'string' && shape.type === 'string' && `Format: ${format}.`,
    isUnlisted && `One of: ${stringifyJson(keywords.enum)}.`,
    preset !== undefined && `Default: ${preset}.`,
  ].filter((note) => note && note.length <= maxTextCharacters);
  return [typeof description === 'string' && description.trim(), ...notes].filter(Boolean).join(' ');
}

/** A `date-time` stays text, since a `datetime` would be sent on in UTC and lose its offset. */
function stringShape(keywords: JsonObject, { collections }: Place): Shape {
  const values = [...new Set(listIn(keywords.enum).filter((value) => typeof value === 'string'))];
  if (values.length > 0 && values.length <= maxEnumValues) return { type: 'enum', values };
  if (keywords.format === 'date') return { type: 'date' };
  const usual = collections > 1 ? nestedStringCharacters : maxStringCharacters;
  const { pattern } = keywords;
  return {
    type: 'string',
    ...lengths(keywords.minLength, keywords.maxLength, [usual, maxStringCharacters]),
    ...(typeof pattern === 'string' && isLinear(pattern) && { pattern }),
  };
}

/** A pattern with look-around is left to the other system. */
function isLinear(pattern: string): boolean {
  if (pattern === '' || pattern.length > maxTextCharacters) return false;
  try {
    RE2JS.compile(pattern);
    return true;
  } catch (error) {
    if (error instanceof RE2JSException) return false;
    throw error;
  }
}

function mostItems({ collections }: Place): [usual: number, most: number] {
  return [itemsAtDepth[collections] ?? itemsAtDepth.at(-1) ?? 0, maxCollectionItems];
}

function lengths(
  min: Json | undefined,
  max: Json | undefined,
  [usual, most]: readonly [number, number],
): { minLength: number; maxLength: number } {
  const count = (json: Json | undefined, fallback: number): number =>
    Math.max(0, Math.min(Math.floor(Number(numberIn(json) ?? fallback)), most));
  const minLength = count(min, 0);
  return { minLength, maxLength: Math.max(minLength, count(max, usual)) };
}

/** Pydantic describes a `Decimal` as a number, or text. Only some versions add a pattern that says so. */
function decimalOrItsText({ variants }: FlatSchema, { closes }: Place): Shape | undefined {
  const [number, text] = ['number', 'string'].map((type) =>
    variants.find(({ types }) => types?.[0] === type),
  );
  const pattern = text?.keywords.pattern;
  const isDigits = typeof pattern === 'string' && /^\^\(\?!\^\[-\+\.]\*\$\)/.test(pattern);
  return number && (isDigits || closes) && variants.length === 2
    ? numberShape('decimal', number.keywords)
    : undefined;
}

function numberShape(type: 'integer' | 'decimal', keywords: JsonObject): NumberShape {
  const listed = listIn(keywords.enum).flatMap((value) => numberIn(value) ?? []);
  const bound = (
    inclusive: Json | undefined,
    exclusive: Json | undefined,
    way: 1 | -1,
  ): string | undefined => {
    const strict = numberIn(exclusive === true ? inclusive : exclusive);
    const extreme = listed.reduce<string | undefined>(
      (best, each) => (best !== undefined && new Decimal(each).comparedTo(best) === way ? best : each),
      undefined,
    );
    const stated = strict ?? numberIn(inclusive) ?? extreme;
    if (stated === undefined) return undefined;
    let number = new Decimal(stated);
    if (type === 'integer' && strict !== undefined)
      number = (way > 0 ? number.floor() : number.ceil()).plus(way);
    const fits = number.decimalPlaces() <= maxFractionDigits && number.e < maxIntegerDigits;
    return fits ? number.toFixed() : undefined;
  };
  const min = bound(keywords.minimum, keywords.exclusiveMinimum, 1);
  const max = bound(keywords.maximum, keywords.exclusiveMaximum, -1);
  return { type, ...(min && { min }), ...(max && { max }) };
}
