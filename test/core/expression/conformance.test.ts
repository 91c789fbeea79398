import { readFileSync } from 'node:fs';
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import { sameValue } from '../../../src/core/expression/compare.js';
import { compileExpression } from '../../../src/core/expression/compile.js';
import { Decimal } from '../../../src/core/values/decimal.js';

/** The cases that compile here and give another result, under the reason that the manual gives. */
const differences = {
  'Division is exact, or fails': [
    'comparisons/eq_literal/not_eq_double_nan',
    'comparisons/ne_literal/not_ne_double_nan',
    'comparisons/ne_literal/ne_double_nan',
    'fp_math/fp_math/divide_zero',
    'math_ext/round/nan',
    'math_ext/trunc/nan',
    'math_ext/isNaN/true',
    'math_ext/isNaN/false',
    'math_ext/isInf/true',
    'math_ext/isInf/false',
    'math_ext/isFinite/true',
    'math_ext/isFinite/false_nan',
    'math_ext/isFinite/false_inf',
  ],
  'Numbers are exact decimals': [
    'conversions/int/double_int_max_range',
    'conversions/int/double_int_min_range',
    'conversions/uint/double_uint_max_range',
    'fp_math/fp_math/mod_not_support',
    'integer_math/int64_math/int64_overflow_positive',
    'integer_math/int64_math/int64_overflow_negative',
    'integer_math/int64_math/int64_overflow_add_negative',
    'integer_math/int64_math/int64_overflow_sub_positive',
    'integer_math/int64_math/int64_min_negate',
    'integer_math/int64_math/int64_min_negate_mul',
    'integer_math/int64_math/int64_min_negate_div',
    'integer_math/int64_math/int64_overflow_mul_positive',
    'integer_math/int64_math/int64_overflow_mul_negative',
    'math_ext/abs/int_overflow',
  ],
  'Failure is never absorbed': [
    'logic/AND/short_circuit_error_right',
    'logic/OR/short_circuit_error_right',
    'macros/all/list_elem_error_shortcircuit',
  ],
  'Names are plain': [
    'namespace/namespace/self_eval_container_lookup',
    'namespace/namespace/self_eval_container_lookup_unchecked',
  ],
  'Times have a wider range': [
    'timestamps/timestamp_range/from_string_under',
    'timestamps/timestamp_range/add_duration_under',
    'timestamps/timestamp_range/add_duration_nanos_under',
    'timestamps/timestamp_range/sub_time_duration_over',
    'timestamps/timestamp_range/sub_time_duration_under',
    'timestamps/duration_range/from_string_under',
    'timestamps/duration_range/from_string_over',
    'timestamps/duration_range/add_under',
    'timestamps/duration_range/add_over',
    'timestamps/duration_range/sub_under',
    'timestamps/duration_range/sub_over',
  ],
};

/** How many cases of each file compile, so that none can drop out of the comparison unnoticed. */
const accepted = {
  basic: 28,
  bindings_ext: 5,
  comparisons: 99,
  conversions: 24,
  fields: 6,
  fp_math: 27,
  integer_math: 41,
  lists: 18,
  logic: 21,
  macros: 32,
  macros2: 31,
  math_ext: 104,
  namespace: 2,
  optionals: 31,
  parse: 108,
  plumbing: 4,
  string: 45,
  string_ext: 118,
  timestamps: 70,
  type_deductions: 9,
};

function casesIn(suite, path = []) {
  return [
    ...(suite.tests ?? []).map(({ original }) => ({
      ...original,
      file: path[0],
      id: [...path, original.name].join('/'),
    })),
    ...(suite.suites ?? []).flatMap((inner) => casesIn(inner, [...path, inner.name])),
  ];
}

/** A value of the suite in our form, with its type. `undefined` if there is no such value here. */
function scalarOf({ stringValue, boolValue, int64Value, doubleValue }) {
  if (stringValue !== undefined) return { type: { kind: 'string', maxLength: 1000 }, value: stringValue };
  if (boolValue !== undefined) return { type: { kind: 'boolean' }, value: boolValue };
  if (int64Value !== undefined) return { type: { kind: 'integer' }, value: int64Value };
  return typeof doubleValue === 'number'
    ? { type: { kind: 'decimal' }, value: new Decimal(doubleValue).toFixed() }
    : undefined;
}

function plain(value) {
  if (value.listValue) return (value.listValue.values ?? []).map(plain);
  if (!value.mapValue) return scalarOf(value)?.value;
  return Object.fromEntries(
    (value.mapValue.entries ?? []).map((entry) => [plain(entry.key), plain(entry.value)]),
  );
}

/** `undefined` if it does not compile. A case that names no result expects `true`. */
function agrees({
  expr,
  bindings = {},
  value = { boolValue: true },
  typedResult,
  evalError,
  anyEvalErrors,
  checkOnly,
}) {
  const given = new Map(
    Object.entries(bindings)
      .map(([name, each]) => [name, scalarOf(each.value ?? {})])
      .filter(([, each]) => each),
  );
  const variables = new Map([...given].map(([name, { type }]) => [name, { type, optional: false }]));
  const { expression } = compileExpression(expr, { variables, entities: new Map() });
  if (!expression || checkOnly) return undefined;
  const result = expression.evaluate({ variable: (name) => given.get(name)?.value, record: () => undefined });
  if (evalError || anyEvalErrors) return result === undefined;
  return result !== undefined && sameValue(expression.node.type, result, plain(typedResult?.result ?? value));
}

const results = casesIn(tests).map((each) => ({ ...each, agrees: agrees(each) }));
const compared = results.filter((each) => each.agrees !== undefined);

test('every conformance case that compiles gives the standard result, but for the listed differences', () => {
  const differing = compared.filter((each) => !each.agrees).map(({ id }) => id);
  expect(differing.sort()).toEqual(Object.values(differences).flat().sort());
});

test('the cases that compiled still do', () => {
  const counts = {};
  for (const { file } of compared) counts[file] = (counts[file] ?? 0) + 1;
  expect(counts).toEqual(accepted);
});

test('the manual lists each difference', () => {
  const manual = readFileSync(new URL('../../../docs/reference/expressions.md', import.meta.url), 'utf8');
  const section = manual.slice(manual.indexOf('## Differences from standard CEL'));
  for (const reason of Object.keys(differences)) expect(section).toContain(`| ${reason} `);
});
