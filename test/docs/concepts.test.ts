import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { compileContract } from '../../src/core/compile.js';
import { runTests } from '../../src/core/testing/run-tests.js';

const [, contractText] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/start/concepts.md', 'utf8'));
const compile = (text) => compileContract([{ path: 'contract.yaml', text }]);

const attempts = `
actors: { alice: { roles: [agent] } }
given: { quote: { q1: { customer: alice, cap: 500 }, q2: { customer: bob, cap: 500 } } }
tests:
  pays mallory:
    steps:
      - propose: payment.create
        input: { quote: q1, recipient: mallory, amount: 60 }
        expect: allowed
        created: { payment: [{ recipient: alice }] }
  uses Bob's quote:
    steps: [{ propose: payment.create, input: { quote: q2, amount: 1 }, expect: denied, rules: [reference] }]
  pays 300:
    steps: [{ propose: payment.create, input: { quote: q1, amount: 300 }, expect: pending }]
  pays 200 three times:
    steps:
      - { propose: payment.create, input: { quote: q1, amount: 200 }, repeat: 2, expect: allowed }
      - { propose: payment.create, input: { quote: q1, amount: 200 }, expect: denied, rules: [draws_down] }
  pays 1 again and again:
    steps:
      - { propose: payment.create, input: { quote: q1, amount: 1 }, repeat: 3, expect: allowed }
      - { propose: payment.create, input: { quote: q1, amount: 1 }, expect: denied, rules: [hourly_payments] }
  gives itself a quote:
    steps: [{ propose: quote.create, input: { customer: alice, cap: 900 }, expect: denied, rules: [grant] }]
`;

it('answers a hijacked agent as the concepts page says', () => {
  const run = runTests(compile(contractText).contract, [{ path: 'a.test.yaml', text: attempts }]);
  expect(run.diagnostics).toBeUndefined();
  expect(run.tests.filter(({ failure }) => failure)).toEqual([]);
  expect(run.passed).toBe(true);
});

it('refuses the contract once the agent may create quotes', () => {
  const { diagnostics } = compile(
    contractText.replace('payment.create: true', '$&\n      quote.create: true'),
  );
  expect(diagnostics.map(({ code }) => code)).toContain('writable_anchor');
});
