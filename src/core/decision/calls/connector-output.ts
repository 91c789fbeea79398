import type { ConnectorOperation } from '../../contract/connector.js';
import type { Shape } from '../../contract/contract.js';
import { own, type Values } from '../../values/value.js';
import { isJsonArray, isJsonObject, type Json } from '../../values/json.js';
import { readValue } from '../stages/field-value.js';

/** The fields that the contract names, or `undefined` if one of them does not fit. */
export function readOutput(
  { output, sources }: ConnectorOperation,
  answer: Json | undefined,
): Values | undefined {
  const named = Object.fromEntries(
    [...sources].map(([name, path]) => [name, path.reduce(step, answer) ?? null]),
  );
  return readValue(output, declaredPart(output, named)) as Values | undefined;
}

function step(json: Json | undefined, name: string): Json | undefined {
  if (isJsonArray(json)) return /^\d+$/.test(name) ? json[Number(name)] : undefined;
  return isJsonObject(json) ? own(json, name) : undefined;
}

/** Other systems add members to their answers at will. */
function declaredPart(shape: Shape, json: Json): Json {
  if (isJsonArray(json))
    return shape.type === 'list' ? json.map((item) => declaredPart(shape.items, item)) : json;
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).flatMap(([name, member]) => {
      const inner =
        shape.type === 'object' ? shape.fields.get(name)?.shape : shape.type === 'map' ? shape.items : shape;
      return inner ? [[name, declaredPart(inner, member)]] : [];
    }),
  );
}
