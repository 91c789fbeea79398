import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compile } from '../../support/sandbox.js';

const contract = compile(readFileSync('contracts/refunds/refunds.yaml', 'utf8'));

function run(expectation, answer = '{ id: c, customer: alice, amount: 900, amount_refunded: 0 }') {
  const text = `actors: { alice: { roles: [agent] } }
facts: { psp.get_charge: [{ answer: ${answer} }] }
tests:
  one: { steps: [{ propose: refund, input: { charge_id: c, amount: 5 }, expect: allowed, ${expectation} }] }`;
  return runTests(contract, [{ path: 'a.test.yaml', text }]);
}

it.each([
  ['calls: []', { subject: 'call to psp.refund', expected: 'no such call' }],
  ['calls: { psp.refund: [{ amount: 6 }] }', { subject: 'call to psp.refund: amount', actual: '5' }],
  ['calls: { psp.refund: [{}, {}] }', { subject: 'call to psp.refund', actual: 'no such call' }],
])('fails on %s', (expectation, difference) => {
  expect(run(expectation).tests[0].failure.differences).toMatchObject([difference]);
});

it('lists a fact that no test made fire', () => {
  expect(run('').unfired).toContain('refund.charge.fact');
});

it('takes a misspelt operation, argument or answer as a mistake in the file', () => {
  expect(run('calls: { psp.refnud: [] }').diagnostics).toMatchObject([
    { hint: 'Did you mean `psp.refund`?' },
  ]);
  expect(run('calls: { psp.refund: [{ amuont: 5 }] }').diagnostics).toMatchObject([{ code: 'unknown_name' }]);
  expect(run('', '{ id: c, custmer: alice, amount: 9, amount_refunded: 0 }').diagnostics).toMatchObject([
    { hint: expect.stringContaining('Add or correct `customer`.') },
  ]);
});
