import { beforeEach, expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const contract = `
roles:
  clerk: { kind: service, grants: { ticket.create: true, ticket.read: true, ticket.update: true } }
  bot: { kind: agent, grants: { ticket.create: true, ticket.read: true, ticket.update: { fields: [state] }, close: true } }
  lead: { kind: human }
entities:
  ticket:
    fields:
      size: { type: integer }
      state:
        type: enum
        values: [open, billed, closed]
        transitions:
          initial: [open]
          moves:
            - { from: open, to: billed, roles: [clerk] }
            - { from: open, to: closed, approvers: [lead] }
            - { from: open, to: closed, when: "actor.user_name == 'senior'" }
actions:
  close:
    input: { ticket: { type: reference, entity: ticket } }
    effects: [{ update: ticket, set: { state: closed } }]
`;
let world, clerk, bot;
beforeEach(() => {
  world = sandbox(contract);
  [clerk, bot] = [world.as('root', 'clerk'), world.as('alice', 'bot')];
  clerk('ticket.create', { size: 1, state: 'open' }, { id: 't' });
});
const move = (actor, state) => actor('ticket.update', { state }, { id: 't' });

test('initial binds agents only', () => {
  expect(bot('ticket.create', { size: 1, state: 'billed' }).found).toEqual(['check transition state']);
  expect(clerk('ticket.create', { size: 1, state: 'billed' }).outcome).toBe('allowed');
});

test('a move can need a role, an undeclared one is denied, and staying is no move', () => {
  expect(
    [move(bot, 'billed'), move(bot, 'open'), move(clerk, 'billed'), move(clerk, 'open')].map(
      ({ outcome }) => outcome,
    ),
  ).toEqual(['denied', 'allowed', 'allowed', 'denied']);
});

test('a move that needs no approval is taken first', () => {
  expect(move(world.as('senior', 'bot'), 'closed').outcome).toBe('allowed');
});

test('an effect passes transitions too, and waits for their approval', () => {
  const held = bot('close', { ticket: 't' });
  expect([held.outcome, world.read('ticket', 't').state]).toEqual(['pending', 'open']);
  world.person('lee', 'lead').approve(held);
  expect(world.read('ticket', 't').state).toBe('closed');
});
