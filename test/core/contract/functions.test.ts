import { expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';
import { compile, sandbox } from '../../support/sandbox.js';

const rules = (assert) => `
roles: { agent: { kind: agent, grants: { bill.create: true } } }
entities:
  bill:
    fields: { amount: { type: integer, min: 0 }, parts: { type: list, items: integer, optional: true }, note: { type: string, optional: true } }
    checks: { rule: { assert: "${assert}", message: No. } }
`;
const functions = (...lines) => `functions:\n${lines.map((line) => `  ${line}\n`).join('')}`;

function problemsOf(assert, ...lines) {
  const files = [
    { path: 'rules.yaml', text: rules(assert) },
    { path: 'shared.yaml', text: functions(...lines) },
  ];
  return (compileContract(files).diagnostics ?? []).map(({ code, file, line, text, related }) =>
    [code, `${file}:${line}`, text, ...(related ? [`from ${related.file} ${related.text}`] : [])].join(' '),
  );
}

const fee = ['rate: { value: 2 }', 'fee: { params: [n], value: n * rate() }'];

test('a call is the same contract as its body written out', () => {
  const id = compile(rules('(amount + 1) * 2 <= 10')).id;
  expect(compile(rules('fee(amount + 1) <= 10') + functions(...fee)).id).toBe(id);
  expect(compile(rules('(amount + 1).fee() <= 10') + functions(...fee)).id).toBe(id);
  expect(compile(rules('fee(amount + 1) <= 10') + functions('rate: { value: 3 }', fee[1])).id).not.toBe(id);
});

test("a body's loop does not capture the caller's names", () => {
  const below = 'below: { params: [list, cap], value: "list.all(amount, amount < cap)" }';
  const agent = sandbox(rules('below(parts.orValue([]), amount)') + functions(below)).as('ann', 'agent');
  expect([[4], [5]].map((parts) => agent('bill.create', { amount: 5, parts }).outcome)).toEqual([
    'allowed',
    'denied',
  ]);
});

test('an optional value can be an argument', () => {
  const first = 'or_zero: { params: [maybe], value: maybe.orValue(0) }';
  const agent = sandbox(rules('or_zero(parts[?0]) == amount') + functions(first)).as('ann', 'agent');
  const inputs = [{ amount: 0 }, { amount: 1 }, { amount: 1, parts: [1] }];
  expect(inputs.map((input) => agent('bill.create', input).outcome)).toEqual([
    'allowed',
    'denied',
    'allowed',
  ]);
});

test('grants and limit keys call functions too', () => {
  const text = rules('true').replace('bill.create: true', 'bill.create: mine()');
  const shared = functions('who: { value: actor.user_name }', `mine: { value: who() != 'eve' }`);
  const world = sandbox(
    `${text}${shared}limits: { once: { count: bill.create, per: who(), max: 1, window: 1h } }`,
  );
  const outcomes = ['ann', 'ann', 'bob', 'eve'].map(
    (user) => world.as(user, 'agent')('bill.create', { amount: 1 }).outcome,
  );
  expect(outcomes).toEqual(['allowed', 'denied', 'allowed', 'denied']);
});

test.each([
  ["fee('a') > 1", fee, ["type_mismatch shared.yaml:3 n * rate() from rules.yaml fee('a')"]],
  ['fee(amonut) > 1', fee, ['unknown_name rules.yaml:6 amonut']],
  ['fee(1, 2) > 1', fee, ['wrong_arguments rules.yaml:6 fee(1, 2)']],
  ['fees(1) > 1', fee, ['unknown_function rules.yaml:6 fees']],
  ['fee(1)', fee, ['not_boolean rules.yaml:6 fee(1)']],
  ['true', ['unused: { value: amount > 1 }'], ['unknown_name shared.yaml:2 amount']],
  ['f()', ['f: { value: 1 > }'], ['syntax shared.yaml:2 >']],
  ['true', ['f: { params: [x], value: f(x) }'], ['function_cycle shared.yaml:2 f(x)']],
  [
    'true',
    ['size: { value: 1 }', 'f: { params: [now], value: 1 }'],
    ['reserved_name shared.yaml:2 size', 'reserved_name shared.yaml:3 now'],
  ],
  [
    '[1].all(actor, f())',
    ["f: { value: actor.id == 'a' }"],
    ['hidden_name shared.yaml:2 actor from rules.yaml f()'],
  ],
])('a mistake is shown where it is: %s with %j', (assert, lines, problems) => {
  expect(problemsOf(assert, ...lines)).toEqual(problems);
});

test('a mistake in a function is reported once, however many call it', () => {
  expect(problemsOf('f() && g()', 'f: { value: nothing }', 'g: { value: f() }')).toHaveLength(1);
});

test('functions that call each other are refused', () => {
  expect(problemsOf('f()', 'f: { value: g() }', 'g: { value: f() }').join()).toContain('function_cycle');
});

test('what doubles at each step is refused before it is written out', () => {
  const wide = (n) => Array.from({ length: 20 }, () => `f${n}(x)`).join(' + ');
  const calls = [
    'f0: { params: [x], value: x }',
    ...[1, 2, 3, 4, 5, 6].map((n) => `f${n}: { params: [x], value: ${wide(n - 1)} }`),
  ];
  expect(problemsOf('f6(amount) > 0', ...calls).at(0)).toMatch(/^too_large rules.yaml:6 f6/);
  const nested = (wrap) => Array.from({ length: 25 }).reduce(wrap, 'amount');
  for (const wrap of [
    (x) => `twice(${x})`,
    (x) => `cel.bind(a, ${x}, a + a)`,
    (x) => `[1][?${x}].orValue(0)`,
  ])
    expect(problemsOf(`${nested(wrap)} > 0`, 'twice: { params: [x], value: x + x }')).toEqual([
      expect.stringMatching(/^too_large rules.yaml/),
    ]);
});

test('a `let` may have the name of a namespace, and be read before it is defined', () => {
  const world = sandbox(`
roles: { agent: { kind: agent, grants: { pack: true } } }
entities: { box: { fields: { count: integer } } }
actions:
  pack:
    input: {}
    let: { count: sets.size(), sets: '[1, 2]' }
    effects: [{ create: box, set: { count: count } }]`);
  expect(world.as('ann', 'agent')('pack', {}).writes[0].data.count).toBe('2');
});
