import { booleanType, decimalType, idType, isNumeric, type Member, type Members, type Type } from './type.js';

/** The narrowest type that holds the values of both, if they can be compared or mixed. */
export function commonType(a: Type, b: Type): Type | undefined {
  if (a === b) return a;
  if (isNumeric(a) && isNumeric(b)) return a.kind === b.kind ? a : decimalType;
  if (a.kind === 'record' && b.kind === 'record') return a.entity === b.entity ? a : undefined;
  if (a.kind === 'record') return b.kind === 'string' ? commonType(idType, b) : undefined;
  if (b.kind === 'record' || (a.kind === 'object' && b.kind === 'map')) return commonType(b, a);
  if (a.kind === 'string' && b.kind === 'string') {
    const text = { kind: a.kind, maxLength: Math.max(a.maxLength, b.maxLength) };
    return a.values && b.values ? { ...text, values: [...new Set([...a.values, ...b.values])] } : text;
  }
  if (a.kind === 'object' && b.kind === 'object') return commonObject(a.members, b.members);
  if (a.kind === 'map' && b.kind === 'object') {
    const map = collectionOf(
      'map',
      [...b.members.values()].map(({ type }) => type),
    );
    return map && commonType(a, map);
  }
  if (a.kind !== b.kind) return undefined;
  if (!('element' in a) || !('element' in b) || b.maxLength === 0) return a;
  if (a.maxLength === 0) return b;
  const element = commonType(a.element, b.element);
  return element && { kind: a.kind, element, maxLength: Math.max(a.maxLength, b.maxLength) };
}

function commonObject(a: Members, b: Members): Type | undefined {
  const members = new Map<string, Member>();
  for (const [name, member] of new Map([...a, ...b])) {
    const [left, right] = [a.get(name), b.get(name)];
    const type = left && right ? commonType(left.type, right.type) : member.optional && member.type;
    if (!type) return undefined;
    members.set(name, { type, optional: member.optional || left?.optional === true });
  }
  return { kind: 'object', members };
}

/** The type of a list or map of just these. The element type of an empty one means nothing. */
export function collectionOf(kind: 'list' | 'map', types: readonly Type[]): Type | undefined {
  let element: Type | undefined = types[0] ?? booleanType;
  for (const type of types) element &&= commonType(element, type);
  return element && { kind, element, maxLength: types.length };
}

/** Lengths and enum members are not compared: the `shape` stage checks the value itself. */
export function isAssignable(actual: Type, expected: Type): boolean {
  switch (expected.kind) {
    case 'decimal':
      return isNumeric(actual);
    case 'record':
      return actual.kind === 'string' || (actual.kind === 'record' && actual.entity === expected.entity);
    case 'list':
    case 'map':
      if (actual.kind === 'object' && expected.kind === 'map') {
        return [...actual.members.values()].every(({ type }) => isAssignable(type, expected.element));
      }
      return (
        actual.kind === expected.kind &&
        (actual.maxLength === 0 || isAssignable(actual.element, expected.element))
      );
    case 'object':
      return (
        actual.kind === 'object' &&
        [...actual.members.keys()].every((name) => expected.members.has(name)) &&
        [...expected.members].every(([name, wanted]) => {
          const given = actual.members.get(name);
          if (!given) return wanted.optional;
          return (wanted.optional || !given.optional) && isAssignable(given.type, wanted.type);
        })
      );
    default:
      return actual.kind === expected.kind;
  }
}
