import { commonType } from '../compatibility.js';
import { Decimal } from '../../values/decimal.js';
import { strayEnumLiterals } from '../check/expected.js';
import { comparatorOf, fingerprint } from '../compare.js';
import type { Node } from '../node.js';
import {
  booleanType,
  elementOf,
  idType,
  integerType,
  isNumeric,
  maxLengthOf,
  weightOf,
  type Type,
} from '../type.js';
import type { Value } from '../../values/value.js';
import { passCost, prepared, scanSteps, strict, type Builtin } from './builtin.js';
import { arithmeticSteps, bounded } from './numbers.js';

const fingerprintStepsPerWeight = 60;
const unorderedKinds: readonly Type['kind'][] = ['boolean', 'list', 'map', 'object'];

export function fingerprintCost(args: readonly Node[]): number {
  return fingerprintStepsPerWeight * passCost(args);
}

export function isSortable(list: Type): boolean {
  return !unorderedKinds.includes(elementOf(list).kind);
}

export function sortSteps(list: Type): number {
  const count = maxLengthOf(list);
  const element = elementOf(list);
  return 1 + count * Math.log2(count + 1) * (1 + scanSteps(element.kind === 'record' ? idType : element));
}

/** For each wanted value, the first place in `items` that holds it and is not yet taken. */
function matcher(list: Node, wanted: Node): (items: Value[], values: Value[]) => string[] | undefined {
  const type = elementOf(commonType(list.type, wanted.type) ?? list.type);
  return (items, values) => {
    const free = new Map<string, string[]>();
    for (const [at, item] of [...items.entries()].reverse()) {
      const print = fingerprint(type, item);
      const places = free.get(print) ?? [];
      places.push(String(at));
      free.set(print, places);
    }
    const found = values.map((value) => free.get(fingerprint(type, value))?.pop());
    return found.every((place) => place !== undefined) ? found : undefined;
  };
}

function replaceAt(items: Value[], places: string[], replacements: Value[]): Value[] | undefined {
  const byPlace = new Map(places.map((place, at) => [Number(place), replacements[at]]));
  const isOneEach = places.length === replacements.length && byPlace.size === places.length;
  if (!isOneEach || ![...byPlace.keys()].every((place) => place in items)) return undefined;
  return items.map((item, at) => byPlace.get(at) ?? item);
}

const matching = {
  parameters: ['list', 'list'],
  usage: 'Give it two lists whose items have the same type.',
  problems: (list, wanted) => strayEnumLiterals(list.type, wanted),
  cost: fingerprintCost,
} satisfies Partial<Builtin>;

export const lists: readonly Builtin[] = [
  {
    name: 'sum',
    parameters: ['list'],
    result: (list) => (isNumeric(elementOf(list)) ? elementOf(list) : undefined),
    usage: 'Give it a list of numbers, as in `sum(lines.map(line, line.price))`.',
    cost: (args) => arithmeticSteps * passCost(args),
    implementation: strict((items: string[]) =>
      bounded(items.reduce((sum, item) => sum.plus(item), new Decimal(0))),
    ),
  },
  {
    name: 'sort',
    parameters: ['list'],
    result: (list) => (isSortable(list) ? list : undefined),
    usage: 'Give it a list of numbers, strings, times or references.',
    cost: (args) => args.reduce((sum, { type }) => sum + sortSteps(type), 0),
    implementation: prepared(({ type }) => {
      const compare = comparatorOf(elementOf(type));
      return (items: string[]) => [...items].sort(compare);
    }),
  },
  {
    name: 'distinct',
    parameters: ['list'],
    result: (list) => list,
    cost: fingerprintCost,
    implementation: prepared(({ type }) => (items: Value[]) => {
      const seen = new Set<string>();
      return items.filter((item) => seen.size < seen.add(fingerprint(elementOf(type), item)).size);
    }),
  },
  {
    ...matching,
    name: 'positions',
    result: (list, wanted) =>
      commonType(list, wanted) && { kind: 'list', element: integerType, maxLength: maxLengthOf(wanted) },
    implementation: prepared(matcher),
  },
  {
    ...matching,
    name: 'containsAll',
    result: (list, wanted) => commonType(list, wanted) && booleanType,
    implementation: prepared((list, wanted) => {
      const match = matcher(list, wanted);
      return (items: Value[], values: Value[]) => match(items, values) !== undefined;
    }),
  },
  {
    name: 'replaceAt',
    parameters: ['list', 'list', 'list'],
    result: (list, places, replacements) => {
      const common = elementOf(places).kind === 'integer' ? commonType(list, replacements) : undefined;
      return common && { kind: 'list', element: elementOf(common), maxLength: maxLengthOf(list) };
    },
    usage: 'Give it a list, a list of places in it, and a list of new items of the same type as the old.',
    problems: (list, _, replacements) => strayEnumLiterals(list.type, replacements),
    cost: (args) => args.reduce((sum, { type }) => sum + 4 * weightOf(type), 0),
    implementation: strict(replaceAt),
  },
];
