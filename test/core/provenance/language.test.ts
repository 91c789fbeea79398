import { describe, expect, it } from 'vitest';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compileContract } from '../../../src/core/compile.js';
import { describeControl } from '../../../src/core/analysis/exposure/control.js';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { compile } from '../../support/sandbox.js';

const contractWith = (rule, { grant = 'true', effect = '{ create: note, set: { text: to } }' } = {}) => `
entities:
  payee: { fields: { iban: { type: string, max_length: 40 } } }
  note: { fields: { text: { type: string, max_length: 40 } } }
actions:
  pay:
    description: Pay.
    input:
      to: { type: string, max_length: 40 }
      amount: { type: decimal, min: 0 }
      day: { type: date, optional: true }
      payee: { type: reference, entity: payee, optional: true }
      pin: { type: string, optional: true, sensitive: true }
      copies: { type: list, items: { type: string, max_length: 40 }, max_length: 3, optional: true }
    checks:
      rule: { assert: "${rule}", message: No., effect: confirm, approvers: [user] }
    effects: [${effect}]
roles:
  agent: { kind: agent, grants: { pay: ${grant}, payee.read: true } }
`;
const typed = "origin(to) == 'user'";
const codesOf = (text) => compileContract([{ path: 'a.yaml', text }]).diagnostics?.map(({ code }) => code);
const exposed = (rule) => exposureOf(compile(contractWith(rule))).actions[0];

it.each([
  ['unknown_enum_value', contractWith("origin(to) == 'usr'")],
  ['unknown_enum_value', contractWith("origin(to) in ['user', 'trusted']")],
  ['type_mismatch', contractWith("origin([to]) == 'user'")],
  ['sensitive_use', contractWith("has(pin) && origin(pin + '') == 'user'")],
  ['invalid_origin', contractWith('true', { grant: `"origin(actor.id) == 'user'"` })],
  ['unknown_name', contractWith('true', { grant: 'conversation.tainted' })],
  ['reserved_name', contractWith('true').replace('day:', 'conversation:')],
])('refuses with %s', (code, text) => {
  expect(codesOf(text)).toEqual([code]);
});

it.each([typed, "origin('yes') == 'user'"])(
  'does not take %s for a person, where an anchor is written',
  (when) => {
    const writing = (condition) =>
      contractWith('to in records.payee', {
        effect: `{ create: payee, id: to, when: "${condition}", set: { iban: to } }`,
      });
    expect(codesOf(writing('approved'))).toBeUndefined();
    expect(codesOf(writing(when))).toContain('writable_anchor');
  },
);

describe('exposure', () => {
  it.each([
    [typed, 'to', 'quoted'],
    ["!(origin(to) in ['untrusted', 'unknown'])", 'to', 'quoted'],
    ["origin(to) != 'untrusted' && origin(to) != 'unknown'", 'to', 'quoted'],
    [`to in records.payee || ${typed}`, 'to', 'anchored or quoted'],
    [`to == 'bank' || ${typed}`, 'to', 'bounded or quoted'],
    ["!has(copies) || copies.all(c, origin(c) == 'user')", 'copies', 'quoted'],
    ["origin(to) != 'untrusted'", 'to', 'free'],
    [`${typed} || amount < 5`, 'to', 'free'],
    [`${typed} || !conversation.tainted`, 'to', 'free'],
    ["origin(to.lowerAscii()) == 'user'", 'to', 'free'],
    ["origin('yes') == 'user'", 'to', 'free'],
  ])('under %s, %s is %s', (rule, name, say) => {
    const { inputs, needs_person } = exposed(rule);
    expect(needs_person).toBe(false);
    expect(describeControl(inputs.find((input) => input.name === name))).toBe(say);
  });

  it('does not take a quoted amount as bounded', () => {
    const { inputs, amounts } = exposed("origin(amount) == 'user'");
    expect(inputs).toContainEqual({ name: 'amount', control: 'quoted' });
    expect(amounts[0].per_call.bound.kind).toBe('unbounded');
  });

  it.each([
    [`to in records.payee || ${typed}`, []],
    ["origin(to) != 'untrusted' && origin(to) != 'unknown'", []],
    ['amount <= (conversation.tainted ? 5 : 50)', []],
    [`${typed} || !conversation.tainted`, []],
    ["origin(to) != 'untrusted'", ['trusts_unknown']],
    ["!has(copies) || !copies.exists(c, origin(c) == 'untrusted')", ['trusts_unknown']],
    ['amount <= (conversation.tainted ? 50 : 5)', ['looser_when_tainted']],
  ])('under %s, warns of %j', (rule, codes) => {
    expect(exposed(rule).warnings.map(({ code }) => code)).toEqual(codes);
  });

  it.each([
    ['to in records.payee', `to in records.payee || ${typed}`, 'was anchored, and is now anchored or quoted'],
    [typed, `to in records.payee || ${typed}`, 'was quoted, and is now anchored or quoted'],
    [typed, "origin(to) != 'untrusted'", 'was quoted, and is now free'],
  ])('notices a change from %s to %s', (old, next, change) => {
    const [before, after] = [old, next].map((rule) => compile(contractWith(rule)));
    expect(wideningsOf(before, after).map(({ message }) => message)).toContain(`\`to\` ${change}.`);
    expect(wideningsOf(after, after)).toEqual([]);
  });
});

describe('a contract test', () => {
  const run = (rule, test) => {
    const text = `actors: { alice: { roles: [agent] } }
given: { payee: { p1: { iban: a }, p2: { iban: b } } }
tests: { one: ${test} }`;
    return runTests(compile(contractWith(rule)), [{ path: 'a.test.yaml', text }]);
  };
  const pay = (outcome, more = '') =>
    `{ propose: pay, input: { to: a, amount: 12.50, ${more} }, expect: ${outcome} }`;

  it.each([
    [
      '!conversation.tainted',
      `{ steps: [${pay('pending')}, { messages: [] }, ${pay('allowed')}, { messages: [tool: hi] }, ${pay('pending')}] }`,
    ],
    ["origin(amount) == 'user'", `{ messages: [user: 'Pay €12,5'], steps: [${pay('allowed')}] }`],
    [
      "has(day) && origin(day) == 'user'",
      `{ messages: [user: 5 May 2026], steps: [${pay('allowed', 'day: 2026-05-05')}] }`,
    ],
    [
      "has(payee) && origin(payee) == 'user'",
      `{ messages: [user: Use p1], steps: [${pay('allowed', 'payee: p1')}, ${pay('pending', 'payee: p2')}] }`,
    ],
    [
      'true',
      `{ pins: { payee: p1 }, steps: [${pay('allowed', 'payee: p1')}, ${pay('denied', 'payee: p2')}] }`,
    ],
  ])('gives a conversation to %s', (rule, test) => {
    expect(run(rule, test)).toMatchObject({ passed: true });
  });

  it('takes a misspelt source or entity as a mistake in the file', () => {
    const { diagnostics } = run(
      'true',
      `{ messages: [usr: hi], pins: { paye: p1 }, steps: [${pay('allowed')}] }`,
    );
    expect(diagnostics.map(({ hint }) => hint)).toEqual(['Did you mean `user`?', 'Did you mean `payee`?']);
  });
});
