import assert from 'node:assert';
import { commonType, commonTypeOf } from '../compatibility.js';
import { strayEnumLiterals } from '../check/expected.js';
import { comparatorOf, sameValue } from '../compare.js';
import { booleanType, weightOf } from '../type.js';
import type { Value } from '../../values/value.js';
import { prepared, scanCost, type Builtin, type Parameter } from './builtin.js';

function equality(name: string, whenSame: boolean): Builtin {
  return {
    name,
    parameters: ['any', 'any'],
    result: (a, b) => commonType(a, b) && booleanType,
    problems: (a, b) => [...strayEnumLiterals(a.type, b), ...strayEnumLiterals(b.type, a)],
    cost: (args) => Math.min(...args.map(({ type }) => weightOf(type))),
    implementation: prepared((left, right) => {
      const type = commonType(left.type, right.type);
      assert(type);
      return (a: Value, b: Value) => sameValue(type, a, b) === whenSame;
    }),
  };
}

function relation(name: string, kind: Parameter, holds: (order: number) => boolean): Builtin {
  return {
    name,
    parameters: [kind, kind],
    result: (a, b) => commonType(a, b) && booleanType,
    cost: scanCost,
    implementation: prepared(({ type }) => {
      const compare = comparatorOf(type);
      return (a: string, b: string) => holds(compare(a, b));
    }),
  };
}

function extreme(name: string, kind: Parameter, sign: number): Builtin {
  return {
    name,
    parameters: [kind, kind],
    variadic: true,
    result: commonTypeOf,
    cost: scanCost,
    implementation: prepared(({ type }) => {
      const compare = comparatorOf(type);
      return (...values: string[]) => values.reduce((a, b) => (compare(b, a) * sign > 0 ? b : a));
    }),
  };
}

const orderedKinds = ['number', 'string', 'date', 'datetime', 'duration'] as const;

export const comparisons: readonly Builtin[] = [
  equality('==', true),
  equality('!=', false),
  ...orderedKinds.flatMap((kind) => [
    relation('<', kind, (order) => order < 0),
    relation('<=', kind, (order) => order <= 0),
    relation('>', kind, (order) => order > 0),
    relation('>=', kind, (order) => order >= 0),
    extreme('min', kind, -1),
    extreme('max', kind, 1),
  ]),
];
