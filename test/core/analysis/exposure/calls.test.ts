import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compile } from '../../../support/sandbox.js';

const refunds = readFileSync('contracts/refunds/refunds.yaml', 'utf8');
const call = 'with: { charge: charge.id, amount: amount }';
const scope = 'scope: record.customer == actor.user_name';

function edited(...edits: [string, string][]) {
  return compile(
    edits.reduce((text, [from, to]) => {
      expect(text).toContain(from);
      return text.replaceAll(from, to);
    }, refunds),
  );
}

function reportOf(...edits: [string, string][]) {
  const action = exposureOf(edited(...edits)).actions.find(({ action }) => action === 'refund');
  const [send] = action.sends;
  const sent = action.amounts.find(({ kind }) => kind === 'sent');
  return {
    send,
    controls: Object.fromEntries(send.arguments.map(({ name, control }) => [name, control])),
    sent:
      sent &&
      [sent.per_call, sent.per_anchor[0], sent.per_window.at(-1), sent.in_total].map((each) => each?.text),
    warnings: action.warnings.map(({ code }) => code),
  };
}

test('a call shows how often it is made, and the most that it sends', () => {
  const { send, controls, sent, warnings } = reportOf();
  expect([send.times.per_call.text, send.times.per_window[0].text]).toEqual(['1', '1000']);
  expect(controls).toEqual({ amount: 'bounded', charge: 'anchored' });
  expect(sent).toEqual([
    'the lesser of 500 and the greatest `amount` that `psp.get_charge` gives',
    '`charge.amount`',
    '2000',
    'unbounded',
  ]);
  expect(warnings).toEqual([]);
});

test('a repeated call counts each time', () => {
  const { send, sent } = reportOf([call, `${call}\n        for_each: '[1, 2, 3]'`]);
  expect(send.times.per_call.text).toBe('3');
  expect(sent.slice(1, 3)).toEqual(['3 × `charge.amount`', '6000']);
});

test('an argument that is not what was drawn has no bound for each fact', () => {
  expect(reportOf([call, 'with: { charge: charge.id, amount: charge.amount }']).sent.slice(0, 2)).toEqual([
    'the greatest `amount` that `psp.get_charge` gives',
    'unbounded',
  ]);
});

test('a call that waits for an approval counts for nothing', () => {
  const { send, sent } = reportOf([call, `${call}\n        when: approved`]);
  expect([send.needs_person, send.times.in_total.text, sent]).toEqual([true, '0', undefined]);
});

test('a fact is no better than its scope, its arguments and its text', () => {
  expect(reportOf([scope, 'scope: true'])).toMatchObject({
    controls: { charge: 'free' },
    warnings: expect.arrayContaining(['unscoped_fact']),
  });
  expect(reportOf(['/charges/{id}', '/charges']).controls.charge).toBe('free');
  expect(
    reportOf(['          id: string', '          id: { type: string, untrusted: true }']).controls.charge,
  ).toBe('free');
});

test('a second action that makes the same call is a way round', () => {
  const { actions } = exposureOf(
    edited(
      ['      refund: true', '      refund: true\n      direct: true'],
      [
        '\nactions:',
        '\nactions:\n  direct:\n    input: { id: string, n: money }\n    effects: [{ call: psp.refund, with: { charge: id, amount: n } }]',
      ],
    ),
  );
  expect(actions.map(({ warnings }) => [...new Set(warnings.map(({ code }) => code))])).toEqual([
    ['skips_approval', 'uncovered_action'],
    ['writable_anchor'],
  ]);
  expect(actions[0].amounts.find(({ kind }) => kind === 'sent').per_call.text).toBe('unbounded');
});

test.each([
  ['127.0.0.1:8790', '127.0.0.1:8791', 'The URL of `psp`'],
  ['psp_key', 'live_key', 'The secret'],
  ['idempotent: true', 'idempotent: false', 'no longer idempotent'],
  ['path: /refunds', 'path: /payouts', 'path, body or tool of `psp.refund`'],
  ['body: form', 'parameters: { amount: { in: query } }', 'path, body or tool of `psp.refund`'],
  ['minor_units: true', 'minor_units: { USD: 3 }', 'The units of amounts at `psp`'],
  ['[failed, canceled]', '[failed, pending]', 'now count as failures'],
  ['url: http://127.0.0.1:8790/v1', '', 'is now unstated'],
  [scope, 'scope: true', 'The scope of `charge`'],
  ['with: { id: charge_id }', `with: { id: "'x' + charge_id" }`, 'The arguments of `charge`'],
  [call, 'with: { charge: charge_id, amount: amount }', 'Call 1 (to `psp.refund`) has changed'],
  ['get_charge', 'read_charge', 'now comes from `psp.read_charge`'],
  [
    '          amount: money\n',
    '          amount: { type: money, from: limit }\n',
    'What is read from the answer',
  ],
  [', untrusted: true', '', 'no longer marks `description`'],
  ['          draws_down: charge.amount\n', '', '`psp.refund.amount` per charge'],
])('a change of %j to %j is listed', (from, to, message) => {
  const messages = wideningsOf(edited(), edited([from, to])).map((each) => each.message);
  expect(messages).toContainEqual(expect.stringContaining(message));
});

test('a narrower scope or a lower threshold is not listed', () => {
  const narrower = edited([scope, `${scope} && record.amount < 900`], ['max: 2000', 'max: 1000']);
  expect(wideningsOf(edited(), narrower)).toEqual([]);
});
