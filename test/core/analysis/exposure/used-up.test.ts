import { expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { attack } from '../../../../src/core/attack/attack.js';
import { formatAttack } from '../../../../src/core/attack/format-attack.js';
import { compile } from '../../../support/sandbox.js';

const base = `
types: { money: { type: currency, min: 0 } }
roles:
  agent: { kind: agent, grants: { order.read: record.customer == actor.user_name, settle: true, other: true } }
entities:
  order:
    fields:
      customer: string
      total: money
      fee: money
      status: { type: enum, values: [open, approved], agent_writable: Settling moves it. }
  payout: { fields: { amount: money } }
actions:
  settle:
    input: { order: { type: reference, entity: order }, asked: { type: money, max: 1000 } }
    checks: { once: { assert: "order.status == 'open'" } }
    effects:
      - { update: order, set: { status: approved } }
      - { create: payout, set: { amount: 'order.total' } }
  other:
    input: { order: { type: reference, entity: order } }
    returns: { fee: order.fee }
`;
const setting = `
actors: { ann: { roles: [agent] } }
given:
  order:
    o1: { customer: ann, total: 80, fee: 5, status: open }
    o2: { customer: ann, total: 20, fee: 30, status: open }
    o3: { customer: bob, total: 900, fee: 0, status: open }
`;
const pays = (amount) => ["'order.total'", `'${amount}'`];
const other = (effect) => ['returns: { fee: order.fee }', `effects: [${effect}]`];
const byId = (id) => [
  ["order.status == 'open'", 'order.total > 0'],
  ['create: payout,', `create: payout, id: "${id}",`],
];

function edited(text, edits) {
  for (const [from] of edits) expect(text).toContain(from);
  return compile(edits.reduce((each, edit) => each.replace(...edit), text));
}

test.each([
  ['its total', [], '100'],
  ['a share of its total', [pays('order.total * 2')], '200'],
  ['the lesser of its total and a number', [pays('min(order.total, 500)')], '100'],
  ['the greater of two of its fields', [pays('max(order.total, order.fee)')], '135'],
  ['an input within its total', [pays('asked'), ["'open'\"", "'open' && asked <= order.total\""]], '100'],
  ['its total, under an id made from its own', byId("key('payout', order)"), '100'],
  ['its total and a bonus', [pays('order.total + 1')], null],
  ['an input that it does not bound', [pays('asked')], null],
  ['a total that the agent can raise', [other('{ update: order, set: { total: order.total + 1 } }')], null],
  ['its total, if it can be opened again', [other('{ update: order, set: { status: open } }')], null],
  ['its total, under an id that the agent can vary', byId('key(order, string(asked))'), null],
  [
    'its total, under an id that the agent can free',
    [
      ...byId('key(order)'),
      other("{ delete: 'records.payout[key(order)]' }"),
      ['settle: true', 'payout.read: true, settle: true'],
      ['actions:', 'limits: { few: { count: other, per: actor.user_name, max: 9, window: 1h } }\nactions:'],
    ],
    null,
  ],
])('the ceiling in all of an action that pays for each order %s', (_, edits, ceiling) => {
  const text = edits.some(([, to]) => to.includes('total: order.total'))
    ? base.replace('total: money', 'total: { type: money, agent_writable: It is meant to. }')
    : base;
  const result = attack(edited(text, edits), [{ path: 'a.test.yaml', text: setting }], {
    seed: 1,
    steps: 300,
  });
  const { floors } = result.amounts.find(({ field }) => field === 'payout.amount');
  expect(floors.at(-1)).toMatchObject({ span: 'total', ceiling_value: ceiling });
  expect(Number(floors.at(-1).moved)).toBeGreaterThan(0);
  expect(result.passed, formatAttack(result)).toBe(true);
});

test('the answer is the sum over the records, and nothing is said to rise call after call', () => {
  const { moves, unbounded } = exposureOf(compile(base)).summary;
  const sum = { text: "the sum of `total` over the user's orders" };
  expect(moves).toMatchObject([{ per_day: sum, in_total: sum }]);
  expect(unbounded.filter(({ kind }) => kind === 'amount')).toEqual([]);
});

test.each([
  ['+ 5', 'low'],
  ['- 5', 'high'],
])(
  'beside a limited action that lowers a balance, one that sets it to itself %s ranks %s',
  (step, severity) => {
    const action = (change) => `
    input: { card: { type: reference, entity: card } }
    effects: [{ update: card, set: { points: card.points ${change} } }]`;
    const { warnings } = exposureOf(
      compile(`
roles: { agent: { kind: agent, grants: { card.read: true, redeem: true, adjust: true } } }
entities: { card: { fields: { points: { type: integer, min: 0 } } } }
actions:
  redeem: ${action('- 100')}
  adjust: ${action(step)}
limits: { rare: { count: redeem, per: actor.user_name, max: 1, window: 24h } }
`),
    ).summary;
    expect(warnings.filter(({ code }) => code === 'uncovered_action')).toMatchObject([{ severity }]);
  },
);
