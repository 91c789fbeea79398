import { canonicalDecimal } from '../../values/decimal.js';
import { parseDuration } from '../../values/duration.js';
import { isDate, parseInstant } from '../../values/instant.js';
import type { ExpressionProblem } from '../expression.js';
import type { Node } from '../node.js';
import { literalText, strict, type Builtin } from './builtin.js';

type Kind = 'string' | 'integer' | 'date' | 'datetime' | 'duration';

const secondNs = 1_000_000_000n;
const dayNs = 86_400n * secondNs;
const firstNs = epochNs('0000-01-01');
const endNs = epochNs('9999-12-31') + dayNs;

/** A date counts as its midnight in UTC. */
function epochNs(time: string): bigint {
  return BigInt(wholeSecond(time).getTime()) * 1_000_000n + BigInt(time.slice(20, 29));
}

export function wholeSecond(time: string): Date {
  return new Date(`${time.slice(0, 10)}T${time.slice(11, 19) || '00:00:00'}Z`);
}

function shift(time: string, byNs: bigint): string | undefined {
  const ns = epochNs(time) + byNs;
  if (ns < firstNs || ns >= endNs) return undefined;
  const fractionNs = (ns - firstNs) % secondNs;
  const second = new Date(Number((ns - fractionNs) / 1_000_000n)).toISOString().slice(0, 20);
  return `${second}${String(fractionNs).padStart(9, '0')}Z`;
}

function shiftDays(date: string, byNs: bigint): string | undefined {
  return byNs % dayNs === 0n ? shift(date, byNs)?.slice(0, 10) : undefined;
}

function partialDays(...args: Node[]): ExpressionProblem[] {
  return args
    .filter((arg) => arg.type.kind === 'duration' && BigInt(literalText(arg) ?? 0) % dayNs !== 0n)
    .map(({ span }) => ({
      code: 'invalid_literal',
      message: 'A date moves by whole days only.',
      hint: "Use days, as in `duration('2d')`, or make the date a datetime with `timestamp(…)`.",
      span,
    }));
}

export function entry(
  name: string,
  parameters: Kind[],
  result: Exclude<Kind, 'string'>,
  apply: (...values: string[]) => string | undefined,
): Builtin {
  return { name, parameters, result: { kind: result }, cost: () => 40, implementation: strict(apply) };
}

const calendar: Kind[] = ['date', 'datetime'];

export const times: readonly Builtin[] = [
  {
    ...entry('timestamp', ['string'], 'datetime', parseInstant),
    literalHint: "Write an RFC 3339 time with its offset, as in `timestamp('2030-01-31T09:00:00Z')`.",
  },
  {
    ...entry('date', ['string'], 'date', (text) => (isDate(text) ? text : undefined)),
    literalHint: "Write a day that exists, as in `date('2030-01-31')`.",
  },
  {
    ...entry('duration', ['string'], 'duration', parseDuration),
    literalHint: "Write numbers with the units d, h, m, s, ms, us or ns, as in `duration('1h30m')`.",
  },
  entry('date', ['datetime'], 'date', (time) => time.slice(0, 10)),
  entry('timestamp', ['date'], 'datetime', (date) => shift(date, 0n)),
  entry('+', ['datetime', 'duration'], 'datetime', (time, by) => shift(time, BigInt(by))),
  entry('+', ['duration', 'datetime'], 'datetime', (by, time) => shift(time, BigInt(by))),
  entry('-', ['datetime', 'duration'], 'datetime', (time, by) => shift(time, -BigInt(by))),
  ...[
    entry('+', ['date', 'duration'], 'date', (date, by) => shiftDays(date, BigInt(by))),
    entry('+', ['duration', 'date'], 'date', (by, date) => shiftDays(date, BigInt(by))),
    entry('-', ['date', 'duration'], 'date', (date, by) => shiftDays(date, -BigInt(by))),
  ].map((builtin) => ({ ...builtin, problems: partialDays })),
  ...calendar.map((kind) => entry('-', [kind, kind], 'duration', (a, b) => String(epochNs(a) - epochNs(b)))),
  entry('+', ['duration', 'duration'], 'duration', (a, b) => String(BigInt(a) + BigInt(b))),
  entry('-', ['duration', 'duration'], 'duration', (a, b) => String(BigInt(a) - BigInt(b))),
  entry('-', ['duration'], 'duration', (a) => String(-BigInt(a))),
  entry('timestamp', ['datetime'], 'datetime', (time) => time),
  entry('date', ['date'], 'date', (date) => date),
  entry('duration', ['duration'], 'duration', (ns) => ns),
  entry('int', ['datetime'], 'integer', (time) => String(wholeSecond(time).getTime() / 1000)),
  entry('timestamp', ['integer'], 'datetime', (seconds) =>
    shift('1970-01-01', BigInt(canonicalDecimal(seconds)) * secondNs),
  ),
];
