import { scalarText } from '../connectors/encode-input.js';
import { echoesOf, holdsEcho, minPieceChars } from '../connectors/scrub.js';
import type { ConnectorOperation } from '../contract/connector.js';
import type { Shape } from '../contract/shape.js';
import { presentValue } from '../decision/present.js';
import { canonicalDecimal, isPlainDecimal } from '../expression/decimal.js';
import type { Values } from '../expression/value.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../json/json.js';

const placeholder = '[sensitive]';
const numberInText = /(?<![\w.])\d+(?:\.\d+)?(?!\w)/g;

export interface SentCall {
  readonly operation: ConnectorOperation;
  readonly args: Values;
  /** The names of the arguments that may hold a sensitive value. */
  readonly sensitive: ReadonlySet<string> | undefined;
}

/**
 * A field that echoes a sensitive argument goes whole, and a plain echo of an ordinary argument stays.
 * Otherwise an agent could send a list of guesses, and see which of them comes back hidden.
 */
export function withoutSensitiveEchoes(
  response: JsonObject,
  { operation, args, sensitive }: SentCall,
): JsonObject {
  if (!sensitive) return response;
  const { input, output } = operation;
  const sent = Object.entries(presentValue(input, args) as JsonObject);
  const textsOf = (areSensitive: boolean): Set<string> =>
    new Set(
      sent
        .filter(([name]) => sensitive.has(name) === areSensitive)
        .flatMap(([name, json]) => textsIn(input.fields.get(name)?.shape, json)),
    );
  const ordinary = textsOf(false);
  const tests = [...textsOf(true)].map(echoTest);
  const isEcho = (text: string): boolean => !ordinary.has(text) && tests.some((test) => test(text));
  return Object.fromEntries(
    Object.entries(response).map(([name, json]) => [
      name,
      textsIn(output.fields.get(name)?.shape, json).some(isEcho) ? placeholder : json,
    ]),
  );
}

function echoTest(value: string): (text: string) => boolean {
  const isSpelt = value.length < minPieceChars ? wordTest(value) : secretTest(value);
  if (!isPlainDecimal(value)) return isSpelt;
  const number = canonicalDecimal(value.replace('-', ''));
  return (text) =>
    isSpelt(text) || (text.match(numberInText) ?? []).some((each) => canonicalDecimal(each) === number);
}

function secretTest(value: string): (text: string) => boolean {
  const echoes = echoesOf(value.toWellFormed());
  return (text) => holdsEcho(text, echoes);
}

/** A short value would be found inside unrelated ids. */
function wordTest(value: string): (text: string) => boolean {
  const word = new RegExp(`(?<!\\w)${value.replace(/\W/g, '\\$&')}(?!\\w)`, 'i');
  return (text) => word.test(text);
}

/** A map's keys are data. An object's are the contract's words. */
function textsIn(shape: Shape | undefined, json: Json): string[] {
  if (shape?.type === 'list' && isJsonArray(json)) return json.flatMap((item) => textsIn(shape.items, item));
  if (shape?.type === 'map' && isJsonObject(json))
    return Object.entries(json).flatMap(([key, item]) => [
      ...textsIn(undefined, key),
      ...textsIn(shape.items, item),
    ]);
  if (shape?.type === 'object' && isJsonObject(json))
    return Object.entries(json).flatMap(([name, member]) => textsIn(shape.fields.get(name)?.shape, member));
  return typeof json === 'boolean' ? [] : [scalarText(json)].filter((text) => text.trim() !== '');
}
