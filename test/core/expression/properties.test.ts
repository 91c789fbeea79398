import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conformsTo } from '../../../src/core/expression/conformance.js';
import { compile, contextWith, expressionOf } from './world.js';

const runs = { seed: 7, numRuns: 1000 };

// The model: a number is a BigInt count of 10^-18.
const one = 10n ** 18n;
const numbers = fc
  .tuple(
    fc.oneof(fc.bigInt(-50n, 50n), fc.bigInt(-(10n ** 30n), 10n ** 30n)),
    fc.integer({ min: 0, max: 18 }),
  )
  .map(([digits, places]) => ({ units: digits * 10n ** BigInt(18 - places), text: print(digits, places) }));

const abs = (n) => (n < 0n ? -n : n);

function print(digits, places) {
  const text = String(abs(digits)).padStart(places + 1, '0');
  return `${digits < 0n ? '-' : ''}${places ? `${text.slice(0, -places)}.${text.slice(-places)}` : text}`;
}

function shortest(digits, places) {
  return places ? print(digits, places).replace(/\.?0*$/, '') : print(digits, 0);
}

function floorOf(a, b) {
  return a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n);
}

function halfEvenOf(a, b) {
  const floor = floorOf(a, b);
  const twiceRest = 2n * abs(a - floor * b);
  return floor + (twiceRest > abs(b) || (twiceRest === abs(b) && floor % 2n !== 0n) ? 1n : 0n);
}

test.for([
  ['amount + other', (a, b) => shortest(a + b, 18)],
  ['amount - other', (a, b) => shortest(a - b, 18)],
  ['amount * other', (a, b) => shortest(a * b, 36)],
  ['amount % other', (a, b) => (b ? shortest(a % b, 18) : undefined)],
  ['amount / other', (a, b) => (b && (a * one) % b === 0n ? shortest((a * one) / b, 18) : undefined)],
  ['floor(amount / other)', (a, b) => (b ? String(floorOf(a, b)) : undefined)],
  ['ceil(amount / other)', (a, b) => (b ? String(-floorOf(-a, b)) : undefined)],
  ['round(amount / other, 2)', (a, b) => (b ? shortest(halfEvenOf(a * 100n, b), 2) : undefined)],
  ['round(amount, 1)', (a) => shortest(halfEvenOf(a * 10n, one), 1)],
  ['[amount < other, amount == other, amount >= other]', (a, b) => [a < b, a === b, a >= b]],
  ['amount * 1 == amount', () => true],
])('%s agrees with BigInt arithmetic', ([source, model]) => {
  const { evaluate } = expressionOf(source);
  const property = fc.property(numbers, numbers, (a, b) => {
    expect(evaluate(contextWith({ amount: a.text, other: b.text }))).toEqual(model(a.units, b.units));
  });
  fc.assert(property, runs);
});

const names = 'amount count name urgent status due now quote items prices lines actor memo old'.split(' ');
const atoms = [...names, ...`x 0 2 1.5 'open' true null [] {} duration('1d')`.split(' ')];
const operators = '+ - * / % == != < >= in && ||'.split(' ');
const functions = 'has size string int decimal round abs date timestamp getDayOfYear trim ! -'.split(' ');
const pick = (words) => fc.constantFrom(...words);

const { tree } = fc.letrec((tie) => {
  const part = tie('tree');
  const shape = (parts, write) => fc.tuple(...parts).map((chosen) => write(...chosen));
  return {
    tree: fc.oneof(
      { maxDepth: 2 },
      pick(atoms),
      shape([part, pick(operators), part], (a, operator, b) => `(${a} ${operator} ${b})`),
      shape([pick(functions), part], (name, a) => `${name}(${a})`),
      shape([part, pick(['cap', 'id', 'price', 'tea'])], (a, member) => `${a}.${member}`),
      shape([part, part], (a, b) => `${a}[${b}]`),
      shape([part, part], (a, b) => `(urgent ? [${a}] : [${b}])`),
      shape([part], (a) => `{'price': ${a}}`),
      shape([part, pick(['all', 'map', 'filter']), part], (a, macro, b) => `${a}.${macro}(x, ${b})`),
    ),
  };
});

test('any source gives problems within it, or an expression that yields its type or fails, on any data', () => {
  const soup = fc
    .array(pick([...atoms, ...operators, ...functions, ...'()[]{}.,:?\'"\\= ']))
    .map((words) => words.join(''));
  const sources = fc.oneof(tree, tree, soup, fc.string({ unit: 'binary' }));
  const data = fc.dictionary(pick(names), fc.jsonValue({ maxDepth: 2 }));
  let values = 0;
  const property = fc.property(sources, data, (source, overrides) => {
    const { expression, problems } = compile(source);
    if (problems) {
      expect(problems).not.toEqual([]);
      for (const { span, hint } of problems) {
        expect(hint !== '' && span.start >= 0 && span.start <= span.end && span.end <= source.length).toBe(
          true,
        );
      }
      return;
    }
    for (const value of [contextWith(), contextWith(overrides)].map(expression.evaluate)) {
      if (value === undefined) continue;
      values++;
      expect(conformsTo(expression.node.type)(value)).toBe(true);
    }
  });
  fc.assert(property, { ...runs, numRuns: 3000 });
  expect(values).toBeGreaterThan(200);
});
