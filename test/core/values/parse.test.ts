import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maxJsonDepth, maxJsonValues, parseJson } from '../../../src/core/values/parse.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';

function attempt(parse, text) {
  try {
    return { value: parse(text) };
  } catch (error) {
    return { code: error.code };
  }
}

test('numbers keep every digit, and __proto__ is a key like any other', () => {
  const text = '{"a":[9007199254740993,0.10,1e999,-0],"__proto__":{"b":true}}';
  expect(stringifyJson(parseJson(text))).toBe(text);
  expect(parseJson(text).b).toBeUndefined();
});

test.each([
  ['{"a":1,"a":1}', 'duplicate_key'],
  ['[{"a":null,"\\u0061":null}]', 'duplicate_key'],
  ['['.repeat(maxJsonDepth + 1), 'too_deep'],
  [`[${'0,'.repeat(maxJsonValues)}0]`, 'too_many_values'],
  ...['', '{"a":NaN}', '[1,]', '{} {}', '/**/1', '01', '1.', '-', '"\n"', '"\\x"', "{'a':1}"].map((text) => [
    text,
    'invalid_json',
  ]),
])('refusal %#', (text, code) => {
  expect(attempt(parseJson, text)).toEqual({ code });
});

test('it accepts and reads what JSON.parse does', () => {
  const pieces = fc.constantFrom(...'{}[],:"\\-+.eE01 \t\n\f\u00a0/', 'true', 'null', '"a"', '\\u00e9');
  const texts = fc.oneof(
    fc.json({ maxDepth: 4 }),
    fc.array(pieces, { maxLength: 8 }).map((parts) => parts.join('')),
  );
  const property = fc.property(texts, (text) => {
    const ours = attempt((each) => JSON.parse(stringifyJson(parseJson(each))), text);
    expect(ours.value).toEqual(attempt(JSON.parse, text).value);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
