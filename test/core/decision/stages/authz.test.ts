import { beforeEach, expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const contract = `
roles:
  admin: { kind: service, grants: { ticket.create: true, ticket.update: true, ticket.read: true } }
  owner:
    kind: service
    grants:
      ticket.read: record.owner == actor.user_name
      ticket.create: record.author == actor.user_name && record.priority < 3
      ticket.update: { when: record.owner == actor.user_name, fields: [title, owner] }
      ticket.delete: true
  triage: { kind: service, grants: { ticket.update: { fields: [priority] } } }
  bot: { kind: agent, grants: { ticket.create: true } }
entities:
  ticket:
    fields:
      author: { type: string, param_binding: { bind: actor.user_name } }
      owner: { type: string }
      title: { type: string }
      priority: { type: integer }
`;
const ticket = { owner: 'alice', title: 'a', priority: 1 };
let world, alice;
beforeEach(() => {
  world = sandbox(contract);
  alice = world.as('alice', 'owner');
  world.as('root', 'admin')('ticket.create', ticket, { id: 'mine' });
  world.as('root', 'admin')('ticket.create', { ...ticket, owner: 'bob' }, { id: 'theirs' });
});

test('an unknown action and an ungranted one get the same message, and only a known name is kept', () => {
  const bot = world.as('alice', 'bot');
  const [unknown, ungranted] = [bot('secret.name', {}), bot('ticket.delete', {}, { id: 'mine' })];
  expect([unknown.action, ungranted.action]).toEqual([null, 'ticket.delete']);
  expect(unknown.found).toEqual(['authz grant']);
  expect(unknown.findings[0].message).toBe(ungranted.findings[0].message);
});

test.each(['ticket.update', 'ticket.delete'])(
  '%s: an unreadable target looks like a missing one',
  (action) => {
    const answers = ['theirs', 'none', '\0', undefined].map((id) => alice(action, {}, { id }));
    expect(answers.map(({ found }) => found)).toEqual(Array(4).fill(['authz grant id']));
    expect(new Set(answers.map(({ findings }) => findings[0].message)).size).toBe(1);
  },
);

test('an update condition must hold after the write too', () => {
  expect(alice('ticket.update', { owner: 'bob' }, { id: 'mine' }).found).toEqual(['authz grant']);
  expect(alice('ticket.update', { title: 'b' }, { id: 'mine' }).outcome).toBe('allowed');
});

test('a create condition sees bound values, and leaves ill-typed ones to shape', () => {
  expect(alice('ticket.create', { ...ticket, author: 'bob' }).outcome).toBe('allowed');
  expect(alice('ticket.create', { ...ticket, priority: 3 }).found).toEqual(['authz grant']);
  expect(alice('ticket.create', { ...ticket, priority: 'high' }).found).toEqual(['shape type priority']);
});

test('a change outside fields is denied, but resending a value is no change', () => {
  const update = (input, rest) => alice('ticket.update', input, { id: 'mine', ...rest }).found;
  expect(update({ priority: 2 })).toEqual(['authz grant priority']);
  expect(update({ priority: 'x' })).toEqual(['authz grant priority']);
  expect(update({}, { unset: ['priority'] })).toEqual(['authz grant priority']);
  expect(update({ priority: '1.0', title: 'b' })).toEqual([]);
});

test('a role that writes blind cannot confirm a guess by resending it', () => {
  const guess = (title) => world.as('t', 'triage')('ticket.update', { title }, { id: 'mine' }).found;
  expect(guess('a')).toEqual(['authz grant title']);
  expect(guess('wrong')).toEqual(['authz grant title']);
});

test('two grants do not add up to one wider change', () => {
  const both = world.as('alice', 'owner', 'triage');
  expect(both('ticket.update', { priority: 2 }, { id: 'theirs' }).outcome).toBe('allowed');
  expect(both('ticket.update', { title: 'b' }, { id: 'theirs' }).outcome).toBe('denied');
  expect(both('ticket.update', { title: 'b', priority: 2 }, { id: 'mine' }).outcome).toBe('denied');
});

test("one grant's fields never combine with another's lack of a condition", () => {
  const both = sandbox(`
roles:
  small: { kind: agent, grants: { pay.create: record.amount <= 100 } }
  noter: { kind: agent, grants: { pay.create: { fields: [memo] } } }
entities: { pay: { fields: { amount: { type: integer }, memo: { type: string, optional: true } } } }
`).as('alice', 'small', 'noter');
  expect([100, 101].map((amount) => both('pay.create', { amount }).outcome)).toEqual(['allowed', 'denied']);
});

test('an override does not confirm a guess about an unreadable record', () => {
  const guess = (author) => world.as('t', 'triage')('ticket.update', { author }, { id: 'mine' }).found;
  expect([guess('root'), guess('wrong')]).toEqual(Array(2).fill(['param_binding bind author']));
});

test('only a non-agent chooses an id, and never one that is taken or malformed', () => {
  expect(world.as('alice', 'bot')('ticket.create', ticket, { id: 'x' }).found).toEqual(['authz grant id']);
  expect(alice('ticket.create', ticket, { id: 'theirs' }).found).toEqual(['check duplicate_id id']);
  for (const id of ['', 'a\nb', 'x'.repeat(257), '\ud800']) {
    expect(alice('ticket.create', ticket, { id }).found).toEqual(['shape type id']);
  }
});

test.each([
  ['outside its fields', '[label]', '{}'],
  ['that is immutable', '[pin]', '{ immutable_after_set: true }'],
  ['that is bound', '[label]', `{ bind: "'1234'" }`],
])('an agent cannot confirm a guess at a sensitive field %s', (_, fields, binding) => {
  const cards = sandbox(`
roles:
  bank: { kind: service, grants: { card.create: true } }
  bot: { kind: agent, grants: { card.read: true, card.update: { fields: ${fields} } } }
entities:
  card: { fields: { label: { type: string }, pin: { type: string, sensitive: true, param_binding: ${binding} } } }
`);
  cards.as('root', 'bank')('card.create', { label: 'main', pin: '1234' }, { id: 'c' });
  const guess = (pin) => cards.as('alice', 'bot')('card.update', { pin }, { id: 'c' }).found;
  expect(guess('1234')).toEqual(guess('9999'));
  expect(guess('1234')).toHaveLength(1);
});
