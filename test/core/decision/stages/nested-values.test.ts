import { expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const contract = `
roles:
  admin: { kind: service, grants: { box.create: true, box.read: true, box.update: true } }
entities:
  box:
    fields:
      lines:
        type: list
        max_length: 2
        param_binding: { immutable_after_set: true }
        items:
          type: object
          fields: { price: { type: currency, precision: 2 }, tags: { type: map, items: boolean, optional: true } }
`;
const create = (lines) =>
  sandbox(contract).as('root', 'admin').raw(`{"action":"box.create","input":{"lines":${lines}}}`);

test.each([
  ['{}', 'type', 'lines must be a list.'],
  ['[{"price":1},{"price":1},{"price":1}]', 'max_length', 'lines must have at most 2 items.'],
  ['[null]', 'type', 'lines[0] must be an object.'],
  ['[{"price":1},{}]', 'required', 'lines[1].price is required.'],
  ['[{"price":0.001}]', 'precision', 'lines[0].price must have at most 2 decimal places.'],
  ['[{"price":1,"secret":1}]', 'unknown_field', 'lines[0] may only have: price, tags.'],
  ['[{"price":1,"tags":{"secret":1}}]', 'type', 'lines[0].tags.* must be true or false.'],
  [
    '[{"price":1,"tags":{"a\\u0000":true}}]',
    'type',
    'lines[0].tags key must be text with no NUL character or unpaired surrogate.',
  ],
])('%s is denied with its place, and none of its text', (lines, rule, message) => {
  expect(create(lines).findings).toMatchObject([{ stage: 'shape', rule, field: 'lines', message }]);
});

test('a map may have any key', () => {
  const { tags } = create('[{"price":1,"tags":{"__proto__":true}}]').writes[0].data.lines[0];
  expect(Object.entries(tags)).toEqual([['__proto__', true]]);
});

test('equal values are unchanged, however they are spelt', () => {
  const admin = sandbox(contract).as('root', 'admin');
  admin('box.create', { lines: [{ price: '1.50', tags: { a: true, b: false } }] }, { id: 'b' });
  const resend = (line) => admin('box.update', { lines: [line] }, { id: 'b' }).outcome;
  expect(resend({ tags: { b: false, a: true }, price: 1.5 })).toBe('allowed');
  expect(resend({ tags: { a: true }, price: 1.5 })).toBe('denied');
});
