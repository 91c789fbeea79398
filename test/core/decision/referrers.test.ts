import { expect, test } from 'vitest';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compile, sandbox } from '../../support/sandbox.js';
import { actorOf } from '../../../src/core/decision/actor.js';
import { readableSources } from '../../../src/core/decision/approval/lineage.js';

const contract = compile(`
roles:
  bot: { kind: agent, grants: { order.read: true, add: true, submit: true, first: true, cheap: true, line.create: true } }
  office: { kind: service, grants: { order.read: true, order.update: true, line.create: true, line.update: true, line.delete: true, line.read: true, tag.create: true } }
  boss: { kind: human, grants: { order.read: true } }
entities:
  order:
    fields: { cap: integer, shut: { type: boolean, optional: true }, count: { type: integer, optional: true } }
    referrers:
      lines: { from: line.order, max_length: 3 }
      tags: { from: tag.orders, max_length: 3 }
    checks:
      untagged: { assert: '!has(shut) || size(tags) == 0' }
  line:
    agent_writable: Agents fill orders
    fields:
      order: { type: reference, entity: order }
      amount: { type: integer, min: 0 }
    checks:
      capped: { assert: 'sum(order.lines.map(l, l.amount)) + amount <= order.cap' }
  tag: { fields: { orders: { type: list, items: { type: reference, entity: order } } } }
actions:
  add:
    input: { order: { type: reference, entity: order }, amounts: { type: list, items: { type: integer, min: 0 }, max_length: 5 } }
    effects:
      - { create: line, for_each: amounts, as: each, set: { order: order, amount: each } }
      - { update: order, set: { count: size(order.lines) } }
  first:
    input: { orders: { type: list, items: { type: reference, entity: order }, max_length: 5 } }
    checks: { empty: { assert: 'orders.all(o, size(o.lines) == 0)' } }
    effects: [{ create: line, for_each: orders, as: each, set: { order: each, amount: 0 } }]
  submit:
    input: { order: { type: reference, entity: order } }
    checks: { small: { assert: size(order.lines) == 0, effect: confirm, approvers: [boss] } }
    effects: [{ update: order, set: { shut: true } }]
  cheap:
    input: { order: { type: reference, entity: order } }
    checks: { small: { assert: size(order.lines) == 0, effect: confirm, approvers: [boss] } }
    effects: [{ create: line, set: { order: order, amount: 1 } }]
`);

const run = (steps) =>
  runTests(contract, [
    {
      path: 'a.test.yaml',
      text: `
actors: { bot: { roles: [bot] }, office: { roles: [office] }, boss: { roles: [boss] } }
as: bot
given:
  order: { o1: { cap: 10 }, o2: { cap: 10 } }
  line: { l1: { order: o1, amount: 4 } }
tests: { one: { steps: [${steps.join(', ')}] } }`,
    },
  ]);
const line = (order, amount, outcome) =>
  `{ propose: line.create, input: { order: ${order}, amount: ${amount} }, expect: ${outcome} }`;
const edit = (input, outcome) =>
  `{ propose: line.update, as: office, id: l1, input: { ${input} }, expect: ${outcome} }`;
const held = (action) => `{ propose: ${action}, input: { order: o1 }, expect: pending }`;
const stale = '{ approve: boss, expect: denied, rules: [stale] }';

test.each([
  [
    'a sum counts the referrers that the agent may not read',
    [line('o1', 7, 'denied'), line('o1', 6, 'allowed'), line('o1', 1, 'denied'), line('o2', 10, 'allowed')],
  ],
  ["a record's own rule leaves it out", [edit('amount: 10', 'allowed'), edit('amount: 11', 'denied')]],
  [
    'a re-pointed record moves to the other list',
    [edit('order: o2', 'allowed'), line('o2', 7, 'denied'), line('o1', 10, 'allowed')],
  ],
  [
    'a deleted record leaves',
    ['{ propose: line.delete, as: office, id: l1, expect: allowed }', line('o1', 10, 'allowed')],
  ],
  [
    'an effect sees those before it',
    [
      '{ propose: add, input: { order: o1, amounts: [3, 4] }, expect: denied, rules: [capped] }',
      '{ propose: add, input: { order: o1, amounts: [3, 3] }, expect: allowed, records: { order: { o1: { count: 3 } } } }',
    ],
  ],
  [
    'a record cannot be named twice to pass a rule twice',
    [
      '{ propose: first, input: { orders: [o2, o2] }, expect: denied, rules: [effect] }',
      '{ propose: first, input: { orders: [o2] }, expect: allowed }',
    ],
  ],
  [
    'an entity names its own referrers, which may refer from within a list',
    [
      '{ propose: tag.create, as: office, input: { orders: [o2, o2] }, expect: allowed }',
      '{ propose: order.update, as: office, id: o2, input: { shut: true }, expect: denied, rules: [untagged] }',
      '{ propose: order.update, as: office, id: o1, input: { shut: true }, expect: allowed }',
    ],
  ],
  [
    'an approval stands while the list does',
    [held('submit'), line('o2', 1, 'allowed'), '{ approve: boss, expect: allowed }'],
  ],
  ['an approval is stale once the list has grown', [held('submit'), line('o1', 1, 'allowed'), stale]],
  ['an approval is stale once the list has shrunk', [held('submit'), edit('order: o2', 'allowed'), stale]],
  [
    'an approval to join a list outlasts others joining it',
    [held('cheap'), line('o1', 1, 'allowed'), '{ approve: boss, expect: allowed }'],
  ],
])('%s', (_, steps) => {
  const { diagnostics, tests } = run(steps);
  expect(diagnostics ?? tests.flatMap(({ failure }) => failure ?? [])).toEqual([]);
});

test('past its bound a rule denies, and says why', () => {
  const [{ failure }] = run(Array.from({ length: 4 }, () => line('o1', 0, 'allowed'))).tests;
  expect(failure.step).toContain('step 4');
  expect(failure.findings[0].message).toBe(
    'capped could not be evaluated. More than 3 line records refer to the order, which is the most that order.lines may list.',
  );
});

test.each([
  ['true', 'ann', '2 lines, of 7.'],
  ['record.owner == actor.user_name', 'ann', '2 lines, of 7.'],
  ['record.owner == actor.user_name', 'bob', undefined],
  [undefined, 'ann', undefined],
])('with the grant %s and a line of %s, a message says %s', (grant, owner, expected) => {
  const world = sandbox(`
roles: { bot: { kind: agent, grants: { order.read: true, ship: true, ${grant ? `line.read: ${grant}` : ''} } } }
entities:
  order: { fields: {}, referrers: { lines: { from: line.order, max_length: 3 } } }
  line: { fields: { order: { type: reference, entity: order }, owner: string, amount: integer } }
actions:
  ship:
    input: { order: { type: reference, entity: order } }
    checks: { one: { assert: size(order.lines) == 1, message: '{{ size(order.lines) }} lines, of {{ sum(order.lines.map(l, l.amount)) }}.' } }
    effects: []`);
  world.store.seed([
    { entity: 'order', id: 'o', version: 1, data: {} },
    { entity: 'line', id: 'a', version: 1, data: { order: 'o', owner: 'ann', amount: '3' } },
    { entity: 'line', id: 'b', version: 1, data: { order: 'o', owner, amount: '4' } },
  ]);
  const told = JSON.stringify(world.as('ann', 'bot')('ship', { order: 'o' }));
  expect(/\d lines, of \d\./.exec(told)?.[0]).toBe(expected);
  expect(/2 lines|of 7/.test(told)).toBe(expected !== undefined);
});

test('an approver is shown a count only if they may read what it counts', () => {
  const world = sandbox(`
roles:
  bot: { kind: agent, grants: { order.read: true, ship: true } }
  boss: { kind: human, grants: { order.read: true } }
  viewer: { kind: service, grants: { order.read: true, line.read: record.owner == actor.user_name } }
entities:
  order: { fields: {}, referrers: { lines: { from: line.order, max_length: 3 } } }
  line: { fields: { order: { type: reference, entity: order }, owner: string } }
  parcel: { fields: { items: integer } }
actions:
  ship:
    input: { order: { type: reference, entity: order } }
    checks: { seen: { assert: 'false', effect: confirm, approvers: [boss] } }
    effects: [{ create: parcel, set: { items: size(order.lines) } }]`);
  world.store.seed([
    { entity: 'order', id: 'o', version: 1, data: {} },
    { entity: 'line', id: 'a', version: 1, data: { order: 'o', owner: 'ann' } },
  ]);
  const { contract } = world.store;
  const { lineage, at } = world.as('ann', 'bot')('ship', { order: 'o' }).held;
  const sees = (user) =>
    readableSources(contract, lineage, actorOf(contract, world.as(user, 'viewer').identity), at)[
      lineage.writes[0].fields.items
    ];
  expect([sees('ann'), sees('bob')]).toEqual([true, false]);
});
