import { describe, expect, it } from 'vitest';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compile } from '../../support/sandbox.js';

const contract = compile(`
actor:
  claims:
    level: { claim: org.level, type: integer, optional: true }
roles:
  office:
    kind: service
    grants: { box.create: true, box.update: true, box.delete: true, box.read: true, item.create: true, item.update: true, pack: true }
  senior:
    kind: service
    grants: { box.create: has(actor.level) && actor.level > 2 && now > timestamp('2030-01-01T00:00:00Z') }
  boss: { kind: human, grants: { box.read: true } }
entities:
  box:
    fields:
      room: { type: decimal }
      zip: { type: string, optional: true }
      state:
        type: enum
        values: [open, shut]
        transitions: { moves: [{ from: open, to: shut, approvers: [boss] }] }
  item:
    fields:
      box: { type: reference, entity: box }
      size: { type: decimal, param_binding: { draws_down: box.room } }
      near: { type: list, items: { type: reference, entity: box }, optional: true }
    checks:
      tiny: { assert: size < 1000, message: Large., effect: observe }
actions:
  pack:
    input:
      box: { type: reference, entity: box }
      sizes: { type: list, items: decimal, param_binding: { assert: size(value) > 0 } }
    checks:
      tiny: { assert: size(sizes) < 9, message: Many. }
    effects:
      - { create: item, for_each: sizes, as: each, set: { box: box, size: each } }
`);

const setting = `actors: { office: { roles: [office] }, boss: { roles: [boss] } }
as: office
given: { box: { b1: { room: 9007199254740993.01, state: open }, b2: { room: 10, state: open } } }
`;
const runText = (text, filter?) => runTests(contract, [{ path: 'a.test.yaml', text }], filter);
const runTest = (body) => runText(`${setting}tests:\n  one: ${body}\n`);
const runSteps = (...steps) => runTest(`{ steps: [${steps.join(', ')}] }`);
const touch = (expectations) => `{ propose: box.update, id: b1, input: { zip: 01234 }, ${expectations} }`;
const pack = (expectations) => `{ propose: pack, input: { box: b2, sizes: [1, 2] }, ${expectations} }`;
const shut =
  '{ propose: box.update, id: b2, input: { state: shut }, expect: pending, rules: [state.transition] }';

function expectPass(run) {
  expect(run.diagnostics ?? run.tests.flatMap(({ failure }) => failure ?? [])).toEqual([]);
  expect(run.passed).toBe(true);
}

describe('what the caller is told', () => {
  const priced = compile(`
roles: { agent: { kind: agent, grants: { buy: true } } }
entities: { sale: { fields: { total: decimal } } }
actions:
  buy:
    input: { count: integer }
    checks: { few: { assert: count < 5, message: 'Not {{ count }}.' } }
    effects: [{ create: sale, set: { total: count * 1.5 } }]
    returns: { total: count * 1.5 }`);
  it.each([
    [
      'input: { count: 3 }, dry_run: true, expect: allowed, returns: { total: 4.50 }, created: { sale: [] }',
      [],
    ],
    [
      'input: { count: 3 }, expect: allowed, returns: { total: 4, totl: 4.5 }',
      ['returns total', 'returns totl'],
    ],
    ['input: { count: 7 }, expect: denied, message: Not 7., returns: { total: null }', []],
    ['input: { count: 7 }, expect: denied, message: Not 8.', ['message']],
  ])('%s', (step, subjects) => {
    const text = `actors: { ann: { roles: [agent] } }\ntests: { one: { steps: [{ propose: buy, ${step} }] } }`;
    const [{ failure }] = runTests(priced, [{ path: 'a.test.yaml', text }]).tests;
    expect(failure?.differences.map(({ subject }) => subject) ?? []).toEqual(subjects);
  });
});

describe('a wrong expectation fails', () => {
  it.each([
    [touch('expect: denied'), 'outcome', 'denied', 'allowed'],
    [touch('expect: allowed, rules: [tiny]'), 'rules', '[tiny]', '[]'],
    [
      '{ propose: item.create, input: { box: b1, size: 1000 }, expect: allowed, rules: [] }',
      'rules',
      '[]',
      '[item.tiny]',
    ],
    [
      '{ propose: item.create, input: { box: b1, size: 1000 }, expect: allowed, rules: [pack.tiny] }',
      'rules',
      '[pack.tiny]',
      '[item.tiny]',
    ],
    [
      touch('expect: allowed, records: { box: { b1: { room: 9007199254740993.02 } } }'),
      'box b1: room',
      '9007199254740993.02',
      '9007199254740993.01',
    ],
    [touch('expect: allowed, records: { box: { b1: { zip: 1234 } } }'), 'box b1: zip', '"1234"', '"01234"'],
    [touch('expect: allowed, records: { box: { b1: { zip: null } } }'), 'box b1: zip', 'null', '"01234"'],
    [
      touch('expect: allowed, records: { box: { b2: absent } }'),
      'box b2',
      'absent',
      '{ room: 10, state: open }',
    ],
    [touch('expect: allowed, records: { box: { b3: {} } }'), 'box b3', '{}', 'absent'],
    [
      pack('expect: allowed, created: { item: [{ size: 2 }] }'),
      'created item',
      'no such record',
      '{ box: b2, size: 1 }',
    ],
    [pack('expect: allowed, created: { item: [{ size: 2 }, { size: 2 }] }'), 'created item: size', '2', '1'],
    [pack('expect: allowed, created: { box: [{}] }'), 'created box', '{}', 'no such record'],
    ['{ approve: boss, expect: denied }', 'the step', 'It can be taken.', 'No proposal is pending.'],
  ])('%s', (step, subject, expected, actual) => {
    const run = runSteps(step);
    expect(run.passed).toBe(false);
    expect(run.tests[0].failure).toMatchObject({ line: 5, differences: [{ subject, expected, actual }] });
  });

  it('in whichever repetition', () => {
    const { failure } = runSteps(pack('repeat: 5, expect: allowed')).tests[0];
    expect(failure.step).toBe('step 1, propose pack (time 4 of 5)');
    expect(failure.findings[0].rule).toBe('item.size.draws_down');
  });
});

it('pairs created records in any order, even if a loose expectation comes first', () => {
  expectPass(runSteps(pack('expect: allowed, created: { item: [{ box: b2 }, { size: 1.00 }] }')));
});

it('lets later steps use the id of a created record', () => {
  expectPass(
    runSteps(
      '{ propose: box.create, input: { room: 5, state: open }, named: made, expect: allowed }',
      '{ propose: item.create, input: { box: $made, size: 1, near: [$made] }, expect: allowed, created: { item: [{ near: [$made] }] } }',
      '{ propose: box.update, id: $made, input: { zip: "$made" }, expect: allowed, records: { box: { $made: { zip: "$made" } } } }',
    ),
  );
});

it('counts given records towards totals and as referrers, and starts each test afresh', () => {
  const test = `
    given: { item: { i1: { box: b2, size: 9, near: [b1] } } }
    steps:
      - { propose: item.create, input: { box: b2, size: 1.01 }, expect: denied, rules: [draws_down] }
      - { propose: item.create, input: { box: b2, size: 1 }, expect: allowed }
      - { propose: box.delete, id: b1, expect: denied, rules: [referenced] }`;
  expectPass(runText(`${setting}tests:\n  one:${test}\n  two:${test}`));
});

it('gives the contract the claims and the clock', () => {
  const create = (outcome) => `{ propose: box.create, input: { room: 1, state: open }, expect: ${outcome} }`;
  expectPass(
    runTest(`
    now: 2029-12-31T23:00:00Z
    actors: { office: { roles: [senior], claims: { level: 3 } } }
    steps: [${create('denied')}, { wait: 61m }, ${create('allowed')}]`),
  );
});

it('lists the rules that did not fire, and tells apart those of one name', () => {
  const run = runSteps(shut, '{ propose: item.create, input: { box: b1, size: 1000 }, expect: allowed }');
  expectPass(run);
  expect(run.unfired).toEqual(['item.size.draws_down', 'pack.sizes.assert', 'pack.tiny']);
});

it('filters by name, and does not pass with no test', () => {
  const text = `${setting}tests: { Good: { steps: [${shut}] }, bad: { steps: [${touch('expect: denied')}] } }`;
  expect(runText(text, 'good')).toMatchObject({ passed: true, unfired: null });
  expect(runText(text).passed).toBe(false);
  expect(runText(text, 'neither').passed).toBe(false);
  expect(runTests(contract, []).passed).toBe(false);
});

describe('a mistake is reported once, with its place and a hint', () => {
  const steps = (step) => `{ steps: [${step}] }`;
  const given = (records) => `{ given: ${records}, steps: [${touch('expect: allowed')}] }`;
  it.each([
    ['{ steps: [] }', 'no_expectation', 'one', 'add one'],
    [steps('{ wait: 1h, rules: [] }'), 'no_expectation', 'one', 'add one'],
    [steps('{ propose: pack }'), 'missing_key', 'pack', 'expect: allowed'],
    [steps('{ propose: pak, expect: denied }'), 'unknown_name', 'pak', '`pack`'],
    [steps('{ propos: pack, expect: denied }'), 'unknown_key', 'propos', '`propose`'],
    [steps('{ propose: pack, input: { size: 1 }, expect: denied }'), 'unknown_name', 'size', '`sizes`'],
    [steps(pack('expect: deny')), 'invalid_value', 'deny', '`denied`'],
    [steps(pack('expect: allowed, repeat: 0')), 'invalid_number', '0', 'from 1'],
    [steps(pack('expect: allowed, as: ofice')), 'unknown_name', 'ofice', '`office`'],
    [steps(pack('expect: allowed, records: { box: { $b: absent } }')), 'unknown_name', '$b', '`named`'],
    [steps(pack('expect: allowed, records: { box: { b1: { zp: null } } }')), 'unknown_name', 'zp', '`zip`'],
    [steps(pack('expect: allowed, records: { box: { b1: gone } }')), 'wrong_type', 'gone', '`absent`'],
    [given('{ boxes: {} }'), 'unknown_name', 'boxes', '`box`'],
    [given('{ box: { b1: { room: lots } } }'), 'invalid_value', 'lots', 'plain number'],
    [given('{ box: { b3: { room: 1 } } }'), 'missing_key', 'b3', 'required'],
    [given('{ box: { b3: { rom: 1, state: open } } }'), 'unknown_name', 'rom', '`room`'],
    [given('{ item: { i: { box: b1, size: 1, near: [b9] } } }'), 'unknown_name', '[b9]', '`box`'],
    [given('{ box: { b2: absent }, item: { i: { box: b2, size: 1 } } }'), 'unknown_name', 'b2', '`box`'],
    [`{ actors: { a: { roles: [bos] } }, steps: [${shut}] }`, 'unknown_name', 'bos', '`boss`'],
    [
      `{ actors: { a: { roles: [], claims: { level: x } } }, steps: [${shut}] }`,
      'invalid_value',
      'x',
      'integer',
    ],
    [`{ now: 2026-02-30, steps: [${shut}] }`, 'invalid_value', '2026-02-30', 'offset'],
  ])('%s', (body, code, text, hint) => {
    const { diagnostics } = runTest(body);
    expect(diagnostics).toMatchObject([
      { file: 'a.test.yaml', line: 5, code, text, hint: expect.stringContaining(hint) },
    ]);
    expect(`  one: ${body}`.startsWith(text, diagnostics[0].column - 1)).toBe(true);
  });

  it.each(['', '# nothing yet\n', 'tests:\n'])('a file with no tests: %j', (text) => {
    expect(runText(text).diagnostics).toMatchObject([{ code: 'no_tests' }]);
  });
});
