import { commonType, commonTypeOf } from '../compatibility.js';
import { forms } from '../conformance.js';
import { Decimal, maxFractionDigits } from '../../values/decimal.js';
import type { ExpressionProblem } from '../expression.js';
import { maxComputedDigits } from '../bounds.js';
import type { Node } from '../node.js';
import { currencyOf, decimalType, numberType, type Type } from '../type.js';
import { literalText, strict, type Builtin, type Implementation } from './builtin.js';

type Rounding = NonNullable<Parameters<Decimal['toDecimalPlaces']>[1]>;

export const arithmeticSteps = 20;
const arithmeticCost = (): number => arithmeticSteps;
const divisionCost = (): number => 60;

/** Fails, and does not round, a number that has too many digits or came from a division by zero. */
export function bounded(number: Decimal): string | undefined {
  const fits =
    number.isFinite() && number.e < maxComputedDigits && number.decimalPlaces() <= maxComputedDigits;
  return fits ? number.toFixed() : undefined;
}

/** Rounds the true quotient once, and computes no digit beyond `places`. */
function quotient(dividend: string, divisor: string, places: number, rounding: Rounding): Decimal {
  const unit = new Decimal(`1e-${String(places)}`);
  const step = unit.times(divisor);
  return new Decimal(dividend).toNearest(step, rounding).divToInt(step).times(unit);
}

function divideExactly(dividend: string, divisor: string): string | undefined {
  const result = quotient(dividend, divisor, maxFractionDigits, Decimal.ROUND_FLOOR);
  return result.times(divisor).equals(dividend) ? bounded(result) : undefined;
}

/** Money over money is a plain ratio. */
function quotientType(dividend: Type, divisor: Type): Type | undefined {
  if (!currencyOf(divisor)) return numberType('decimal', currencyOf(dividend));
  return commonType(dividend, divisor) && decimalType;
}

function productProblems(a: Node, b: Node): ExpressionProblem[] {
  if (!currencyOf(a.type) || !currencyOf(b.type)) return [];
  const span = { start: a.span.start, end: b.span.end };
  const hint = 'Multiply it by a plain number, such as a quantity or a rate.';
  return [{ code: 'type_mismatch', message: 'Money cannot be multiplied by money.', hint, span }];
}

function operator(name: string, method: 'plus' | 'minus' | 'times' | 'mod'): Builtin {
  return {
    name,
    parameters: ['number', 'number'],
    result: commonTypeOf,
    cost: arithmeticCost,
    implementation: strict((a: string, b: string) => bounded(new Decimal(a)[method](b))),
  };
}

function isPlaces(places: string): boolean {
  return Number(places) >= 0 && Number(places) <= maxFractionDigits;
}

function placesProblems(_: Node, places: Node): ExpressionProblem[] {
  if (isPlaces(literalText(places) ?? '0')) return [];
  const hint = `Round to between 0 and ${String(maxFractionDigits)} places.`;
  return [{ code: 'invalid_literal', message: 'This is not a number of places.', hint, span: places.span }];
}

export function rounder(name: string, rounding: Rounding): Builtin[] {
  const ofQuotient = strict((dividend: string, divisor: string, places: string = '0') =>
    isPlaces(places) ? bounded(quotient(dividend, divisor, Number(places), rounding)) : undefined,
  );
  const ofNumber = strict((number: string, places: string = '0') =>
    isPlaces(places) ? bounded(new Decimal(number).toDecimalPlaces(Number(places), rounding)) : undefined,
  );
  const implementation: Implementation = (args, compile) => {
    const [number, ...places] = args;
    const isDivision = number?.kind === 'call' && number.name === '/';
    return isDivision ? ofQuotient([...number.args, ...places], compile) : ofNumber(args, compile);
  };
  const shared = { name, implementation, cost: arithmeticCost };
  return [
    { ...shared, parameters: ['number'], result: (number) => numberType('integer', currencyOf(number)) },
    {
      ...shared,
      parameters: ['number', 'integer'],
      result: (number) => numberType('decimal', currencyOf(number)),
      problems: placesProblems,
    },
  ];
}

function conversion(name: string, kind: 'integer' | 'decimal', literalHint: string): Builtin[] {
  return (['number', 'string'] as const).map((from) => ({
    name,
    parameters: [from],
    result: { kind },
    literalHint,
    cost: arithmeticCost,
    implementation: strict((text: string) =>
      forms[kind].test(text) ? bounded(new Decimal(text)) : undefined,
    ),
  }));
}

export const numbers: readonly Builtin[] = [
  operator('+', 'plus'),
  operator('-', 'minus'),
  { ...operator('*', 'times'), problems: productProblems },
  operator('%', 'mod'),
  {
    name: '/',
    parameters: ['number', 'number'],
    result: quotientType,
    cost: divisionCost,
    implementation: strict(divideExactly),
  },
  {
    name: '-',
    parameters: ['number'],
    result: commonTypeOf,
    literalHint: 'Write a number with fewer digits.',
    cost: arithmeticCost,
    implementation: strict((a: string) => bounded(new Decimal(a).negated())),
  },
  {
    name: 'abs',
    parameters: ['number'],
    result: commonTypeOf,
    cost: arithmeticCost,
    implementation: strict((a: string) => bounded(new Decimal(a).abs())),
  },
  ...rounder('round', Decimal.ROUND_HALF_EVEN),
  ...rounder('floor', Decimal.ROUND_FLOOR),
  ...rounder('ceil', Decimal.ROUND_CEIL),
  ...conversion('int', 'integer', '`int` takes a whole number. To round, use `round`, `floor` or `ceil`.'),
  ...conversion('decimal', 'decimal', "Write digits with at most one point, as in `decimal('1000.50')`."),
];
