import assert from 'node:assert';
import { commonType } from '../compatibility.js';
import { strayEnumLiterals } from '../check/expected.js';
import { sameValue } from '../compare.js';
import type { ExpressionProblem } from '../expression.js';
import { maxJoinedItems } from '../bounds.js';
import type { Node } from '../node.js';
import { booleanType, integerType, maxLengthOf, type Type } from '../type.js';
import type { Value, Values } from '../../values/value.js';
import { passCost, prepared, strict, type Builtin } from './builtin.js';

function listOf(element: Type): Type {
  return { kind: 'list', element, maxLength: 1 };
}

/** The type by which an item is compared with a list's elements. */
function soughtType(item: Type, list: Type): Type | undefined {
  const common = commonType(listOf(item), list);
  return common?.kind === 'list' ? common.element : undefined;
}

function joinedType(a: Type, b: Type): Type | undefined {
  const common = commonType(a, b);
  return common?.kind === 'list' ? { ...common, maxLength: maxLengthOf(a) + maxLengthOf(b) } : undefined;
}

function joinProblems(a: Node, b: Node): ExpressionProblem[] {
  if (maxLengthOf(a.type) + maxLengthOf(b.type) <= maxJoinedItems) return [];
  const message = `This list could grow beyond ${String(maxJoinedItems)} items.`;
  const span = { start: a.span.start, end: b.span.end };
  return [{ code: 'too_large', message, hint: 'Allow fewer items in the lists that it joins.', span }];
}

export const collections: readonly Builtin[] = [
  {
    name: 'in',
    parameters: ['any', 'list'],
    result: (item, list) => soughtType(item, list) && booleanType,
    problems: (item, list) => [
      ...strayEnumLiterals(listOf(item.type), list),
      ...(list.type.kind === 'list' ? strayEnumLiterals(list.type.element, item) : []),
    ],
    cost: passCost,
    implementation: prepared((item, list) => {
      const type = soughtType(item.type, list.type);
      assert(type);
      return (sought: Value, items: Value[]) => items.some((each) => sameValue(type, sought, each));
    }),
  },
  ...(['string', 'record'] as const).map((key): Builtin => ({
    name: 'in',
    parameters: [key, 'map'],
    result: booleanType,
    implementation: strict((name: string, map: Values) => Object.hasOwn(map, name)),
  })),
  {
    name: '+',
    parameters: ['list', 'list'],
    result: joinedType,
    problems: joinProblems,
    cost: passCost,
    implementation: strict((a: Value[], b: Value[]) => [...a, ...b]),
  },
  {
    name: 'size',
    parameters: ['list'],
    result: integerType,
    implementation: strict((items: Value[]) => String(items.length)),
  },
  {
    name: 'size',
    parameters: ['map'],
    result: integerType,
    cost: passCost,
    implementation: strict((map: Values) => String(Object.keys(map).length)),
  },
];
