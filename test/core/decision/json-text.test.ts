import { expect, test } from 'vitest';
import { JsonTextReader } from '../../../src/core/decision/json-text.js';
import { parseJson } from '../../../src/core/values/parse.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';
import { compile } from '../../support/sandbox.js';

const contract = compile(`
connectors:
  api:
    type: mcp
    url: https://api.example.com/mcp
    operations:
      send:
        tool: send
        input_schema:
          type: object
          properties:
            dry-run: { type: boolean }
            metadata: { type: object }
            either: { type: [string, array] }
            rows: { type: array, items: { type: array, items: { type: boolean } } }
            target:
              anyOf:
                - type: object
                  properties: { tags: { type: array }, size: { type: integer }, note: { type: [string, 'null'] } }
                - { type: integer }
actions:
  send: { forward: api.send }
`);

function read(input) {
  const { fields } = contract.actions.get('send').input;
  return JSON.parse(stringifyJson(new JsonTextReader().members(fields, parseJson(JSON.stringify(input)))));
}

test.each([
  [{ 'dry-run': 'true' }, { 'dry-run': true }],
  [{ metadata: '{"a":"[1]","b":null}' }, { metadata: { a: '[1]', b: null } }],
  [{ either: '[1]' }, { either: '[1]' }],
  [{ target: { tags: '["a"]', size: null, note: null } }, { target: { tags: ['a'], note: null } }],
])("a forwarded action's input %j is read as %j", (given, expected) => {
  expect(read(given)).toEqual(expected);
});

test('all the texts of a proposal share one bound on values', () => {
  const many = JSON.stringify({ a: Array.from({ length: 30_000 }, () => 0) });
  const { metadata, target } = read({ metadata: many, target: many });
  expect([typeof metadata, typeof target]).toEqual(['object', 'string']);
});
