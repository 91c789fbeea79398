import {
  booleanType,
  currencyOf,
  idType,
  isJoined,
  isNumeric,
  numberType,
  type Member,
  type Members,
  type Type,
} from './type.js';

/**
 * The narrowest type that holds the values of both, if they can be compared or mixed. A record mixed
 * with a string gives a string, because only a value of a record type is known to have been resolved.
 */
export function commonType(a: Type, b: Type): Type | undefined {
  if (a === b) return a;
  if (isNumeric(a) && isNumeric(b)) return commonNumber(a, b);
  if (a.kind === 'record' && b.kind === 'record') return a.entity === b.entity ? a : undefined;
  if (a.kind === 'record') return b.kind === 'string' ? commonType(idType, b) : undefined;
  if (b.kind === 'record' || (a.kind === 'object' && b.kind === 'map')) return commonType(b, a);
  if (a.kind === 'string' && b.kind === 'string') {
    const maxLength = Math.max(a.maxLength, b.maxLength);
    if (isJoined(a) || isJoined(b)) return { kind: a.kind, maxLength, joined: true };
    const text = { kind: a.kind, maxLength };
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

/** The type that holds the values of all of them. */
export function commonTypeOf(...types: readonly Type[]): Type | undefined {
  return types.reduce<Type | undefined>((common, type) => common && commonType(common, type), types[0]);
}

function commonNumber(a: Type, b: Type): Type | undefined {
  const currency = currencyOf(a) ?? currencyOf(b);
  if (currency !== (currencyOf(b) ?? currency)) return undefined;
  return numberType(a.kind === 'integer' && b.kind === 'integer' ? 'integer' : 'decimal', currency);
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
  const element = types.length === 0 ? booleanType : commonTypeOf(...types);
  return element && { kind, element, maxLength: types.length };
}

/** How to bring together two types that are often mistaken for each other. */
export function conversionHint(types: readonly Type[]): string | undefined {
  const has = (kind: Type['kind']): boolean => types.some((type) => type.kind === kind);
  const hasNumber = types.some(isNumeric);
  if (new Set(types.flatMap((type) => currencyOf(type) ?? [])).size > 1)
    return 'Different currencies do not mix. To convert, drop the code first: `decimal(amount) * rate`.';
  if (has('date') && has('datetime')) {
    return 'Take the UTC day of the datetime, as in `date(now)`, or the midnight of the date with `timestamp(…)`.';
  }
  if (has('string') && has('date')) return "Write a date as `date('2030-01-31')`.";
  if (has('string') && has('datetime')) return "Write a time as `timestamp('2030-01-31T09:00:00Z')`.";
  if ((hasNumber && (has('date') || has('datetime'))) || (has('duration') && (hasNumber || has('string')))) {
    return "Write a length of time as `duration('24h')` or `duration('7d')`.";
  }
  if (has('string') && hasNumber)
    return 'Write a number without quotes, or convert with `decimal(…)` or `string(…)`.';
  if (has('string') && has('record')) return "Use the record's `.id`, or one of its fields.";
  if (has('string') && has('boolean')) return 'Write `true` and `false` without quotes.';
  return undefined;
}
