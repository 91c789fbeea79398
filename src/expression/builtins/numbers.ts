import { forms } from '../conformance.js';
import { Decimal, maxFractionDigits } from '../decimal.js';
import type { ExpressionProblem } from '../expression.js';
import { maxComputedDigits } from '../limits.js';
import type { Node } from '../node.js';
import { decimalType, integerType, type Type } from '../type.js';
import { literalText, strict, type Builtin, type Implementation } from './builtin.js';

type Rounding = typeof Decimal.ROUND_HALF_EVEN | typeof Decimal.ROUND_FLOOR | typeof Decimal.ROUND_CEIL;

const arithmeticCost = (): number => 20;
const divisionCost = (): number => 60;

/** Fails, and does not round, a number that has too many digits or came from a division by zero. */
function bounded(number: Decimal): string | undefined {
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

function widest(...types: Type[]): Type {
  return types.every(({ kind }) => kind === 'integer') ? integerType : decimalType;
}

function operator(name: string, method: 'plus' | 'minus' | 'times' | 'mod'): Builtin {
  return {
    name,
    parameters: ['number', 'number'],
    result: widest,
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

function rounder(name: string, rounding: Rounding): Builtin[] {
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
    { ...shared, parameters: ['number'], result: integerType },
    { ...shared, parameters: ['number', 'integer'], result: decimalType, problems: placesProblems },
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
  operator('*', 'times'),
  operator('%', 'mod'),
  {
    name: '/',
    parameters: ['number', 'number'],
    result: decimalType,
    cost: divisionCost,
    implementation: strict(divideExactly),
  },
  {
    name: '-',
    parameters: ['number'],
    result: widest,
    literalHint: 'Write a number with fewer digits.',
    cost: arithmeticCost,
    implementation: strict((a: string) => bounded(new Decimal(a).negated())),
  },
  {
    name: 'abs',
    parameters: ['number'],
    result: widest,
    cost: arithmeticCost,
    implementation: strict((a: string) => bounded(new Decimal(a).abs())),
  },
  ...rounder('round', Decimal.ROUND_HALF_EVEN),
  ...rounder('floor', Decimal.ROUND_FLOOR),
  ...rounder('ceil', Decimal.ROUND_CEIL),
  ...conversion('int', 'integer', '`int` takes a whole number. To round, use `round`, `floor` or `ceil`.'),
  ...conversion('decimal', 'decimal', "Write digits with at most one point, as in `decimal('1000.50')`."),
];
