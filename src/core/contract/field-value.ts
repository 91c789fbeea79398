import { maxStringCharacters } from './bounds.js';
import { kindOf, opaqueMember, opaqueOf } from './opaque.js';
import { stringifyJson } from '../values/stringify.js';
import type { CollectionShape, Opaque, Shape } from './contract.js';
import { parseInstant } from '../values/instant.js';
import { mapKeyType, maxLengthOf } from '../expression/type.js';
import { own, type Value } from '../values/value.js';
import { isJsonArray, isJsonObject, type Json } from '../values/json.js';
import { misfitsOf, type Misfit, type ScalarShape } from './field-schema.js';
import { asId, numberIn } from '../values/decimal.js';

export interface PlacedMisfit extends Misfit {
  /** Where in the value, such as `[2].price`. A map's keys are the caller's text, so they show as `*`. */
  readonly path: string;
  /** The part that does not fit. */
  readonly part: Json | undefined;
}

export interface InspectedValue {
  /** Absent if no rule can be evaluated on it. */
  readonly value: Value | undefined;
  readonly misfits: readonly PlacedMisfit[];
}

const mapKey: ScalarShape = { type: 'string', minLength: 0, maxLength: maxLengthOf(mapKeyType) };

export function inspectValue(shape: Shape, json: Json): InspectedValue {
  const misfits: PlacedMisfit[] = [];
  const value = read(shape, json, '', misfits);
  return { value: misfits.every((misfit) => misfit.usable) ? value : undefined, misfits };
}

/** The stored form of a value, if it fits its shape. Equal values have one stored form. */
export function readValue(shape: Shape, json: Json): Value | undefined {
  const { value, misfits } = inspectValue(shape, json);
  return misfits.length === 0 ? value : undefined;
}

/** What it returns means nothing once it has added a misfit that is not usable. */
function read(shape: Shape, given: Json, path: string, misfits: PlacedMisfit[]): Value {
  const json = shape.type === 'reference' ? asId(given) : given;
  if ('items' in shape) return readCollection(shape, json, path, misfits);
  const opaque = opaqueOf(shape);
  if (opaque) return readOpaque(opaque, json, path, misfits);
  if ('fields' in shape) return readObject(shape, json, path, misfits);
  const found = misfitsOf(shape, json);
  for (const misfit of found) misfits.push({ ...misfit, path, part: json });
  return found.every((misfit) => misfit.usable) ? storedForm(shape, json) : '';
}

function readCollection(shape: CollectionShape, json: Json, path: string, misfits: PlacedMisfit[]): Value {
  const { type, items, minLength, maxLength } = shape;
  const report = (rule: string, advice: string): Value => {
    misfits.push({ rule, advice, path, part: json });
    return '';
  };
  const entries =
    isJsonArray(json) && type === 'list'
      ? [...json.entries()]
      : isJsonObject(json) && type === 'map'
        ? Object.entries(json)
        : undefined;
  if (!entries) return report('type', type === 'list' ? 'must be a list' : 'must be an object');
  if (entries.length > maxLength) return report('max_length', `must have at most ${itemCount(maxLength)}`);
  if (entries.length < minLength) return report('min_length', `must have at least ${itemCount(minLength)}`);
  if (type === 'list') return entries.map(([index, item]) => read(items, item, `${path}[${index}]`, misfits));
  return Object.fromEntries(
    entries.map(([key, item]) => {
      read(mapKey, key as string, `${path} key`, misfits);
      return [key, read(items, item, `${path}.*`, misfits)];
    }),
  );
}

/** Only its kind and size are checked here. The other system checks the rest. */
function readOpaque({ kinds }: Opaque, json: Json, path: string, misfits: PlacedMisfit[]): Value {
  const text = stringifyJson(json);
  if (!kinds.includes(kindOf(json)))
    misfits.push({ rule: 'type', advice: `must be a JSON ${kinds.join(' or ')}`, path, part: json });
  else if (text.length > maxStringCharacters) {
    const advice = `must have at most ${maxStringCharacters} characters as JSON`;
    misfits.push({ rule: 'max_length', advice, path, part: json });
  }
  return { [opaqueMember]: text };
}

function itemCount(count: number): string {
  return count === 1 ? '1 item' : `${count} items`;
}

function readObject(
  { fields: parts, dropsUnknown }: Extract<Shape, { type: 'object' }>,
  json: Json,
  path: string,
  misfits: PlacedMisfit[],
): Value {
  if (!isJsonObject(json)) {
    misfits.push({ rule: 'type', advice: 'must be an object', path, part: json });
    return '';
  }
  const unknown = Object.keys(json).find((name) => !parts.has(name));
  if (unknown !== undefined && !dropsUnknown) {
    const advice = `may only have: ${[...parts.keys()].join(', ')}`;
    misfits.push({ rule: 'unknown_field', advice, path, part: json[unknown] });
  }
  const entries: [string, Value][] = [];
  for (const { name, shape, optional } of parts.values()) {
    const member = own(json, name) ?? undefined;
    const at = `${path}.${name}`;
    if (member !== undefined) entries.push([name, read(shape, member, at, misfits)]);
    else if (!optional) misfits.push({ rule: 'required', advice: 'is required', path: at, part: undefined });
  }
  return Object.fromEntries(entries);
}

function storedForm(shape: ScalarShape, json: Json): Value {
  switch (shape.type) {
    case 'integer':
    case 'decimal':
    case 'currency':
      return numberIn(json) ?? '';
    case 'datetime':
      return parseInstant(json as string) ?? '';
    default:
      return json as string | boolean;
  }
}
