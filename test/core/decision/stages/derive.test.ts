import { expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const owner = 'owner: { type: string, param_binding: { bind: actor.user_name } }';
const bound = (name, type, bind) => `${name}: { type: ${type}, param_binding: { bind: "${bind}" } }`;
const cost = bound('cost', 'integer', 'nights * records.rate[actor.user_name].nightly');

function hotel(...fields) {
  const world = sandbox(`
roles:
  bot: { kind: agent, grants: { stay.create: true, stay.read: true, stay.update: { fields: [nights, note] }, extend: true } }
  desk: { kind: service, grants: { rate.create: true, rate.update: true } }
entities:
  rate: { fields: { nightly: integer } }
  stay:
    fields: { nights: { type: integer, min: 1 }, note: { type: string, optional: true }, ${fields.join(', ')} }
actions:
  extend:
    input: { stay: { type: reference, entity: stay } }
    effects: [{ update: stay, set: { nights: stay.nights + 1 } }]
`);
  const [alice, bob, desk] = [world.as('alice', 'bot'), world.as('bob', 'bot'), world.as('root', 'desk')];
  desk('rate.create', { nightly: 100 }, { id: 'alice' });
  desk('rate.create', { nightly: 1 }, { id: 'bob' });
  const { id } = alice('stay.create', { nights: 1 });
  const update = (actor, input) => actor('stay.update', input, { id });
  return { alice, bob, desk, id, update, stored: () => world.store.record('stay', id).data };
}

test.each([[[owner]], [[]]])(
  'a bind that reads the actor follows its sibling, by update and by effect: %j',
  (more) => {
    const { alice, id, update, stored } = hotel(cost, bound('twice', 'integer', 'cost * 2'), ...more);
    update(alice, { nights: 3 });
    expect([stored().cost, stored().twice]).toEqual(['300', '600']);
    alice('extend', { stay: id });
    expect([stored().cost, stored().twice]).toEqual(['400', '800']);
  },
);

test('what is derived again meets its rules again', () => {
  const capped = cost.replace('} }', ', assert: value <= 500 } }');
  const { alice, update } = hotel(owner, capped);
  expect(update(alice, { nights: 6 }).found).toEqual(['param_binding assert cost']);
});

test('in an update by someone else, the actor is still the creator', () => {
  const { bob, desk, update, stored } = hotel(
    owner,
    cost,
    bound('slot', 'string', 'key(actor.user_name, nights)'),
  );
  desk('rate.update', { nightly: 200 }, { id: 'alice' });
  expect(update(bob, { nights: 2 }).outcome).toBe('allowed');
  expect([stored().owner, stored().slot, stored().cost]).toEqual(['alice', 'alice:2', '400']);
});

test.each([
  ['cost', cost],
  ['slot', bound('slot', 'string', 'key(actor.user_name, nights)')],
  ['holder', bound('holder', 'string', "nights > 1 ? 'anyone' : actor.user_name")],
])('if the record does not name its creator, nobody else can change what %s follows', (name, field) => {
  const { alice, bob, update } = hotel(field);
  expect(update(bob, { nights: 2 }).found).toEqual([`param_binding bind ${name}`]);
  expect([update(bob, { note: 'hi' }).outcome, update(alice, { nights: 2 }).outcome]).toEqual([
    'allowed',
    'allowed',
  ]);
});

test('a bind follows a field that it reads through old, and one on its own past follows every change', () => {
  const { alice, bob, update, stored } = hotel(
    bound('before', 'integer', 'has(old) ? old.nights : 0'),
    bound('edits', 'integer', 'has(old) ? old.edits + 1 : 0'),
    bound('first', 'string', 'has(old) ? old.first : actor.user_name'),
  );
  update(alice, { nights: 5 });
  update(bob, { nights: 7 });
  update(alice, { note: 'hi' });
  update(alice, { note: 'hi' });
  expect([stored().before, stored().edits, stored().first]).toEqual(['5', '3', 'alice']);
});

test("a bind that reads the actor's kind keeps the creator's, whoever updates the record", () => {
  const box = sandbox(`
roles:
  bot: { kind: agent, grants: { note.create: true } }
  office: { kind: service, grants: { note.read: true, note.update: true } }
entities:
  note: { fields: { text: string, label: { type: string, param_binding: { bind: "actor.kind + ':' + text" } } } }`);
  const { id } = box.as('ann', 'bot')('note.create', { text: 'a' });
  expect(box.as('office', 'office')('note.update', { text: 'b' }, { id }).found).toEqual([]);
  expect(box.read('note', id).label).toBe('agent:b');
});
