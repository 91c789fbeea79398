import { describe, expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

function shop(moves, effects, { input = '', lets = '' } = {}) {
  const world = sandbox(`
roles:
  bot: { kind: agent, grants: { order.read: true, order.update: { fields: [status, note] }, act: true } }
  clerk: { kind: service, grants: { order.create: true, order.read: true, act: true } }
  lead: { kind: human, grants: { order.read: true } }
entities:
  payout: { fields: {} }
  order:
    fields:
      note: { type: string, optional: true }
      paid_out: integer
      status: { type: enum, values: [paid, refunded], transitions: { moves: [${moves}] } }
actions:
  act:
    input: { order: { type: reference, entity: order }, ${input} }
    let: { ${lets} }
    effects: [${effects}]
`);
  const [bot, clerk] = [world.as('alice', 'bot'), world.as('root', 'clerk')];
  clerk('order.create', { status: 'paid', paid_out: 0 }, { id: 'o' });
  const act = (more = {}) => bot('act', { order: 'o', ...more });
  return { world, bot, clerk, act, lead: world.person('lee', 'lead') };
}

const free = '{ from: paid, to: refunded }';
const approved = '{ from: paid, to: refunded, approvers: lead }';
const refund = '{ update: order, set: { status: refunded } }, { create: payout }';
const refused = ['check transition status'];

describe('an effect that sets the state which a record has', () => {
  test.each([
    ['another record', refund],
    ['the same record', '{ update: order, set: { status: refunded, paid_out: order.paid_out + 1 } }'],
    ['an earlier effect', '{ create: payout }, { update: order, set: { status: refunded } }'],
  ])('carries no write to %s past the move', (_, effects) => {
    const { act } = shop(free, effects);
    expect([act().outcome, act().found]).toEqual(['allowed', refused]);
  });

  test('is denied after one approval, and so is a duplicate that was held beside it', () => {
    const { act, lead } = shop(approved, refund, { input: 'attempt: { type: integer, optional: true }' });
    const [first, second] = [act({ attempt: 1 }), act({ attempt: 2 })];
    expect([lead.approve(first).outcome, lead.approve(second).outcome, act().found]).toEqual([
      'allowed',
      'denied',
      refused,
    ]);
  });

  test.each(['roles: clerk', `when: "actor.kind != 'agent'"`])(
    'does not get round a move with %s',
    (guard) => {
      const { act, clerk } = shop(`{ from: paid, to: refunded, ${guard} }`, refund);
      expect([clerk('act', { order: 'o' }).outcome, act().found]).toEqual(['allowed', refused]);
    },
  );

  test('is denied when a loop names one record twice', () => {
    const effects =
      '{ update: item, for_each: all, set: { status: refunded } }, { create: payout, for_each: all }';
    const { act } = shop(free, effects, {
      input: 'all: { type: list, items: { type: reference, entity: order } }',
    });
    expect([act({ all: ['o', 'o'] }).found, act({ all: ['o'] }).outcome]).toEqual([refused, 'allowed']);
  });

  test.each([
    ['an input', 'to', 'to: { type: enum, values: [paid, refunded] }', { to: 'paid' }],
    ['a second reference to it', 'like.status', 'like: { type: reference, entity: order }', { like: 'o' }],
  ])('is denied when the state comes from %s', (_, value, input, sent) => {
    const { act } = shop(approved, `{ update: order, set: { status: ${value} } }, { create: payout }`, {
      input,
    });
    expect(act(sent).found).toEqual(refused);
  });

  test('takes a declared move to the same state, with its approvers', () => {
    const { act, lead } = shop(`${free}, { from: refunded, to: refunded, approvers: lead }`, refund);
    expect([act().outcome, lead.approve(act()).outcome, act().outcome]).toEqual([
      'allowed',
      'allowed',
      'pending',
    ]);
  });
});

describe('no move is asked for by', () => {
  test('a plain update that sends the state back', () => {
    expect(
      shop(approved, refund).bot('order.update', { status: 'paid', note: 'hi' }, { id: 'o' }).outcome,
    ).toBe('allowed');
  });

  test('an optional input that is left out', () => {
    const input = 'to: { type: enum, values: [paid, refunded], optional: true }';
    expect(shop(approved, '{ update: order, set: { status: to } }', { input }).act().outcome).toBe('allowed');
  });

  test.each([
    [`"whole ? 'refunded' : order.status"`, ''],
    ['next', `same: order, next: "!whole ? same.status : 'refunded'"`],
  ])('the branch of %s that keeps the state', (value, lets) => {
    const { act } = shop(free, `{ update: order, set: { status: ${value} } }`, {
      input: 'whole: boolean',
      lets,
    });
    expect([false, true, false, true].map((whole) => act({ whole }).outcome)).toEqual([
      'allowed',
      'allowed',
      'allowed',
      'denied',
    ]);
  });
});
