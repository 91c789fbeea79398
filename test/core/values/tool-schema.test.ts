import { expect, test } from 'vitest';
import { JsonTextReader } from '../../../src/core/decision/json-text.js';
import { opaqueShape } from '../../../src/core/contract/opaque.js';
import { toolSchema } from '../../../src/core/values/tool-schema.js';

const offered = (x) => toolSchema({ type: 'object', properties: { x }, required: ['x'] }).properties.x;

/** The parts that a provider would refuse: those with no type, and lists with no items. */
function untyped(schema) {
  const branches = schema.anyOf ?? schema.oneOf;
  if (branches) return branches.flatMap(untyped);
  if (!schema.type || (schema.type === 'array' && !schema.items)) return [schema];
  const parts = [schema.items ?? [], schema.prefixItems ?? [], Object.values(schema.properties ?? {})];
  return parts.flat().flatMap(untyped);
}

test.each([
  [{}],
  [true],
  [{ description: 'Anything.', minLength: 1 }],
  [{ type: 'array' }],
  [{ type: 'array', items: true }],
  [{ type: 'array', prefixItems: [{}] }],
  [{ anyOf: [{}, { type: 'null' }] }],
  [{ type: ['string', 'array'] }],
  [{ enum: ['a', 1] }],
  [{ oneOf: [{ const: 'a' }, { properties: { b: {} } }] }],
])('every part of %j is offered with a type', (schema) => {
  expect(untyped(offered(schema))).toEqual([]);
});

test('what an untyped schema says is kept for the model', () => {
  expect(offered({ description: 'A size.', enum: ['a', 1] }).description).toBe(
    'A size. Must fit {"enum":["a",1]}',
  );
});

test('an object that may also be text is not asked for as text', () => {
  expect(offered({ type: ['string', 'object'] }).anyOf.map(({ type }) => type)).toEqual(['string', 'object']);
});

test.each([
  [{ as_json_text: '{"a":["b"]}' }, { a: ['b'] }],
  [[{ as_json_text: '[true]' }], [[true]]],
  ['{"a":"b"}', '{"a":"b"}'],
  [{ as_json_text: '{' }, { as_json_text: '{' }],
  [
    { as_json_text: '{}', a: 'b' },
    { as_json_text: '{}', a: 'b' },
  ],
])('%j for an untyped input is read as %j', (given, read) => {
  expect(new JsonTextReader().value(opaqueShape({ kinds: [], schema: '{}' }), given)).toEqual(read);
});
