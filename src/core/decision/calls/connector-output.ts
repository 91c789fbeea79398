import type { ConnectorOperation } from '../../contract/connector.js';
import type { Shape } from '../../contract/contract.js';
import { own, type Values } from '../../values/value.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../../values/json.js';
import { readValue } from '../../contract/field-value.js';
import { fromMinorUnits } from './minor-units.js';

/** The fields that the contract names, or `undefined` if one of them does not fit. */
export function readOutput(
  { output, sources, connector: { minorUnits } }: ConnectorOperation,
  answer: Json | undefined,
): Values | undefined {
  const named = Object.fromEntries(
    [...sources].map(([name, path]) => [name, path.reduce(step, answer) ?? null]),
  );
  const declared = declaredPart(output, named);
  // An answer in yen is not read as cents, even if the contract does not ask for its currency.
  const currency = step(answer, 'currency');
  const converted = minorUnits
    ? fromMinorUnits(output, declared, minorUnits, typeof currency === 'string' ? currency : undefined)
    : declared;
  return converted === undefined ? undefined : (readValue(output, converted) as Values | undefined);
}

/** Whether the answer says, in the way that `failed_when` describes, that nothing was done. */
export function reportsFailure({ failedWhen = [] }: ConnectorOperation, answer: Json): boolean {
  return failedWhen.some(({ path, values }) => {
    const found = path.reduce(step, answer);
    if (found instanceof JsonNumber) return values.includes(found.text);
    return (typeof found === 'string' || typeof found === 'boolean') && values.includes(String(found));
  });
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
