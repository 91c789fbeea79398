import { numberIn } from './number.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from './json.js';

/**
 * The text that is hashed for a value: JSON with sorted keys, in which a number has one spelling
 * whether it came as `50000` or as `"50000.00"`.
 */
export function canonicalValue(json: Json): string {
  return canonical(json, numberIn);
}

/** The same, but a string stays a string: `"7.0"` and `"7"` are different memos. */
export function canonicalJson(json: Json): string {
  return canonical(json, (each) => (each instanceof JsonNumber ? numberIn(each) : undefined));
}

function canonical(json: Json, asNumber: typeof numberIn): string {
  if (isJsonArray(json)) return `[${json.map((item) => canonical(item, asNumber)).join(',')}]`;
  if (isJsonObject(json)) {
    const members = Object.keys(json)
      .sort()
      .map((key) => `${JSON.stringify(key)}:${canonical(json[key] ?? null, asNumber)}`);
    return `{${members.join(',')}}`;
  }
  return asNumber(json) ?? (json instanceof JsonNumber ? json.text : JSON.stringify(json));
}

/**
 * For an encoder that takes a value apart by name and passes what is left as `rest`. When the value's type
 * gains a property, the encoder stops compiling until it stores that property or leaves it out on purpose.
 */
export function whole<Encoded>(_rest: Readonly<Record<string, never>>, encoded: Encoded): Encoded {
  return encoded;
}
