import { describe, expect, test } from 'vitest';
import { detailsText } from '../../../../src/cli/commands/exposure/report-text.js';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compile } from '../../../support/sandbox.js';

const base = `
types:
  money: { type: currency, currency: EUR, min: 0, precision: 2 }
  line: { type: object, fields: { note: string, price: { type: money, max: 30 } } }
roles:
  agent:
    kind: agent
    grants: { payee.read: record.owner == actor.user_name, order.read: true, send: true, ship: true }
entities:
  account: { fields: { balance: { type: money, agent_writable: Paying lowers it } } }
  payee: { fields: { owner: string } }
  transfer: { fields: { amount: money } }
  order:
    fields:
      pin: { type: string, optional: true, sensitive: true }
      status:
        type: enum
        values: [open, shipped]
        transitions: { initial: [open], moves: [{ from: open, to: shipped }] }
actions:
  send:
    input: { recipient: string, amount: money }
    let:
      account: records.account[actor.user_name]
      known: key(actor.user_name, recipient) in records.payee
    checks:
      covered: { assert: amount <= account.balance, message: No. }
      known_payee: { assert: known, message: No., effect: confirm, approvers: [user] }
    effects:
      - { update: account, set: { balance: account.balance - amount } }
      - { create: transfer, set: { amount: amount } }
  ship:
    input:
      order: { type: reference, entity: order }
      lines: { type: list, items: line, max_length: 4 }
    checks:
      is_open: { assert: order.status == 'open', message: No. }
    effects:
      - { update: order, set: { status: "'shipped'" } }
      - { create: transfer, for_each: lines, set: { amount: item.price } }
limits:
  daily: { sum: [send.amount], per: actor.user_name, max: 500, window: 24h }
`;

function changed(...edits) {
  for (const [from] of edits) expect(base).toContain(from);
  return compile(edits.reduce((text, [from, to]) => text.replace(from, to), base));
}

const actionOf = (name, ...edits) =>
  exposureOf(changed(...edits)).actions.find(({ action }) => action === name);
const figuresOf = ({ per_call, per_anchor, per_window, in_total }) =>
  [per_call, ...per_anchor, ...per_window, in_total].map(({ text }) => text);

describe('the report', () => {
  test('follows an input through its checks and limits into each effect', () => {
    const { inputs, amounts } = actionOf('send');
    expect(inputs).toEqual([
      { name: 'amount', control: 'bounded' },
      { name: 'recipient', control: 'anchored' },
    ]);
    expect(amounts.map(({ field, kind, currency }) => `${field} ${kind} ${currency}`)).toEqual([
      'amount input EUR',
      'account.balance decrease EUR',
      'transfer.amount increase EUR',
    ]);
    for (const amount of amounts)
      expect(figuresOf(amount)).toEqual([
        "the lesser of the `balance` of the user's account and 500",
        '500',
        'unbounded',
      ]);
    expect(detailsText(exposureOf(changed()))).toMatch(/per 24h +500 EUR/);
  });

  test.each([
    ['effect: confirm, approvers: [user] }', 'effect: observe }'],
    ['assert: known,', 'assert: known || amount < 5,'],
    ['assert: known,', 'assert: "!known",'],
  ])('leaves a key free when `%s` becomes `%s`', (...edit) => {
    expect(actionOf('send', edit).inputs).toContainEqual({ name: 'recipient', control: 'free' });
  });

  test('takes a balance that an effect can raise at its worst', () => {
    const [amount] = actionOf('send', ['account.balance - amount', 'account.balance + amount']).amounts;
    expect(amount.per_call.text).toBe('500');
  });

  test('multiplies by the longest list, and counts a state that is used up', () => {
    const { inputs, calls, writes, amounts } = actionOf('ship');
    expect(inputs[0]).toEqual({
      name: 'lines',
      control: 'free',
      parts: [
        { name: 'lines[].note', control: 'free' },
        { name: 'lines[].price', control: 'bounded' },
      ],
    });
    expect(figuresOf(calls)).toEqual(['1', '1', 'unbounded']);
    expect(figuresOf(writes)).toEqual(['5', '5', 'unbounded']);
    expect(amounts.map(figuresOf)).toEqual(Array(2).fill(['120', '120', 'unbounded']));
  });

  test('does not count a state that an action can return to', () => {
    const reopen =
      '  reopen:\n    input: { order: { type: reference, entity: order } }\n    effects: [{ update: order, set: { status: "\'open\'" } }]\nlimits:';
    const { calls } = actionOf(
      'ship',
      ['limits:', reopen],
      ['ship: true', 'ship: true, reopen: true'],
      ['type: enum', 'type: enum\n        agent_writable: An order may be shipped again.'],
      ['to: shipped }', 'to: shipped }, { from: shipped, to: open }'],
    );
    expect(figuresOf(calls)).toEqual(['1', 'unbounded', 'unbounded']);
  });

  test("warns of an effect that goes round another action's limit and approval", () => {
    const codes = (name) => actionOf(name).warnings.map(({ code }) => code);
    expect(codes('ship')).toEqual(expect.arrayContaining(['skips_approval', 'uncovered_action']));
    expect(codes('send')).toEqual([]);
  });
});

describe('a change', () => {
  test.each([
    ['amount <= account.balance', 'amount <= account.balance * 2', 'The check `covered`'],
    ['key(actor.user_name, recipient) in', 'recipient in', 'The check `known_payee`'],
    [
      'balance: account.balance - amount',
      'balance: account.balance',
      'Effect 1 (update `account`) has changed',
    ],
    ['{ amount: item.price }', '{ amount: item.price * 2 }', '`transfer.amount` per call: was 120, now 240'],
    ['max_length: 4', 'max_length: 5', 'Writes per call: was 5, now 6'],
    ['max: 30', 'max: 31', 'The type of `lines`'],
    ['note: string,', 'note: string, more: string,', '`lines[].more` is a new input'],
    ['currency: EUR', 'currency: GBP', 'The type of `amount`'],
    [', sensitive: true', '', 'no longer sensitive'],
    ['to: shipped }', 'to: shipped }, { from: shipped, to: open }', 'can move from `shipped` to `open`'],
    ['initial: [open], ', '', 'can now start as `shipped`'],
    ['max: 500', 'max: 600', '`amount` per 24h: was 500, now 600'],
  ])('from `%s` to `%s` is noticed', (from, to, message) => {
    const found = wideningsOf(changed(), changed([from, to]));
    expect(found.map((widening) => widening.message).join('\n')).toContain(message);
  });

  test.each([
    [[]],
    [[['max: 500', 'max: 400']]],
    [[['max_length: 4', 'max_length: 3']]],
    [[['to: shipped }', 'to: shipped, approvers: [user] }']]],
    [
      [
        ['known: key', 'listed: key'],
        ['assert: known,', 'assert: listed,'],
      ],
    ],
  ])('by %j widens nothing', (edits) => {
    expect(wideningsOf(changed(), changed(...edits))).toEqual([]);
  });
});
