import { expect, test } from 'vitest';
import { sameValue } from '../../../src/core/expression/compare.js';
import { evaluatorOf } from '../../../src/core/expression/evaluator.js';
import { maxSourceCharacters } from '../../../src/core/expression/bounds.js';
import { closest } from '../../../src/core/expression/suggest.js';
import { compile, contextWith, expressionOf, types } from './world.js';

test('the canonical text ignores spacing, quoting, comments, key order and spare brackets', () => {
  expect(expressionOf(`((name)=="a") // why\n && {'a':1,'b':2.50}.a>0`).canonical).toBe(
    expressionOf(`name == 'a' && {'b': 2.5, 'a': 1}.a > 0`).canonical,
  );
});

test('expressions that differ in meaning differ in canonical text', () => {
  const sources = [
    '1',
    "'1'",
    '1 - 2 - 3',
    '1 - (2 - 3)',
    'name',
    "'name'",
    "['a,b']",
    "['a', 'b']",
    'due',
    'date(now)',
  ];
  expect(new Set(sources.map((source) => expressionOf(source).canonical)).size).toBe(sources.length);
});

test('an expression lists the variables that it names, but not its loop variables', () => {
  const { variables } = expressionOf('has(memo) && items.all(count, count < quote.cap)');
  expect(variables).toEqual(new Set(['memo', 'items', 'quote']));
});

test('a subtree evaluates alone, with loop variables taken from the context', () => {
  const { node } = expressionOf('items.map(item, item * amount)');
  expect(evaluatorOf(node.body)(contextWith({ item: '2' }))).toBe('120');
});

test('an id is read without loading its record', () => {
  const context = { ...contextWith(), record: () => expect.unreachable() };
  expect(expressionOf("quote.id == 'q1' && quote == 'q1'").evaluate(context)).toBe(true);
});

test('a list longer than its type allows fails, since the cost bound would not hold', () => {
  const { evaluate } = expressionOf('items.all(a, items.all(b, a == b))');
  expect(evaluate(contextWith({ items: Array(200).fill('1') }))).toBe(true);
  expect(evaluate(contextWith({ items: Array(201).fill('1') }))).toBeUndefined();
});

test.for([
  ['length', 'too_long', '1'.padEnd(maxSourceCharacters + 1)],
  ['brackets', 'too_deep', `${'('.repeat(2000)}1${')'.repeat(2000)}`],
  ['negations', 'too_deep', `${'!'.repeat(maxSourceCharacters - 4)}true`],
  ['a chain', 'too_deep', `1${'+1'.repeat(2000)}`],
  ['doubled objects', 'too_large', `[1]${".map(x, {'a': x, 'b': x})".repeat(50)}`],
  ['doubled lists', 'too_costly', `[1]${'.map(x, [x, x])'.repeat(50)}`],
  ['doubled strings', 'too_large', `['a']${'.map(x, x + x)'.repeat(50)}`],
])('excess by %s is refused as %s', ([, code, source]) => {
  expect(compile(source).problems.map((problem) => problem.code)).toEqual([code]);
});

test('values are the same by number, at any depth, and ill-typed ones are not', () => {
  expect(sameValue(types.line, { price: '1.50' }, { price: '1.5' })).toBe(true);
  expect(sameValue(types.line, { price: '1', note: 'a' }, { price: '1' })).toBe(false);
  expect(sameValue(types.string, '1.50', '1.5')).toBe(false);
  expect(sameValue(types.decimal, '5.', '5')).toBe(false);
  expect(sameValue(types.integers, '1', ['1'])).toBe(false);
});

test('the closest word is near, and does not depend on the order of candidates', () => {
  expect([closest('cat', ['cap', 'car']), closest('cat', ['car', 'cap'])]).toEqual(['cap', 'cap']);
  expect(closest('recipeint', ['recipe', 'recipient'])).toBe('recipient');
  expect(closest('x', ['y', 'amount'])).toBeUndefined();
});
