import { expect, test } from 'vitest';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import { sandbox } from '../../../support/sandbox.js';

// A shape, the JSON sent, and either the JSON returned or the rule that denies.
const cases = [
  ['type: integer', '7.0', '7'],
  ['type: integer', '"7"', '7'],
  ['type: integer', '1e3', '1000'],
  ['type: integer', '9007199254740993', '9007199254740993'],
  ['type: integer', '9223372036854775808', 'type'],
  ['type: integer', '7.5', 'type'],
  ['type: integer', 'true', 'type'],
  ['type: currency', '60', '"60.00"'],
  ['type: currency', '"-0.0"', '"0.00"'],
  ['type: currency', '"1.100"', '"1.10"'],
  ['type: currency', '12345678901234567890.12', '"12345678901234567890.12"'],
  ['type: currency', '0.30000000000000004', 'precision'],
  ['type: currency', '1e-99', 'precision'],
  ['type: currency', '1e-999', 'type'],
  ['type: currency', '1e999', 'type'],
  ['type: currency', '1e-99999999999999999999', 'type'],
  ...['"NaN"', '"1e3"', '"0x10"', '"1,000"', '" 1"', '""', '"$5"', '[1]', '{}'].map((json) => [
    'type: currency',
    json,
    'type',
  ]),
  ['type: currency, precision: 0', '5', '"5"'],
  ['type: decimal', '1.50', '"1.5"'],
  ['type: decimal, min: 0.1', '0.09999999999999999', 'min'],
  ['type: decimal, max: 0.3', '0.30000000000000001', 'max'],
  ['type: string', '""', '""'],
  ['type: string', '7', 'type'],
  ['type: string', '"a\\u0000"', 'type'],
  ['type: string', '"\\ud800"', 'type'],
  ['type: string', 'null', 'required'],
  ['type: string, max_length: 2', '"😀😀"', '"😀😀"'],
  ['type: string, max_length: 2', '"abc"', 'max_length'],
  ['type: string, min_length: 1', '""', 'min_length'],
  ['type: string, pattern: "^(a+)+$"', '"aaa"', '"aaa"'],
  ['type: string, pattern: "^(a+)+$"', `"${'a'.repeat(200)}!"`, 'pattern'],
  ['type: boolean', '"true"', 'type'],
  ['type: enum, values: [no, se]', '"no"', '"no"'],
  ['type: enum, values: [no, se]', 'false', 'enum'],
  ['type: date', '"2024-02-29"', '"2024-02-29"'],
  ['type: date', '"2023-02-29"', 'type'],
  ['type: datetime', '"2026-01-01T01:30:00+02:00"', '"2025-12-31T23:30:00.000Z"'],
  ['type: datetime', '"2026-01-01T00:00:00.123456Z"', '"2026-01-01T00:00:00.123456Z"'],
  ['type: datetime', '"2026-01-01T00:00:00"', 'type'],
];

test.each(cases)('{ %s } given %s', (shape, json, expected) => {
  const world = sandbox(`
roles: { admin: { kind: service, grants: { row.create: true } } }
entities: { row: { fields: { constructor: { ${shape} } } } }`);
  const { findings, id } = world
    .as('root', 'admin')
    .raw(`{"action":"row.create","input":{"constructor":${json}}}`);
  expect(
    id ? stringifyJson(world.read('row', id).constructor) : findings.map(({ rule }) => rule).join(),
  ).toBe(expected);
});
