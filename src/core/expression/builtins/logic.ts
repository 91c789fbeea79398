import assert from 'node:assert';
import { commonType } from '../compatibility.js';
import { booleanType } from '../type.js';
import { strict, type Builtin } from './builtin.js';

/** The right side runs only if the left is `proceedOn`, so a failure on the left is never absorbed. */
function shortCircuit(name: string, proceedOn: boolean): Builtin {
  return {
    name,
    parameters: ['boolean', 'boolean'],
    result: booleanType,
    implementation: (args, compile) => {
      const [left, right] = args.map(compile);
      assert(left && right);
      return (context) => {
        const value = left(context);
        return value === proceedOn ? right(context) : value;
      };
    },
  };
}

export const logic: readonly Builtin[] = [
  shortCircuit('&&', true),
  shortCircuit('||', false),
  { name: '!', parameters: ['boolean'], result: booleanType, implementation: strict((a: boolean) => !a) },
  {
    name: '?:',
    parameters: ['boolean', 'any', 'any'],
    result: (_, a, b) => commonType(a, b),
    implementation: (args, compile) => {
      const [condition, then, otherwise] = args.map(compile);
      assert(condition && then && otherwise);
      return (context) => {
        const holds = condition(context);
        return holds === undefined ? undefined : (holds === true ? then : otherwise)(context);
      };
    },
  },
];
