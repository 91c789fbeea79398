import { expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../../src/core/compile.js';
import { compile } from '../../../support/sandbox.js';
import { largest, publishable } from './ledger.js';

const contractOf = (window, name = 'budget') => `
roles: { agent: { kind: agent, grants: { payment.create: true } } }
entities: { payment: { fields: { amount: { type: integer, min: 0 } } } }
limits: { ${name}: { sum: payment.amount, per: actor.user_name, max: 100, window: ${window} } }`;

const calendar = (unit, zone) => `{ calendar: ${unit}, zone: "${zone}" }`;

function start(window) {
  const world = publishable(contractOf(window));
  const allows = (amount, dry_run) =>
    world.as('ann', 'agent')('payment.create', { amount }, { dry_run }).outcome === 'allowed';
  const goTo = (time, byMs = 0) => world.advance(Date.parse(time) + byMs - world.store.nowMs);
  return {
    publish(time, ...terms) {
      goTo(time);
      expect(world.publish(contractOf(...terms))).toEqual([]);
    },
    spend(time, amount) {
      goTo(time);
      expect(allows(amount, false)).toBe(true);
    },
    left(time, byMs) {
      goTo(time, byMs);
      return largest((amount) => allows(amount, true));
    },
  };
}

test.each([
  ['{ calendar: day }', '2026-03-01T00:00Z', '2026-03-02T00:00Z'],
  [calendar('day', 'Europe/Berlin'), '2026-03-28T23:00Z', '2026-03-29T22:00Z'],
  [calendar('day', 'Europe/Berlin'), '2026-10-24T22:00Z', '2026-10-25T23:00Z'],
  [calendar('week', '-05:00'), '2026-12-28T05:00Z', '2027-01-04T05:00Z'],
  [calendar('month', 'Asia/Shanghai'), '2028-01-31T16:00Z', '2028-02-29T16:00Z'],
  [calendar('month', 'America/New_York'), '2026-12-01T05:00Z', '2027-01-01T05:00Z'],
])('%s has a period from %s to %s', (window, from, to) => {
  const budget = start(window);
  budget.spend(new Date(Date.parse(from) - 1).toISOString(), 100);
  budget.spend(from, 60);
  expect([budget.left(to, -1), budget.left(to)]).toEqual([40, 100]);
});

test.each([
  ['24h', [calendar('day', 'UTC')], '2026-03-31T15:00Z', '2026-04-01T01:00Z', '2026-04-01T15:00Z'],
  ['24h', [calendar('day', 'UTC'), 'renamed'], '2026-03-31T15:00Z', '2026-04-01T01:00Z', '2026-04-01T15:00Z'],
  ['30d', [calendar('month', 'UTC')], '2026-03-20T00:00Z', '2026-04-02T00:00Z', '2026-04-19T00:00Z'],
  [
    calendar('day', 'UTC'),
    [calendar('day', 'Asia/Shanghai')],
    '2026-03-31T15:00Z',
    '2026-03-31T17:00Z',
    '2026-04-01T00:00Z',
  ],
  [
    calendar('day', 'UTC'),
    [calendar('day', 'Asia/Shanghai')],
    '2026-03-31T14:00Z',
    '2026-03-31T15:00Z',
    '2026-04-01T00:00Z',
  ],
  [
    calendar('week', 'UTC'),
    [calendar('month', 'UTC')],
    '2026-03-31T00:00Z',
    '2026-04-02T00:00Z',
    '2026-04-06T00:00Z',
  ],
  [calendar('month', 'UTC'), ['30d'], '2026-03-01T00:00Z', '2026-03-31T12:00Z', '2026-04-01T00:00Z'],
  [calendar('day', 'UTC'), ['24h'], '2026-03-31T15:00Z', '2026-03-31T17:00Z', '2026-04-01T15:00Z'],
  // A shorter period holds the past for its own length only.
  [
    calendar('month', 'UTC'),
    [calendar('day', 'UTC')],
    '2026-03-09T15:00Z',
    '2026-03-10T01:00Z',
    '2026-03-10T15:00Z',
  ],
])('from %s to %j, what was spent stays spent', (window, next, spentAt, changedAt, freedAt) => {
  const budget = start(window);
  budget.spend(spentAt, 60);
  budget.publish(changedAt, ...next);
  budget.publish(changedAt, ...next);
  expect([budget.left(changedAt), budget.left(freedAt, -1), budget.left(freedAt)]).toEqual([40, 40, 100]);
});

test('publishing the same calendar again does not put off the next period', () => {
  const budget = start(calendar('day', 'UTC'));
  budget.spend('2026-03-31T15:00Z', 60);
  budget.publish('2026-03-31T23:00Z', calendar('day', 'UTC'));
  expect(budget.left('2026-04-01T00:00Z')).toBe(100);
});

test.each([
  [calendar('day', 'Asia/Shanghai'), ['24h: 200']],
  [calendar('day', 'Europe/Berlin'), ['23h: 200', '24h: 300']],
  [calendar('week', 'UTC'), ['7d: 200']],
  [calendar('month', 'UTC'), ['28d: 200', '31d: 300']],
])('exposure counts each period of %s that a stretch can touch', (window, figures) => {
  const [{ amounts }] = exposureOf(compile(contractOf(window))).actions;
  expect(amounts[0].per_window.map((figure) => `${figure.window}: ${figure.text}`)).toEqual(figures);
  expect(amounts[0].per_call.text).toBe('100');
});

test.each([
  ['24h', calendar('day', 'UTC'), true],
  [calendar('day', 'UTC'), calendar('day', 'Asia/Shanghai'), true],
  [calendar('week', 'UTC'), calendar('month', 'UTC'), true],
  [calendar('day', 'Europe/Berlin'), '24h', true],
  [calendar('day', 'UTC'), '24h', false],
  [calendar('day', 'UTC'), calendar('month', 'UTC'), false],
])('from %s to %s widens: %s', (old, next, widens) => {
  expect(wideningsOf(compile(contractOf(old)), compile(contractOf(next))).length > 0).toBe(widens);
});

test.each([
  [calendar('day', 'Mars/Olympus'), 'Mars/Olympus'],
  [calendar('year', 'UTC'), 'year'],
  ['{ zone: UTC }', 'calendar'],
])('%s is refused', (window, word) => {
  const { diagnostics } = compileContract([{ path: 'a.yaml', text: contractOf(window) }]);
  expect(diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining(word)]);
});
