import { expect, it } from 'vitest';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compileContract } from '../../../src/core/compile.js';
import { compile } from '../../support/sandbox.js';

const text = `
connectors: { bank: { type: http, operations: { pay: { method: POST, path: /pay, input: { amount: decimal } } } } }
functions: { twice: { params: [n], value: n * 2 } }
roles: { office: { kind: service, grants: { box.read: true, box.delete: true, item.read: true, fill: true } } }
entities:
  box: { fields: { size: decimal }, referrers: { items: { from: item.box, max_length: 9 } } }
  item: { fields: { box: { type: reference, entity: box } } }
actions:
  fill:
    input: { box: { type: reference, entity: box } }
    effects:
      - { update: box, set: { size: box.size + 1 } }
      - { create: item, set: { box: box } }
      - { call: bank.pay, with: { amount: 0.1 } }`;
const contract = compile(text);

const run = (invariant) =>
  runTests(contract, [
    {
      path: 'a.test.yaml',
      text: `
actors: { olga: { roles: [office] } }
given: { box: { a: { size: 1 }, b: { size: 5 } }, item: { first: { box: a } } }
invariants: { it: ${JSON.stringify(invariant)} }
tests:
  fills:
    steps:
      - { propose: fill, input: { box: a }, repeat: 3, expect: allowed }
      - { wait: 2h }
      - { propose: box.delete, id: b, expect: allowed }`,
    },
  ]);

it.each([
  ["records.box['a'].size <= 4 && initial.box['a'].size == 1", undefined],
  ["records.box['a'].size != 3", 'step 1, propose fill (time 2 of 3)'],
  ['records.box.all(b, b.size <= twice(initial.box[b].size))', 'step 1, propose fill (time 2 of 3)'],
  ["size(records.box['a'].items) < 4", 'step 1, propose fill (time 3 of 3)'],
  ['initial.item.all(i, records.item[i].box == i.box && initial.box[i.box].size == 1)', undefined],
  ['sum(calls.bank.pay.map(c, c.amount)) != 0.3', 'step 1, propose fill (time 3 of 3)'],
  ["elapsed < duration('2h')", 'step 2, wait 2h'],
  ['initial.box.all(b, b in records.box)', 'step 3, propose box.delete'],
  ["records.box['b'].size == 5", 'step 3, propose box.delete'],
  ['approvals > 0', 'before the first step'],
])('%s fails at: %s', (invariant, step) => {
  expect(run(invariant).tests[0].failure?.step).toBe(step);
});

it.each([
  ['size(records.bax) == 0', 'unknown_entity'],
  ["initial.box['a'].sise == 0", 'unknown_member'],
  ["records.box['a'].size", 'not_boolean'],
])('refuses %s', (invariant, code) => {
  expect(run(invariant).diagnostics).toMatchObject([{ code, line: 4 }]);
});

it.each(['size(records.box) < 9', "initial.box['a'].size > 0"])(
  'lets no rule of a contract read %s',
  (rule) => {
    const files = [{ path: 'a.yaml', text: `${text}\n    checks: { c: { assert: "${rule}" } }` }];
    expect(compileContract(files).diagnostics).toHaveLength(1);
  },
);
