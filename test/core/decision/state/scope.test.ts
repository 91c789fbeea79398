import { expect, test } from 'vitest';
import { mayRead, scopeOf } from '../../../../src/core/decision/state/scope.js';
import { readerOf } from '../../../server/api/records/reader.js';

const now = '2030-01-01T00:00:00.000000000Z';

function reads(actor, data, at = now) {
  return mayRead(actor, { entity: 'item', id: 'i1', version: 1, data }, at);
}

test('an entity without a read grant is out of scope', () => {
  expect(scopeOf(readerOf(['true']).actor, 'folder', now)).toBe(false);
});

test('the grants of several roles add up', () => {
  const { actor } = readerOf(['record.owner == actor.id', 'record.open']);
  expect(reads(actor, { owner: 'alice', open: false })).toBe(true);
  expect(reads(actor, { owner: 'bob', open: true })).toBe(true);
  expect(reads(actor, { owner: 'bob', open: false })).toBe(false);
});

test('a guard keeps the parts after it from being evaluated', () => {
  const { actor } = readerOf(['(has(actor.team) && record.owner == actor.team) || record.open']);
  expect(reads(actor, { owner: 'bob', open: true })).toBe(true);
});

test('a part that fails voids its own grant and no other', () => {
  const failing = 'record.open || !(has(actor.level) && 1 / actor.level == 1)';
  const { actor } = readerOf([failing, 'record.owner == actor.id'], 'alice', { level: 0 });
  expect(reads(actor, { owner: 'bob', open: true })).toBe(false);
  expect(reads(actor, { owner: 'alice', open: false })).toBe(true);
});

test.each([
  ["record.owner != 'bob'", [{}, { owner: true }]],
  ["!(record.owner in ['bob'])", [{}, { owner: ['alice'] }]],
  ['!(record.amount > 5)', [{}, { amount: 'none' }, { amount: false }]],
  ['!record.open', [{}, { open: 'false' }]],
  ['record.seen > now', [{}, { seen: 'tomorrow' }]],
])('%s is false for a field that is absent or of another type', (condition, records) => {
  const { actor } = readerOf([condition]);
  expect(records.filter((data) => reads(actor, data))).toEqual([]);
});

test('numbers are compared exactly, whatever their spelling', () => {
  const { actor } = readerOf(['record.amount == 60.0 || record.amount > 9007199254740992']);
  expect(reads(actor, { amount: '60.00' })).toBe(true);
  expect(reads(actor, { amount: '9007199254740992' })).toBe(false);
  expect(reads(actor, { amount: '9007199254740992.01' })).toBe(true);
});

test('a scope is resolved once for an actor, unless it reads the time', () => {
  const { actor: timeless } = readerOf(['record.owner == actor.id']);
  expect(scopeOf(timeless, 'item', now)).toBe(scopeOf(timeless, 'item', now));

  const { actor } = readerOf(['record.seen > now']);
  const data = { seen: '2030-06-01T00:00:00.000000000Z' };
  expect(reads(actor, data)).toBe(true);
  expect(reads(actor, data, '2031-01-01T00:00:00.000000000Z')).toBe(false);
});
