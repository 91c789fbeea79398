import { expect, test } from 'vitest';
import { compile, contextWith, expressionOf } from './world.js';

const codesOf = (source, changes) => compile(source, undefined, changes).problems?.map(({ code }) => code);

test('records cannot be reached where lookups are not allowed', () => {
  expect(codesOf('name in records.quote', { lookups: false })).toEqual(['invalid_lookup']);
});

test('a lookup names only the variables of its key, and its entity is part of its meaning', () => {
  const [quote, customer] = ['records.quote[name]', 'records.customer[name]'].map((text) =>
    expressionOf(text),
  );
  expect([...quote.variables]).toEqual(['name']);
  expect(quote.canonical).not.toBe(customer.canonical);
});

test('a scoped lookup finds nothing in a context that cannot say what the actor may read', () => {
  const context = { ...contextWith(), mayRead: undefined };
  expect(expressionOf('quote in records.quote').evaluate(context)).toBe(false);
});

test('an assumed condition lends the guards that must hold when it is true', () => {
  expect(codesOf('memo', { assuming: expressionOf('urgent && has(memo)') })).toBeUndefined();
  expect(codesOf('memo', { assuming: expressionOf('urgent || has(memo)') })).toEqual(['unguarded_optional']);
});
