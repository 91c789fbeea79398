import type { Part, Shape } from '../../contract/contract.js';
import { isList, isValues, own, type Value, type Values } from '../../values/value.js';
import type { Origin, Origins } from '../../fence/fence.js';
import { holdsUntrusted } from '../../contract/shape.js';

/** In a record's data: where its untrusted text came from, by field. No field can have this name. */
export const originsKey = '$untrusted';

export function storedOrigins(data: Values): Origins | undefined {
  return own(data, originsKey) as Origins | undefined;
}

export function withoutOrigins(data: Values): Values {
  if (!storedOrigins(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([name]) => name !== originsKey));
}

/** What the contract says now counts, and so does what was noted when the value was written. */
export function originIn(data: Values, part: Part): Origin | undefined {
  const value = own(data, part.name);
  if (value === undefined) return undefined;
  if (holdsUntrusted(part) && holdsText(part.shape, value)) return 'outside';
  const stored = storedOrigins(data);
  return stored && own(stored, part.name);
}

/** `undefined` if none of these parts holds untrusted text. */
export function originsIn(data: Values, parts: Iterable<Part>): Origins | undefined {
  let origins: Record<string, Origin> | undefined;
  for (const part of parts) {
    const origin = originIn(data, part);
    if (origin) (origins ??= {})[part.name] = origin;
  }
  return origins;
}

/** Free text is a string or a map's key, at any depth. */
export function holdsText(shape: Shape, value: Value | undefined): boolean {
  if (shape.type === 'list') return isList(value) && value.some((item) => holdsText(shape.items, item));
  if (shape.type === 'map') return isValues(value) && Object.keys(value).length > 0;
  if (shape.type !== 'object') return shape.type === 'string' && value !== undefined;
  return (
    isValues(value) && [...shape.fields.values()].some((part) => holdsText(part.shape, own(value, part.name)))
  );
}
