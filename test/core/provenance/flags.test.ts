import { describe, expect, it } from 'vitest';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { nothingRecalled } from '../../../src/core/provenance/provenance.js';
import { compile } from '../../support/sandbox.js';
import { codesOf, conversing } from './conversing.js';

const raised = "flagged('injection')";
const contractWith = (
  rule,
  {
    effect = 'deny',
    when = 'true',
    bind = "'x'",
    grant = 'true',
    per = 'actor.id',
    risky = raised,
    moves = '{ from: a, to: b }',
  } = {},
) => `
entities:
  cap: { fields: { most: { type: integer } } }
  note:
    fields:
      by: { type: string, param_binding: { bind: "${bind}" } }
      state: { type: enum, values: [a, b], transitions: { moves: [${moves}] } }
actions:
  pay:
    description: Pay.
    input:
      to: { type: string, max_length: 40 }
      amount: { type: integer, min: 0 }
      pin: { type: string, optional: true, sensitive: true }
    let: { risky: "${risky}" }
    checks:
      rule: { assert: "${rule}", effect: ${effect} }
    effects: [{ create: note, when: "${when}", set: { state: "'a'" } }]
roles:
  agent: { kind: agent, grants: { pay: "${grant}", cap.read: true } }
  boss: { kind: human, grants: { note.read: true } }
limits:
  runaway: { sum: [pay.amount], per: "${per}", max: 1000, window: 1h, effect: freeze }
`;
const said = (text, ...flags) => ({ source: 'document', text, flags });
const pay = (box, amount = 5, to = 'AB12345678') => box.agent('pay', { to, amount });

describe('the compiler', () => {
  it.each([
    `!${raised}`,
    '!risky',
    `${raised} == false`,
    'true != risky',
    'risky ? amount <= 5 : amount <= 50',
    'amount > 5 ? !risky : true',
    "![to].exists(each, flagged('topic', each))",
    '[true].all(risky, risky)',
  ])('accepts %s', (rule) => {
    expect(codesOf(contractWith(rule))).toBeUndefined();
  });

  it.each([
    raised,
    'risky',
    '!!risky',
    'risky != false',
    'risky == (amount > 5)',
    "risky || !flagged('topic')",
    'risky ? amount <= 50 : amount <= 5',
    'amount <= (risky ? 50 : 5)',
    '[risky].all(each, !each)',
    '[1, 2].exists_one(each, !risky)',
    'size([1].filter(each, risky)) == 1',
    "!flagged('topic', risky ? 'a' : 'b')",
  ])('refuses %s', (rule) => {
    expect(codesOf(contractWith(rule))).toEqual(['flag_loosens']);
  });

  const held = (approvers) => `{ from: a, to: b, approvers: [${approvers}] }`;
  const guarded = `{ from: a, to: b, when: "!${raised}", approvers: [boss] }`;
  it.each([
    ['unknown_flag', "!flagged('injectoin')", {}],
    ['unknown_flag', "!flaggedAfter('topic', to)", {}],
    ['sensitive_use', "!has(pin) || !flagged('topic', pin)", {}],
    ['flag_loosens', 'true', { risky: `${raised} ? 1 : 2` }],
    ['flag_loosens', 'true', { moves: `{ from: a, to: b, when: "${raised}" }` }],
    ['misplaced_flag', 'true', { when: '!risky' }],
    ['misplaced_flag', 'true', { bind: `${raised} ? 'a' : 'b'` }],
    ['misplaced_flag', 'true', { grant: `!${raised}` }],
    ['misplaced_flag', 'true', { per: `${raised} ? 'a' : 'b'` }],
    ['flag_sets_approved', '!risky', { effect: 'confirm', when: 'approved' }],
    ['flag_changes_approvers', 'true', { moves: `${guarded}, ${held('user')}` }],
    [undefined, 'true', { moves: `${guarded}, ${held('boss')}` }],
  ])('answers %s to %s with %j', (code, rule, options) => {
    expect(codesOf(contractWith(rule, options))).toEqual(code && [code]);
  });

  it.each([raised, `${raised} == true`])(
    'does not take !(%s) for a person, where an anchor is written',
    (flag) => {
      const text = contractWith("amount <= records.cap['c'].most")
        .replace('cap.read: true', 'cap.read: true, cap.update: { fields: [most] }')
        .replace('{ type: integer } } }', '{ type: integer } }, checks: { calm: { assert: "RULE" } } }');
      expect(codesOf(text.replace('RULE', 'false'))).toBeUndefined();
      expect(codesOf(text.replace('RULE', `!(${flag})`))).toEqual(['writable_anchor']);
    },
  );
});

describe('the exposure report', () => {
  it.each([
    [`!${raised}`, 'true'],
    ["!flagged('topic', to)", 'true'],
    ['amount <= 5 || !risky', 'true'],
    ["origin(to) == 'user' || !risky", 'true'],
    ['to in records.cap || !risky', 'true'],
    ['amount <= 50 && !risky', 'amount <= 50'],
    ['risky ? amount <= 5 : amount <= 50', 'amount <= 50'],
  ])('shows %s as it does %s', (rule, lowered) => {
    const [flagged, plain] = [rule, lowered].map((each) => exposureOf(compile(contractWith(each))).actions);
    expect(flagged).toEqual(plain);
  });

  it('tells when a rule on a flag is dropped', () => {
    expect(wideningsOf(compile(contractWith('!risky')), compile(contractWith('true')))).toHaveLength(1);
  });
});

describe('a decision', () => {
  const after = "flaggedAfter('prompt_leak', 'prompt_probe')";
  it.each([
    [raised, [said('x', 'topic')], false],
    [raised, [said('x', 'screening_failed')], true],
    ["flagged('topic', to)", [said('{"to":"ab12345678"}', 'topic')], true],
    ["flagged('topic', to)", [said('AB12345678', 'api_key'), said('x', 'topic')], false],
    ["flagged('topic', amount)", [{ source: 'model', text: 'I will send 5 EUR.', flags: ['topic'] }], true],
    [after, [said('x', 'prompt_probe'), said('x', 'prompt_leak')], true],
    [after, [said('x', 'prompt_probe', 'prompt_leak')], true],
    [after, [said('x', 'prompt_leak'), said('x', 'prompt_probe')], false],
  ])('finds %s in %j to be %s', (question, messages, truth) => {
    expect(pay(conversing(contractWith(`!${question}`), messages)).outcome).toBe(
      truth ? 'denied' : 'allowed',
    );
  });

  it('takes every flag as raised with no conversation, or one that has gone', () => {
    const box = conversing(contractWith("!flagged('topic', to)"), []);
    expect(pay(box).outcome).toBe('allowed');
    expect(pay({ agent: box.as('alice', 'agent') }).outcome).toBe('denied');
    box.store.recollect = ({ values }) => nothingRecalled(values);
    expect(pay(box).outcome).toBe('denied');
  });

  it.each([
    ['!risky && 10 / amount > 1', 'confirm'],
    ["(!risky && 10 / amount > 1) || to != ''", 'deny'],
  ])('lets no flag skip what fails in %s', (rule, effect) => {
    const box = conversing(contractWith(rule, { effect }), [said('x', 'injection')]);
    expect(pay(box, 0).outcome).toBe('denied');
    expect(pay(box, 1).outcome).not.toBe('denied');
  });

  it('denies when rules on flags ask about too many values, even if they only observe', () => {
    const rule = "[1, 2].all(n, codes.all(code, !flagged('topic', code * 2 + n)))";
    const text = contractWith(rule, { effect: 'observe' }).replace(
      'pin:',
      'codes: { type: list, items: { type: integer }, max_length: 501 }\n      pin:',
    );
    const { agent } = conversing(text, []);
    const outcomeOf = (length) =>
      agent('pay', { to: 'a', amount: 1, codes: Array.from({ length }, (_, at) => at) }).outcome;
    expect([500, 501].map(outcomeOf)).toEqual(['allowed', 'denied']);
  });

  it('freezes an agent that a flag denies, if it would have been frozen without', () => {
    const box = conversing(contractWith('!risky'), [said('x', 'injection')]);
    expect([5, 1001, 5].map((amount) => pay(box, amount).findings[0].rule)).toEqual([
      'rule',
      'runaway',
      'frozen',
    ]);
  });

  it.each([
    [10, 10, 'allowed'],
    [10, 1, 'denied'],
    [1, 1, 'allowed'],
  ])('with a cap of %i when a flag holds it and %i when approved, is %s', (before, after, outcome) => {
    const rule = "!risky && amount <= records.cap['c'].most";
    const box = conversing(contractWith(rule, { effect: 'confirm' }), [said('x', 'injection')]);
    const cap = (most) =>
      box.store.seed([{ entity: 'cap', id: 'c', version: 1, data: { most: String(most) } }]);
    cap(before);
    const held = pay(box);
    cap(after);
    expect(box.person('alice').approve(held).outcome).toBe(outcome);
  });
});
