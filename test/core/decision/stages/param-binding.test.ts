import { beforeEach, expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const contract = `
roles:
  admin:
    kind: service
    grants: { item.create: true, item.read: true, item.update: true, line.update: true, line.read: true }
  buyer:
    kind: agent
    grants:
      item.read: record.listed
      line.read: true
      line.create: true
      line.update: { fields: [item, count, coupon, note] }
entities:
  item:
    fields:
      listed: { type: boolean }
      price: { type: currency }
      stock: { type: integer }
  line:
    fields:
      buyer: { type: string, param_binding: { bind: actor.user_name } }
      item: { type: reference, entity: item }
      count: { type: integer, min: 1, param_binding: { assert: value <= item.stock } }
      total: { type: currency, param_binding: { bind: item.price * count } }
      half: { type: currency, param_binding: { bind: total / 2 } }
      coupon: { type: string, optional: true, param_binding: { immutable_after_set: true, assert: value != 'void' } }
      note: { type: string, optional: true }
    checks:
      not_shouting: { assert: "!has(note) || !note.contains('!')", message: Calm down. }
`;
let world, admin, alice, line;
const update = (input, rest) => alice('line.update', input, { id: line, ...rest });
beforeEach(() => {
  world = sandbox(contract);
  admin = world.as('root', 'admin');
  alice = world.as('alice', 'buyer');
  admin('item.create', { listed: true, price: '0.10', stock: 5 }, { id: 'pen' });
  admin('item.create', { listed: true, price: '0.01', stock: 1 }, { id: 'pin' });
  admin('item.create', { listed: false, price: 1, stock: 0 }, { id: 'hidden' });
  line = alice('line.create', { item: 'pen', count: 3 }).id;
});

test('bound fields are derived exactly, each after those it reads', () => {
  expect(world.read('line', line)).toMatchObject({ buyer: 'alice', total: '0.30', half: '0.15' });
});

test('only a different proposed value is an override', () => {
  expect(alice('line.create', { item: 'pen', count: 3, total: 0.3, buyer: null }).found).toEqual([]);
  const hijacked = alice('line.create', { item: 'pen', count: 3, buyer: { to: 'mallory' } });
  expect([hijacked.outcome, ...hijacked.found]).toEqual(['allowed', 'param_binding bind buyer']);
  expect(world.read('line', hijacked.id).buyer).toBe('alice');
});

test('a derived value is never rounded', () => {
  expect(alice('line.create', { item: 'pin', count: 1 }).found).toEqual(['shape precision half']);
});

test('the first stage that denies hides the later ones, and keeps the overrides', () => {
  const { found } = alice('line.create', { item: 'pen', count: 6, buyer: 'x', note: 5, extra: 1 });
  expect(found).toEqual(['param_binding bind buyer', 'param_binding assert count']);
});

test('a binding with a missing or ill-typed operand is left to shape', () => {
  expect(alice('line.create', { count: 99 }).found).toEqual(['shape required item']);
  expect(alice('line.create', { item: true, count: 99 }).found).toEqual(['shape type item']);
  expect(alice('line.create', { item: 'pen', count: 'many' }).found).toEqual(['shape type count']);
});

test('an unreadable anchor gives exactly the findings of a missing one', () => {
  const findings = (item) =>
    alice('line.create', { item, count: 1 }).findings.map((each) => ({ ...each, value: 0 }));
  expect(findings('hidden')).toEqual(findings('none'));
  expect(findings('hidden')).toMatchObject([{ stage: 'param_binding', rule: 'reference', field: 'item' }]);
});

test('an update derives a field again only when a sibling that it reads changes, and never from the actor', () => {
  admin('item.update', { price: 1, stock: 2 }, { id: 'pen' });
  expect(admin('line.update', { note: 'hi', buyer: 'root' }, { id: line }).outcome).toBe('allowed');
  expect(world.read('line', line)).toMatchObject({ buyer: 'alice', total: '0.30' });
  admin('line.update', { count: 2 }, { id: line });
  expect(world.read('line', line)).toMatchObject({ buyer: 'alice', total: '2.00', half: '1.00' });
});

test('an assert runs again when a sibling that it reads changes', () => {
  expect(update({ item: 'pin' }).found).toEqual(['param_binding assert count']);
});

test('an anchor that left the scope can no longer be used, though unrelated fields can change', () => {
  admin('item.update', { listed: false }, { id: 'pen' });
  expect(update({ count: 4 }).found).toEqual(['param_binding reference item']);
  expect(update({ note: 'hi' }).outcome).toBe('allowed');
});

test('an immutable field can be set once and resent, but not changed or cleared', () => {
  expect(update({ coupon: 'void' }).found).toEqual(['param_binding assert coupon']);
  expect(
    [update({ coupon: 'a' }), update({ coupon: 'a' }), update({ coupon: null })].flatMap(
      (each) => each.found,
    ),
  ).toEqual([]);
  expect(update({ coupon: 'b' }).found).toEqual(['param_binding immutable_after_set coupon']);
  expect(update({}, { unset: ['coupon'] }).found).toEqual(['param_binding immutable_after_set coupon']);
  expect(world.read('line', line).coupon).toBe('a');
});

test('null leaves a field as it is, and unset clears it', () => {
  update({ note: 'hi' });
  update({ note: null, count: null });
  expect(world.read('line', line).note).toBe('hi');
  expect(update({ note: 'x' }, { unset: ['note'] }).found).toEqual(['shape unset note']);
  expect(update({}, { unset: ['count'] }).found).toEqual(['shape required count']);
  expect(update({}, { unset: ['note', 'buyer'] }).found).toEqual(['param_binding bind buyer']);
  expect(world.read('line', line)).not.toHaveProperty('note');
  expect(world.read('line', line).buyer).toBe('alice');
});

test('a check denies by its name, with its message', () => {
  expect(update({ note: 'now!' }).findings).toMatchObject([
    { stage: 'check', rule: 'not_shouting', message: 'Calm down.' },
  ]);
});

test('twenty findings are kept, with a count of the rest', () => {
  const decision = update(
    Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`secret${index}`, 1])),
  );
  expect([decision.findings.length, decision.findingsOmitted]).toEqual([20, 30]);
  expect(JSON.stringify(decision.findings)).not.toContain('secret');
});
