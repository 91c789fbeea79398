import { commonType } from './compatibility.js';
import { isNumeric, type Members, type Type } from './type.js';

/** The first place at which one type does not fit another. `path` is like `[].price`, or empty at the top. */
export type Misfit = { readonly path: string } & (
  | { readonly kind: 'type'; readonly actual: Type; readonly expected: Type }
  | { readonly kind: 'unknown' | 'missing' | 'optional'; readonly name: string; readonly members: Members }
);

/** Lengths and enum members are not compared: the `shape` stage checks the value itself. */
export function misfitOf(actual: Type, expected: Type, path = ''): Misfit | undefined {
  if (actual.kind === 'object' && expected.kind === 'object')
    return memberMisfit(actual.members, expected.members, path);
  if (actual.kind === 'object' && expected.kind === 'map') {
    return [...actual.members]
      .map(([name, { type }]) => misfitOf(type, expected.element, `${path}.${name}`))
      .find((misfit) => misfit !== undefined);
  }
  if ('element' in actual && 'element' in expected && actual.kind === expected.kind)
    return actual.maxLength === 0 ? undefined : misfitOf(actual.element, expected.element, `${path}[]`);
  return isScalarOf(actual, expected) ? undefined : { kind: 'type', actual, expected, path };
}

function isScalarOf(actual: Type, expected: Type): boolean {
  const isOfKind =
    actual.kind === expected.kind ||
    (expected.kind === 'decimal' && isNumeric(actual)) ||
    (expected.kind === 'record' && actual.kind === 'string');
  return isOfKind && commonType(actual, expected) !== undefined;
}

function memberMisfit(actual: Members, members: Members, path: string): Misfit | undefined {
  const unknown = [...actual.keys()].find((name) => !members.has(name));
  if (unknown !== undefined) return { kind: 'unknown', name: unknown, members, path };
  for (const [name, wanted] of members) {
    const given = actual.get(name);
    if (!wanted.optional && (!given || given.optional))
      return { kind: given ? 'optional' : 'missing', name, members, path };
    const misfit = given && misfitOf(given.type, wanted.type, `${path}.${name}`);
    if (misfit) return misfit;
  }
  return undefined;
}
