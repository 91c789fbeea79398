import { expect, test } from 'vitest';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../src/core/compile.js';
import { compile, sandbox } from '../../support/sandbox.js';

const shop = (waiver, grants = '') => `
roles:
  agent: { kind: agent, grants: { card.read: true, pay: true${grants} } }
  admin: { kind: service, grants: { card.*: true } }
entities:
  card: { fields: { balance: { type: integer, agent_writable: ${waiver} } } }
actions:
  pay:
    input: { card: { type: reference, entity: card }, amount: integer }
    checks: { covered: { assert: amount <= card.balance } }
    effects: [{ update: card, set: { balance: card.balance - amount } }]
  fill:
    input: { card: { type: reference, entity: card }, amount: integer }
    effects: [{ update: card, set: { balance: amount } }]`;
const down = '{ reason: Paying, actions: pay, direction: down }';
const codesOf = (text) =>
  compileContract([{ path: 'c.yaml', text }]).diagnostics?.map(({ code }) => code) ?? [];

test('an agent moves the field only that way, and a service either way', () => {
  const world = sandbox(shop(down));
  const admin = world.as('root', 'admin');
  admin('card.create', { balance: 10 }, { id: 'c' });
  const pay = (amount) => world.as('ann', 'agent')('pay', { card: 'c', amount }).found;
  expect([pay(-1), pay(0), pay(1)]).toEqual([['check agent_writable balance'], [], []]);
  expect(admin('card.update', { balance: 99 }, { id: 'c' }).outcome).toBe('allowed');
});

test.each([
  ['decimal', '9.5', '10'],
  ['date', '2026-01-31', '2026-02-01'],
  ['datetime', '2026-01-01T01:00:00+02:00', '2026-01-01T00:00:00Z'],
  ['boolean', false, true],
  ['list, items: string', ['a', 'c'], ['a', 'b', 'c']],
])('a %s goes only up or only down, and is neither set nor cleared', (type, low, high) => {
  for (const [direction, from, to] of [
    ['up', low, high],
    ['down', high, low],
  ]) {
    const world = sandbox(`
roles:
  agent: { kind: agent, grants: { box.read: true, box.update: { fields: [x] } } }
  admin: { kind: service, grants: { box.create: true } }
entities:
  box: { fields: { x: { type: ${type}, optional: true, agent_writable: { reason: Why, direction: ${direction} } } } }`);
    world.as('root', 'admin')('box.create', { x: from }, { id: 'set' });
    world.as('root', 'admin')('box.create', {}, { id: 'empty' });
    const update = (id, x) =>
      world.as('ann', 'agent')('box.update', { x }, { id, unset: x === undefined ? ['x'] : [] }).outcome;
    const outcomes = [update('set', to), update('set', from), update('set', undefined), update('empty', to)];
    expect(outcomes).toEqual(['allowed', 'denied', 'denied', 'denied']);
  }
});

test.each([
  [down, ', fill: true', 'unlisted_writer'],
  [down, ', card.update: { fields: [balance] }', 'unlisted_writer'],
  [down, ', card.create: true', 'writable_anchor'],
  ['{ reason: Paying, direction: down }', ', card.create: true', 'writable_anchor'],
  ['{ reason: Paying, actions: pya }', '', 'unknown_action'],
  ['{ actions: pay }', '', 'missing_key'],
  [`[${down}, { reason: Again, actions: pay }]`, '', 'duplicate'],
])('%s with the grants%s is refused', (waiver, grants, code) => {
  expect(codesOf(shop(waiver, grants))).toContain(code);
});

test('each of several waivers covers its own actions, and exposure lists them', () => {
  const contract = compile(shop(`[${down}, { reason: Gifts, actions: fill }]`, ', fill: true'));
  expect(exposureOf(contract).agent_writable).toEqual([
    { target: 'card.balance', reason: 'Gifts', actions: ['fill'] },
    { target: 'card.balance', reason: 'Paying', actions: ['pay'], direction: 'down' },
  ]);
});

test('exposure takes a balance that only goes down for no more than is stored', () => {
  const increase = (waiver) =>
    exposureOf(compile(shop(waiver))).actions[0].amounts.filter(
      ({ field, kind }) => field === 'card.balance' && kind === 'increase',
    );
  expect([increase('Any').length, increase(down).length]).toEqual([1, 0]);
});

test.each([
  'Any',
  '{ reason: Paying, direction: down }',
  '{ reason: Paying, actions: pay }',
  '{ reason: Paying, actions: [pay, fill], direction: down }',
])('%s is wider', (waiver) => {
  const [narrow, wide] = [compile(shop(down)), compile(shop(waiver))];
  const subjects = (old, next) => wideningsOf(old, next).map(({ subject }) => subject);
  expect(subjects(narrow, wide)).toContain('card.balance');
  expect(subjects(wide, narrow)).toEqual([]);
});
