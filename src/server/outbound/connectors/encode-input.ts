import type { Shape } from '../../../core/contract/shape.js';
import { presentValue } from '../../../core/decision/present.js';
import { isPlainDecimal } from '../../../core/values/decimal.js';
import {
  isJsonArray,
  isJsonObject,
  JsonNumber,
  type Json,
  type JsonObject,
} from '../../../core/values/json.js';
import type { ObjectShape } from '../../../core/contract/connector.js';
import type { Values } from '../../../core/values/value.js';

/** The arguments as other systems take them: every number is a JSON number, money with its declared places. */
export function inputAsJson(shape: ObjectShape, args: Values): JsonObject {
  return withNumbers(shape, presentValue(shape, args)) as JsonObject;
}

/** For a query or a form body: `items[0][price]=2.50`. `undefined` if a key would name another place. */
export function formEncode(input: JsonObject): string | undefined {
  if (hasAmbiguousKey(input)) return undefined;
  const pairs = Object.entries(input).flatMap(([name, value]) => formPairs(name, value));
  // Every decoder reads %20 as a space. Not every one reads + so in a query.
  return new URLSearchParams(pairs).toString().replaceAll('+', '%20');
}

export function scalarText(json: Json | undefined): string {
  if (json instanceof JsonNumber) return json.text;
  return typeof json === 'string' || typeof json === 'boolean' ? String(json) : '';
}

function withNumbers(shape: Shape | undefined, json: Json): Json {
  if (shape?.type === 'decimal' || shape?.type === 'currency')
    return typeof json === 'string' && isPlainDecimal(json) ? new JsonNumber(json) : json;
  if (shape?.type === 'list' && isJsonArray(json)) return json.map((item) => withNumbers(shape.items, item));
  if ((shape?.type !== 'object' && shape?.type !== 'map') || !isJsonObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([name, member]) => [
      name,
      withNumbers(shape.type === 'object' ? shape.fields.get(name)?.shape : shape.items, member),
    ]),
  );
}

function formPairs(name: string, json: Json): [string, string][] {
  if (!isJsonArray(json) && !isJsonObject(json)) return [[name, scalarText(json)]];
  return Object.entries<Json>(json).flatMap(([key, member]) => formPairs(`${name}[${key}]`, member));
}

/** A map's keys are input, and the bracket style has no escape: servers decode before they split. */
function hasAmbiguousKey(json: Json): boolean {
  if (!isJsonArray(json) && !isJsonObject(json)) return false;
  return Object.entries<Json>(json).some(([key, member]) => /^$|[[\]]/.test(key) || hasAmbiguousKey(member));
}
