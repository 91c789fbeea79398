import { expect, test } from 'vitest';
import { largest, publishable } from './ledger.js';

/** `draws` gives, for each action, the entity and the field that it draws on. */
function contractOf(draws, fields = ['total', 'cap']) {
  const anchor = { fields: Object.fromEntries(fields.map((name) => [name, 'integer'])) };
  const actionOf = ([entity, field]) => ({
    input: {
      on: { type: 'reference', entity },
      amount: { type: 'integer', min: 0, param_binding: { draws_down: `on.${field}` } },
    },
    effects: [{ create: 'payout', set: { amount: 'amount' } }],
  });
  const grants = [...Object.keys(draws), 'order.read', 'invoice.read'].map((name) => [name, true]);
  return JSON.stringify({
    roles: { agent: { kind: 'agent', grants: Object.fromEntries(grants) } },
    entities: { order: anchor, invoice: anchor, payout: { fields: { amount: 'integer' } } },
    actions: Object.fromEntries(
      Object.entries(draws).map(([name, path]) => [name, actionOf(path.split('.'))]),
    ),
  });
}

function after(...versions) {
  const world = publishable(contractOf({ refund: 'order.total' }));
  world.store.seed([{ entity: 'order', id: 'o', version: 1, data: { total: '500', cap: '500' } }]);
  const allows = (action, amount, rest = {}) =>
    world.as('alice', 'agent')(action, { on: 'o', amount }, rest).outcome === 'allowed';
  expect(allows('refund', 300)).toBe(true);
  return {
    restarts: versions.flatMap((version) => world.publish(version)),
    left: (action) => largest((amount) => allows(action, amount, { dry_run: true })),
  };
}

test.each([
  [
    'its drawer moves to another field',
    [contractOf({ give: 'order.total' }), contractOf({ give: 'order.cap' })],
  ],
  ['the field and its drawer are renamed at once', [contractOf({ give: 'order.cap' }, ['cap'])]],
  ['both come back under other names', [contractOf({}), contractOf({ give: 'order.cap' }, ['cap'])]],
])('a total stays drawn when %s', (_, versions) => {
  const { restarts, left } = after(...versions);
  expect([restarts, left('give')]).toEqual([[], 200]);
});

test('a new anchor beside one that stays starts empty', () => {
  const { restarts, left } = after(contractOf({ refund: 'order.total', give: 'order.cap' }));
  expect([restarts, left('refund'), left('give')]).toEqual([[], 200, 500]);
});

test.each([
  ['its drawer moves to another entity', 'invoice.total', [{ refund: 'invoice.total' }]],
  ['another drawer takes its place on another field', 'order.cap', [{ give: 'order.cap' }]],
  [
    'that is done in two steps',
    'order.cap',
    [{ refund: 'order.total', give: 'order.cap' }, { give: 'order.cap' }],
  ],
])('a total would restart when %s', (_, name, versions) => {
  expect(after(...versions.map((draws) => contractOf(draws))).restarts).toEqual([name]);
});
