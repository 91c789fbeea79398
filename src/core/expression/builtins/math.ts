import { canonicalDecimal, Decimal } from '../../values/decimal.js';
import { booleanType, integerType } from '../type.js';
import { strict, type Builtin } from './builtin.js';
import { arithmeticSteps, rounder } from './numbers.js';

const cost = (): number => arithmeticSteps;
const wordBits = 64;

/** Works on signed 64-bit integers, as CEL does, and fails on any other. */
function bitwise(name: string, arity: number, apply: (a: bigint, b: bigint) => bigint | undefined): Builtin {
  return {
    name,
    parameters: Array.from({ length: arity }, () => 'integer'),
    result: integerType,
    cost,
    implementation: strict((...numbers: string[]) => {
      const [a = 0n, b = 0n] = numbers.map((number) => BigInt(canonicalDecimal(number)));
      const result = [a, b].every((each) => BigInt.asIntN(wordBits, each) === each) ? apply(a, b) : undefined;
      return result === undefined ? result : String(BigInt.asIntN(wordBits, result));
    }),
  };
}

function shift(name: string, apply: (bits: bigint, by: bigint) => bigint): Builtin {
  return bitwise(name, 2, (bits, by) =>
    by < 0n ? undefined : by >= wordBits ? 0n : apply(BigInt.asUintN(wordBits, bits), by),
  );
}

/** Every number here is finite. */
function always(name: string, answer: boolean): Builtin {
  return { name, parameters: ['number'], result: booleanType, implementation: strict(() => answer) };
}

/** Those of `math` that have no other name. */
export const math: readonly Builtin[] = [
  ...rounder('math.round', Decimal.ROUND_HALF_UP),
  ...rounder('math.trunc', Decimal.ROUND_DOWN),
  {
    name: 'math.sign',
    parameters: ['number'],
    result: integerType,
    cost,
    implementation: strict((number: string) => String(new Decimal(number).comparedTo(0))),
  },
  always('math.isNaN', false),
  always('math.isInf', false),
  always('math.isFinite', true),
  bitwise('math.bitAnd', 2, (a, b) => a & b),
  bitwise('math.bitOr', 2, (a, b) => a | b),
  bitwise('math.bitXor', 2, (a, b) => a ^ b),
  bitwise('math.bitNot', 1, (a) => ~a),
  shift('math.bitShiftLeft', (bits, by) => bits << by),
  shift('math.bitShiftRight', (bits, by) => bits >> by),
];
