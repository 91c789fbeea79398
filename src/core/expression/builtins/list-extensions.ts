import { isList, type Value } from '../../values/value.js';
import { maxJoinedItems, maxRangeItems } from '../bounds.js';
import { strayEnumLiterals } from '../check/expected.js';
import { comparatorOf, fingerprint, sameValue } from '../compare.js';
import { commonType } from '../compatibility.js';
import type { Node } from '../node.js';
import { booleanType, elementOf, integerType, maxLengthOf, type Type } from '../type.js';
import { literalText, passCost, prepared, strict, type Builtin } from './builtin.js';
import { fingerprintCost, isSortable, sortSteps } from './lists.js';

const sameList = (list: Type): Type => list;

function slice(items: Value[], from: string, to: string): Value[] | undefined {
  const [start, end] = [Number(from), Number(to)];
  return 0 <= start && start <= end && end <= items.length ? items.slice(start, end) : undefined;
}

/** The most that a count can be, where its spelling tells. */
function mostOf(count: Node | undefined): number | undefined {
  if (count?.kind === 'literal') return Math.max(Number(count.value), 0);
  const [a, b] = count?.kind === 'call' ? count.args : [];
  if (count?.kind !== 'call' || !a) return undefined;
  if (count.name === 'size') return maxLengthOf(a.type);
  return count.name === '-' && Number(literalText(b)) >= 0 ? mostOf(a) : undefined;
}

function rangeLength([count]: readonly Node[]): number {
  return Math.min(mostOf(count) ?? maxRangeItems, maxJoinedItems);
}

function depthOf(depth: Node | undefined): number {
  return depth ? Number(literalText(depth)) : 1;
}

function flattened(list: Type, depth: number): Type {
  const inner = elementOf(list);
  if (depth < 1 || inner.kind !== 'list') return list;
  return flattened({ ...inner, maxLength: maxLengthOf(list) * inner.maxLength }, depth - 1);
}

function flatten(items: readonly Value[], depth: number): readonly Value[] {
  return depth < 1 ? items : items.flatMap((item) => (isList(item) ? flatten(item, depth - 1) : [item]));
}

const flattening = {
  name: 'flatten',
  result: sameList,
  refine: (list, [, depth]) => flattened(list, depthOf(depth)),
  cost: passCost,
  implementation: prepared((_, depth) => (items: Value[]) => flatten(items, depthOf(depth))),
} satisfies Partial<Builtin>;

function listOf(element: Type): Type {
  return { kind: 'list', element, maxLength: 1 };
}

function search(name: string, method: 'findIndex' | 'findLastIndex'): Builtin {
  return {
    name,
    parameters: ['list', 'any'],
    result: (list, item) => commonType(list, listOf(item)) && integerType,
    problems: (list, item) => strayEnumLiterals(elementOf(list.type), item),
    cost: passCost,
    implementation: prepared((list, item) => {
      const type = elementOf(commonType(list.type, listOf(item.type)) ?? list.type);
      return (items: Value[], sought: Value) =>
        String(items[method]((each) => sameValue(type, each, sought)));
    }),
  };
}

function setRelation(
  name: string,
  holds: (a: ReadonlySet<string>, b: ReadonlySet<string>) => boolean,
): Builtin {
  return {
    name,
    parameters: ['list', 'list'],
    result: (a, b) => commonType(a, b) && booleanType,
    usage: 'Give it two lists whose items have the same type.',
    problems: (a, b) => [...strayEnumLiterals(a.type, b), ...strayEnumLiterals(b.type, a)],
    cost: fingerprintCost,
    implementation: prepared((left, right) => {
      const type = elementOf(commonType(left.type, right.type) ?? left.type);
      const setOf = (items: Value[]): Set<string> => new Set(items.map((item) => fingerprint(type, item)));
      return (a: Value[], b: Value[]) => holds(setOf(a), setOf(b));
    }),
  };
}

function includesAll(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return [...b].every((item) => a.has(item));
}

export const listExtensions: readonly Builtin[] = [
  {
    name: 'slice',
    parameters: ['list', 'integer', 'integer'],
    result: sameList,
    cost: passCost,
    implementation: strict(slice),
  },
  {
    name: 'reverse',
    parameters: ['list'],
    result: sameList,
    cost: passCost,
    implementation: strict((items: Value[]) => items.toReversed()),
  },
  { ...flattening, parameters: ['list'] },
  {
    ...flattening,
    parameters: ['list', 'integer'],
    problems: (_, depth) =>
      depthOf(depth) >= 0
        ? []
        : [
            {
              code: 'invalid_literal',
              message: 'A depth is a literal, from 0.',
              hint: 'Write `items.flatten(2)`.',
              span: depth.span,
            },
          ],
  },
  {
    name: 'lists.range',
    parameters: ['integer'],
    result: listOf(integerType),
    refine: (_, args) => ({ kind: 'list', element: integerType, maxLength: rangeLength(args) }),
    cost: (args) => 1 + 2 * rangeLength(args),
    implementation: prepared((...args) => {
      const maxLength = rangeLength(args);
      return (count: string) =>
        Number(count) >= 0 && Number(count) <= maxLength
          ? Array.from({ length: Number(count) }, (_, at) => String(at))
          : undefined;
    }),
  },
  search('indexOf', 'findIndex'),
  search('lastIndexOf', 'findLastIndex'),
  {
    // What `sortBy` comes to: the items, and a key for each.
    name: '#sortBy',
    parameters: ['list', 'list'],
    result: (list, keys) => (isSortable(keys) ? list : undefined),
    usage: 'Sort by a number, a string, a time or a reference.',
    cost: (args) => passCost(args) + (args[1] ? sortSteps(args[1].type) : 0),
    implementation: prepared((_, { type }) => {
      const compare = comparatorOf(elementOf(type));
      return (items: Value[], keys: string[]) =>
        items
          .map((item, at) => ({ item, key: keys[at] ?? '' }))
          .sort((a, b) => compare(a.key, b.key))
          .map(({ item }) => item);
    }),
  },
  setRelation('sets.contains', includesAll),
  setRelation('sets.equivalent', (a, b) => a.size === b.size && includesAll(a, b)),
  setRelation('sets.intersects', (a, b) => [...b].some((item) => a.has(item))),
];
