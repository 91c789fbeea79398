import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { compileContract } from '../../src/core/compile.js';
import { runTests } from '../../src/core/testing/run-tests.js';

const guide = readFileSync('docs/guides/agent-made-records.md', 'utf8');
const [contractText, tests] = [...guide.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
const compile = (text) => compileContract([{ path: 'contract.yaml', text }]);

it("passes the guide's tests", () => {
  const run = runTests(compile(contractText).contract, [{ path: 'a.test.yaml', text: tests }]);
  expect(run.diagnostics).toBeUndefined();
  expect(run.tests.map(({ failure }) => failure ?? 'passed')).toEqual(['passed', 'passed']);
});

const withdraw = `actions:
  withdraw:
    input: { stay: { type: reference, entity: stay } }
    effects: [{ for_each: stay.vouchers, delete: item }]
`;
it.each([
  ['a grant to create', contractText.replace('book: true', 'stay.create: true')],
  ['an input that is stored', contractText.replace('paid: room.price', 'paid: price')],
  [
    'an action that deletes vouchers',
    contractText.replace('book: true', 'withdraw: true\n      $&').replace('actions:\n', withdraw),
  ],
])('refuses %s', (_, text) => {
  expect(compile(text).diagnostics.map(({ code }) => code)).toContain('writable_anchor');
});
