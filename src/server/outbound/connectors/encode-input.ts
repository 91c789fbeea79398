import type { Shape } from '../../../core/contract/shape.js';
import { toMinorUnits } from '../../../core/decision/calls/minor-units.js';
import { presentValue } from '../../../core/decision/present.js';
import { isPlainDecimal } from '../../../core/values/decimal.js';
import {
  isJsonArray,
  isJsonObject,
  JsonNumber,
  type Json,
  type JsonObject,
} from '../../../core/values/json.js';
import type { ConnectorOperation } from '../../../core/contract/connector.js';
import type { Values } from '../../../core/values/value.js';

export type Pair = [name: string, text: string];

/**
 * The arguments as other systems take them: every number is a JSON number, and money has its declared places
 * or is in minor units. `undefined` if an amount has no such form.
 */
export function inputAsJson(
  { input, connector: { minorUnits } }: ConnectorOperation,
  args: Values,
): JsonObject | undefined {
  const json = withNumbers(input, presentValue(input, args));
  return (minorUnits ? toMinorUnits(input, json, minorUnits) : json) as JsonObject | undefined;
}

/** For a query or a form body: `items[0][price]=2.50`. `undefined` if a key would name another place. */
export function bracketPairs(name: string, json: Json): Pair[] | undefined {
  return hasAmbiguousKey(json) ? undefined : formPairs(name, json);
}

export function encodePairs(pairs: Pair[]): string {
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
  const nulls = shape.type === 'object' ? [...shape.fields.values()].filter(({ orNull }) => orNull) : [];
  return Object.fromEntries(
    [...nulls.map(({ name }) => [name, null] as const), ...Object.entries(json)].map(([name, member]) => [
      name,
      withNumbers(shape.type === 'object' ? shape.fields.get(name)?.shape : shape.items, member),
    ]),
  );
}

function formPairs(name: string, json: Json): Pair[] {
  if (!isJsonArray(json) && !isJsonObject(json)) return [[name, scalarText(json)]];
  return Object.entries<Json>(json).flatMap(([key, member]) => formPairs(`${name}[${key}]`, member));
}

/** A map's keys are input, and the bracket style has no escape: servers decode before they split. */
function hasAmbiguousKey(json: Json): boolean {
  if (!isJsonArray(json) && !isJsonObject(json)) return false;
  return Object.entries<Json>(json).some(([key, member]) => /^$|[[\]]/.test(key) || hasAmbiguousKey(member));
}
