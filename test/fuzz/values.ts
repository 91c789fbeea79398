import fc from 'fast-check';
import { JsonNumber } from '../../src/core/values/json.js';

export interface Schema {
  type?: string | string[];
  enum?: unknown[];
  format?: string;
  example?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  oneOf?: Schema[];
}

// prettier-ignore
const numerals = [
  '0', '-0', '-1', '0.001', '0.5', '1e2', '1E+400', '1e-400', '1e999999999999', '0e999999999999', '2147483648',
  '9007199254740993', '9223372036854775808', '9'.repeat(120), `0.${'0'.repeat(120)}1`,
];
// prettier-ignore
const instants = [
  '2024-02-29', '2023-02-29', '0000-01-01', '9999-12-31', '0000-01-01T00:00:00Z', '0001-01-01T00:00:00+23:59',
  '9999-12-31T23:59:59.999999999-23:59', '2016-12-31T23:59:60Z', '+275760-09-13T00:00:00Z', '2025-06-01T12:00:00Z',
];
// prettier-ignore
const words = [
  '', ' ', '\0', 'a\0b', '\ud800', '\udc00x', '😀', '\u202e', '\r\n', '%', '\\', "'", '"', '{}', '../..', 'null', 'NaN',
  '__proto__', 'constructor', 'toString', 'length', 'isLosslessNumber', 'toJSON', 'é'.repeat(256), '😀'.repeat(256), 'x'.repeat(10_001),
];

export const oddText = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...words, ...numerals, ...instants) },
  fc.string({ unit: 'binary' }),
);
const oddNumber = fc.constantFrom(...numerals).map((text) => new JsonNumber(text));

export const { anyJson } = fc.letrec((tie) => ({
  anyJson: fc.oneof(
    { maxDepth: 3 },
    oddText,
    oddNumber,
    fc.constantFrom(null, true, false),
    fc.array(tie('anyJson'), { maxLength: 3 }),
    fc.dictionary(oddText, tie('anyJson'), { maxKeys: 3 }),
  ),
}));

/** Mostly what the schema asks for, so that a case gets past validation. `known` gives real values by name. */
export function valuesOf(
  schema: Schema,
  known: (name: string) => unknown[],
  name = '',
): fc.Arbitrary<unknown> {
  const real = known(name);
  const fitting = fit(schema, known, name);
  const likely = real.length
    ? fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...real) }, fitting)
    : fitting;
  return fc.oneof({ weight: 15, arbitrary: likely }, anyJson);
}

function fit(schema: Schema, known: (name: string) => unknown[], name: string): fc.Arbitrary<unknown> {
  const { type, properties = {}, required = [], additionalProperties: rest, items = {}, format } = schema;
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.oneOf) return fc.oneof(...schema.oneOf.map((each) => fit(each, known, name)));
  switch ([type].flat()[0]) {
    case 'object': {
      if (typeof rest === 'object') return fc.dictionary(oddText, valuesOf(rest, known), { maxKeys: 3 });
      const members = Object.entries(properties).map(([key, each]) => [key, valuesOf(each, known, key)]);
      return fc.record(Object.fromEntries(members), {
        requiredKeys: required.filter((key) => key in properties),
      });
    }
    case 'array':
      return fc.array(valuesOf(items, known, name), { maxLength: 3 });
    case 'integer':
    case 'number':
      return fc.oneof({ weight: 4, arbitrary: fc.nat(120) }, oddNumber);
    case 'boolean':
      return fc.boolean();
    case 'string':
      if (format === 'uuid') return fc.uuid();
      if (format?.startsWith('date'))
        return fc.constantFrom(...instants.filter((text) => text.includes('T') === (format !== 'date')));
      return fc.oneof(fc.constantFrom('a', 'b'), oddText);
    default:
      return anyJson;
  }
}
