import type { Type } from '../../expression/type.js';
import { Decimal } from '../../values/decimal.js';
import { showInstant } from '../../values/instant.js';
import { JsonNumber, type Json } from '../../values/json.js';
import { stringifyJson } from '../../values/stringify.js';
import { isList, isValues, own, type Value } from '../../values/value.js';

/** An expression's value in the JSON that a field of its type has. A duration is in seconds, as `90s`. */
export function showValue(type: Type, value: Value): Json {
  if ('element' in type && isList(value)) return value.map((item) => showValue(type.element, item));
  if ('element' in type && isValues(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, showValue(type.element, item)]),
    );
  if (type.kind === 'object' && isValues(value)) {
    const members = [...type.members].flatMap(([name, member]) => {
      const part = own(value, name);
      return part === undefined ? [] : [[name, showValue(member.type, part)] as const];
    });
    return Object.fromEntries(members);
  }
  if (typeof value !== 'string') return value;
  if (type.kind === 'integer') return new JsonNumber(value);
  if (type.kind === 'datetime') return showInstant(value);
  return type.kind === 'duration' ? `${new Decimal(value).times('1e-9').toFixed()}s` : value;
}

/** The same within a sentence. */
export function textOfValue(type: Type, value: Value): string {
  if (type.kind === 'list' && isList(value))
    return value.map((item) => textOfValue(type.element, item)).join(', ');
  const json = showValue(type, value);
  return typeof json === 'string' ? json : stringifyJson(json);
}
