import { parseInstant, showInstant } from './instant.js';
import { numberIn } from './decimal.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from './json.js';

/**
 * The text that is hashed for a value: JSON with sorted keys, in which a number has one spelling
 * whether it came as `50000` or as `"50000.00"`, and a time has one whatever its offset.
 */
export function canonicalValue(json: Json): string {
  return canonical(json, (each) => numberIn(each) ?? timeIn(each));
}

/**
 * Every text under which the log may have hashed a value that someone searches for. 0.1.0 hashed a time as it was
 * spelt, and a person who types `true` may mean the boolean.
 */
export function searchedTexts(json: Json): string[] {
  const asBoolean = json === 'true' || json === 'false' ? [json] : [];
  return [...new Set([canonicalValue(json), canonical(json, numberIn), ...asBoolean])];
}

function timeIn(json: unknown): string | undefined {
  const instant = typeof json === 'string' ? parseInstant(json) : undefined;
  return instant && JSON.stringify(showInstant(instant));
}

/** The same, but a string stays a string: `"7.0"` and `"7"` are different memos. */
export function canonicalJson(json: Json): string {
  return canonical(json, (each) => (each instanceof JsonNumber ? numberIn(each) : undefined));
}

function canonical(json: Json, respell: typeof numberIn): string {
  if (isJsonArray(json)) return `[${json.map((item) => canonical(item, respell)).join(',')}]`;
  if (isJsonObject(json)) {
    const members = Object.keys(json)
      .sort()
      .map((key) => `${JSON.stringify(key)}:${canonical(json[key] ?? null, respell)}`);
    return `{${members.join(',')}}`;
  }
  return respell(json) ?? (json instanceof JsonNumber ? json.text : JSON.stringify(json));
}

/**
 * For an encoder that takes a value apart by name and passes what is left as `rest`. When the value's type
 * gains a property, the encoder stops compiling until it stores that property or leaves it out on purpose.
 */
export function whole<Encoded>(_rest: Readonly<Record<string, never>>, encoded: Encoded): Encoded {
  return encoded;
}
