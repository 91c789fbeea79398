import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { compileContract, compileStoredContract } from '../../../src/core/compile.js';

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const merged = (a, b) =>
  isObject(a) && isObject(b)
    ? { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, merged(a[key], value)])) }
    : b;

/** The contract that these pieces of YAML make together. The agent holds every action. */
function filesOf(...pieces) {
  const contract = pieces.map((piece) => parse(piece) ?? {}).reduce(merged);
  const { grants, ...rest } = contract;
  const actions = Object.fromEntries(Object.keys(contract.actions ?? {}).map((name) => [name, true]));
  const whole = merged(rest, {
    types: {
      money: { type: 'currency', min: 0 },
      card_id: contract.entities.card && { type: 'reference', entity: 'card' },
    },
    roles: { bot: { kind: 'agent', grants: { ...grants, ...actions } }, staff: { kind: 'human' } },
  });
  return [{ path: 'a.yaml', text: stringify(whole, { aliasDuplicateObjects: false }) }];
}

function errorsOf(...pieces) {
  const { diagnostics = [] } = compileContract(filesOf(...pieces));
  expect(diagnostics.filter(({ code }) => code !== 'writable_anchor')).toEqual([]);
  return diagnostics;
}
const messagesOf = (...pieces) => errorsOf(...pieces).map(({ message }) => message);

const card = `
grants: { card.read: record.holder == actor.user_name }
connectors:
  bank: { type: http, url: 'https://bank.example', operations: { pay: { method: POST, path: /pay, input: { amount: money, to: { type: string, optional: true } } } } }
entities:
  card: { fields: { holder: string, nickname: string, cap: money, spent: money, frozen: boolean } }
  payment: { fields: { amount: money } }
actions:
  spend:
    input: { card: card_id, amount: money }
    effects: [{ update: card, set: { spent: card.spent + amount } }]
`;
const onCard = (rule) => `entities: { card: ${rule} }`;
const check = (assert) => onCard(`{ checks: { rule: { assert: "${assert}" } } }`);
const onSpend = (rule) => `actions: { spend: ${rule} }`;
const updating = (fields) => `grants: { card.update: { fields: [${fields}] } }`;
const editing = (set) =>
  `actions: { edit: { input: { card: card_id, n: money, flag: boolean }, effects: [{ update: card, set: { ${set} } }] } }`;
const debit = 'update: card, set: { spent: card.spent + amount }';
const fits = 'card.spent + amount <= card.cap';

describe.each([
  ['a check of the action', onSpend(`{ checks: { rule: { assert: ${fits} } } }`)],
  [
    'an assert on its input',
    onSpend(
      `{ input: { amount: { type: money, param_binding: { assert: value <= card.cap - card.spent } } } }`,
    ),
  ],
  [
    'a let',
    onSpend('{ let: { left: card.cap - card.spent }, checks: { rule: { assert: left >= amount } } }'),
  ],
  ['a check of the entity', check('spent <= cap')],
  ['a negated check', check('!(cap - spent < 0)')],
  ['a check for agents alone', check("actor.kind != 'agent' || (spent <= cap && nickname != '')")],
  ['a check on the old cap', check('!has(old) || spent <= old.cap')],
  [
    'a check that holds for a person',
    onCard('{ checks: { rule: { assert: spent <= cap, effect: confirm } } }'),
  ],
  [
    'an assert on the amount',
    onCard('{ fields: { spent: { type: money, param_binding: { assert: value <= cap } } } }'),
  ],
  [
    'an assert on the cap',
    onCard('{ fields: { cap: { type: money, param_binding: { assert: value >= spent } } } }'),
  ],
  [
    'an assert on a bound field',
    onCard(
      '{ fields: { left: { type: currency, param_binding: { bind: cap - spent, assert: value >= 0 } } } }',
    ),
  ],
  [
    'the type of a bound field',
    onCard('{ fields: { left: { type: money, param_binding: { bind: cap - spent } } } }'),
  ],
  ['the when of an effect', onSpend(`{ effects: [{ when: ${fits}, ${debit} }] }`)],
  [
    'the when of a call',
    onSpend(
      `{ effects: [{ ${debit} }, { when: card.spent <= card.cap, call: bank.pay, with: { amount: amount } }] }`,
    ),
  ],
  [
    'the amount of an effect',
    onSpend(
      `{ effects: [{ create: payment, set: { amount: 'min(amount, card.cap - card.spent)' } }, { ${debit} }] }`,
    ),
  ],
  [
    'the amount of a call',
    onSpend(
      `{ effects: [{ ${debit} }, { call: bank.pay, with: { amount: 'card.spent <= card.cap ? amount : 0' } }] }`,
    ),
  ],
])('a cap in %s', (place, rule) => {
  test.each([
    ['nothing else', ''],
    ['a field that the rule does not read', updating('nickname')],
    ['lowering the cap', editing('cap: card.cap - n')],
    ['spending in a second way', editing('spent: card.spent + n + 1')],
  ])('allows %s', (_, write) => {
    expect(messagesOf(card, rule, write)).toEqual([]);
  });

  test.each([
    ['a grant on the cap', updating('nickname, cap'), 'cap'],
    ['a grant on the tally', updating('spent'), 'spent'],
    ['an effect that sets the cap', editing('cap: n'), 'cap'],
    ['an effect that raises the cap', editing('cap: card.cap + n'), 'cap'],
    ['an effect that raises the cap by a constant', editing('cap: card.cap + 10'), 'cap'],
    ['an effect that resets the tally', editing('spent: 0'), 'spent'],
    ['an effect that lowers the tally', editing('spent: card.spent - n'), 'spent'],
    ['an effect that lowers the tally by a constant', editing('spent: card.spent - 10'), 'spent'],
    ['a card of its own making', 'grants: { card.create: true }', 'cap'],
    ['a negative amount', onSpend('{ input: { amount: { type: money, min: -100 } } }'), 'spent'],
  ])('refuses %s', (_, write, field) => {
    expect(messagesOf(card, rule, write).join()).toContain(`\`card.${field}\``);
  });

  test('is mended by each hint', () => {
    const [{ hint }] = errorsOf(card, rule, updating('nickname, cap'));
    const [, assert] = /`assert: (.*?)`/.exec(hint);
    const gate = onCard(`{ checks: { gate: { on: [update], assert: "${assert}", effect: confirm } } }`);
    const [, marked] = /give `(\w+)` an `agent_writable/.exec(hint);
    const waiver = onCard(`{ fields: { ${marked}: { type: money, agent_writable: A budget. } } }`);
    for (const mend of [gate, waiver])
      expect(messagesOf(card, rule, updating('nickname, cap'), mend)).toEqual([]);
  });
});

const noSpend = 'actions: { spend: { effects: [{ create: payment, set: { amount: amount } }] } }';
const paying = (args) => onSpend(`{ effects: [{ call: bank.pay, with: { ${args} } }] }`);
const wallet = onSpend(
  '{ effects: [{ update: card, set: { cap: card.cap - amount } }, { create: payment, set: { amount: amount } }] }',
);
const replacing = `
actions:
  open: { effects: [{ create: card, id: actor.user_name, set: { holder: actor.user_name, nickname: "''", cap: 100, spent: 0, frozen: false } }] }
  close: { input: { card: card_id }, effects: [{ delete: card }] }
limits: { closes: { count: close, per: actor.user_name, max: 5, window: 1h } }`;

test.each([
  [
    'a cap that one grant gives with the amount',
    [noSpend, check('spent <= cap'), updating('spent, cap')],
    'cap',
  ],
  [
    'a switch that one grant gives with the amount',
    [noSpend, check('spent <= 100 || frozen'), updating('spent, frozen')],
    'frozen',
  ],
  [
    'a cap in a grant’s condition',
    [
      noSpend,
      'grants: { card.update: { when: record.spent <= record.cap, fields: [spent] } }',
      editing('cap: n'),
    ],
    'cap',
  ],
  [
    'a cap beside the amount in a grant’s condition',
    [noSpend, 'grants: { card.update: { when: record.spent <= record.cap, fields: [spent, cap] } }'],
    'cap',
  ],
  [
    'what a check on deletes reads',
    [
      onCard('{ checks: { rule: { on: [delete], assert: cap <= 5, effect: confirm } } }'),
      noSpend,
      updating('cap'),
      'grants: { card.delete: true }',
      'limits: { deletes: { count: card.delete, per: actor.user_name, max: 5, window: 1h } }',
    ],
    'cap',
  ],
  [
    'a cap whose one rise undoes its own guard',
    [
      check('spent <= cap'),
      "actions: { bonus: { input: { card: card_id }, checks: { once: { assert: '!card.frozen' } }, effects: [{ update: card, set: { cap: card.cap + 10, frozen: true } }, { update: card, set: { frozen: false } }] } }",
    ],
    'cap',
  ],
  ['a switch', [check("actor.kind != 'agent' || !frozen"), updating('frozen')], 'frozen'],
  [
    'a switch in a grant’s condition',
    ["grants: { card.update: { when: '!record.frozen', fields: [nickname] } }", editing('frozen: flag')],
    'frozen',
  ],
  [
    'rises that each allow a larger one',
    [noSpend, check('!has(old) || cap <= old.cap * 1.1'), updating('cap')],
    'cap',
  ],
  ['a tally that is deleted and made again', [check('spent <= cap'), replacing], 'spent'],
  [
    'a count that is reset',
    [
      check('spent <= 3'),
      onSpend('{ effects: [{ update: card, set: { spent: card.spent + 1 } }] }'),
      editing('spent: 0'),
    ],
    'spent',
  ],
  [
    'a refund that it can repeat',
    [
      wallet,
      'grants: { payment.read: true }',
      'actions: { refund: { input: { card: card_id, payment: { type: reference, entity: payment } }, effects: [{ update: card, set: { cap: card.cap + payment.amount } }] } }',
    ],
    'cap',
  ],
  ...[
    ['nickname in known', 'known'],
    ['known.exists(each, each == nickname)', 'known'],
    ['!(nickname in known)', 'known'],
    ['nickname == holder', 'holder'],
    ['ends <= until', 'until'],
    ['!(ends > until)', 'until'],
    ['plan.spent <= plan.cap', 'plan'],
  ].map(([rule, field]) => [
    `both sides of ${rule}`,
    [
      noSpend,
      onCard(
        '{ fields: { known: { type: list, items: string }, ends: date, until: date, plan: { type: object, fields: { cap: money, spent: money } } } }',
      ),
      check(rule),
      updating('holder, nickname, known, ends, until, plan'),
    ],
    field,
  ]),
  ['a balance that only its type guards', [wallet, updating('cap')], 'cap'],
  ['a balance that is topped up from nothing', [wallet, editing('cap: card.cap + n')], 'cap'],
  ['the amount that a call pays', [paying('amount: card.cap'), updating('cap')], 'cap'],
  [
    'an amount that is looked up',
    [paying("amount: 'records.card[actor.user_name].cap'"), editing('cap: n')],
    'cap',
  ],
  ['the scope of what a call pays', [paying('amount: card.cap'), updating('holder')], 'holder'],
  ['who a call pays', [paying('amount: amount, to: card.nickname'), updating('nickname')], 'nickname'],
  [
    'the list that a call repeats over',
    [
      onCard('{ fields: { dues: { type: list, items: string } } }'),
      onSpend('{ effects: [{ for_each: card.dues, call: bank.pay, with: { amount: 5 } }] }'),
      updating('dues'),
    ],
    'dues',
  ],
  [
    'the argument of a fact whose scope ignores the answer',
    [
      "connectors: { bank: { operations: { get: { method: GET, path: '/{id}', input: { id: string }, output: { most: money } } } } }",
      onSpend(
        '{ facts: { line: { from: bank.get, with: { id: card.nickname }, scope: true } }, checks: { rule: { assert: amount <= line.most } } }',
      ),
      updating('nickname'),
    ],
    'nickname',
  ],
])('an agent may not write %s', (_, pieces, field) => {
  expect(messagesOf(card, ...pieces).join()).toContain(`\`card.${field}\``);
});

const booking = `
grants: { booking.read: true }
entities:
  booking:
    fields: { starts: date, ends: date, note: string, adults: { type: integer, min: 0 }, children: { type: integer, min: 0 } }
    checks: { order: { assert: ends > starts }, room: { assert: adults + children <= 4 } }`;
const moving = (name, type) =>
  `actions: { set_${name}: { input: { booking: { type: reference, entity: booking }, to: ${type} }, effects: [{ update: booking, set: { ${name}: to } }] } }`;

test.each([
  [
    'its own booking',
    [booking, 'grants: { booking.create: true, booking.update: { fields: [ends, note] } }'],
  ],
  [
    'its own booking, a field at a time',
    [
      booking,
      'grants: { booking.create: true }',
      moving('starts', 'date'),
      moving('ends', 'date'),
      moving('note', 'string'),
    ],
  ],
  [
    'a booking that it only moves',
    [
      booking,
      'entities: { booking: { fields: { ends: { type: date, agent_writable: It only has to follow the start. } } } }',
      'grants: { booking.update: { fields: [starts, ends, adults, children] } }',
      moving('note', 'string'),
    ],
  ],
  [
    'each factor of its own product',
    [
      booking,
      'grants: { booking.create: true }',
      'entities: { booking: { checks: { room: { assert: adults * children <= 4 } } } }',
      moving('adults', 'integer'),
    ],
  ],
  ['each part of a sum', [booking, moving('adults', 'integer'), moving('children', 'integer')]],
  [
    'a wallet that it only debits',
    [card, wallet, check('cap >= 0'), onSpend('{ checks: { covered: { assert: amount <= card.cap } } }')],
  ],
  [
    'a transfer between wallets',
    [
      card,
      onSpend(
        '{ input: { to: card_id }, checks: { covered: { assert: amount <= card.cap } }, effects: [{ update: card, set: { cap: card.cap - amount } }, { update: to, set: { cap: to.cap + amount } }] }',
      ),
    ],
  ],
  [
    'one refund of what a payment holds',
    [
      card,
      wallet,
      'grants: { payment.read: true }',
      'actions: { refund: { input: { card: card_id, payment: { type: reference, entity: payment } }, effects: [{ update: card, set: { cap: card.cap + payment.amount } }, { delete: payment }] } }',
      'limits: { refunds: { count: refund, per: actor.user_name, max: 5, window: 1h } }',
    ],
  ],
  [
    'a count that goes both ways',
    [
      card,
      check('spent <= cap'),
      onSpend('{ effects: [{ update: card, set: { spent: card.spent + 1, frozen: true } }] }'),
      editing('spent: card.spent - 1, frozen: false'),
      'actions: { edit: { checks: { out: { assert: card.frozen } } } }',
    ],
  ],
  [
    'a cap that is raised once',
    [
      card,
      check('spent <= cap'),
      editing('cap: card.cap + 10, frozen: true'),
      "actions: { edit: { checks: { once: { assert: '!card.frozen' } } } }",
    ],
  ],
  [
    'a serial number',
    [
      card,
      onCard('{ fields: { next: integer } }'),
      onSpend(
        '{ effects: [{ create: payment, set: { amount: card.next } }, { update: card, set: { next: card.next + 1 } }] }',
      ),
    ],
  ],
  ['a step of bounded length', [card, noSpend, check('!has(old) || cap <= old.cap + 10'), updating('cap')]],
  [
    'a step, beside a write that takes none',
    [card, check('!has(old) || cap - old.cap < 10'), updating('cap')],
  ],
  [
    'a change that needs a reason',
    [card, check("!has(old) || cap == old.cap || nickname == 'why'"), updating('cap')],
  ],
  ['a field that locks itself', [card, check('!has(old) || !old.frozen'), updating('frozen')]],
  [
    'the field that its own grant asks about',
    [
      card,
      'grants: { card.update: { when: record.nickname == actor.id && record.cap <= 5, fields: [nickname, cap] } }',
    ],
  ],
  [
    'an amount that a person sees before it is paid',
    [
      card,
      paying('amount: card.cap'),
      onSpend('{ checks: { ask: { assert: false, effect: confirm } } }'),
      updating('cap'),
    ],
  ],
  [
    'a record that it makes or updates',
    [
      card,
      'grants: { payment.read: true }',
      onSpend(
        "{ input: { name: string }, effects: [{ when: name in records.payment, update: 'records.payment[name]', set: { amount: amount } }, { when: '!(name in records.payment)', create: payment, id: name, set: { amount: amount } }] }",
      ),
    ],
  ],
])('an agent may write %s', (_, pieces) => {
  expect(messagesOf(...pieces)).toEqual([]);
});

describe('a draft that a person approves', () => {
  const moves = (approval) =>
    `entities: { draft: { fields: { status: { transitions: { moves: [{ from: open, to: sent }, { from: sent, to: open }, { from: sent, to: agreed, ${approval} }, { from: agreed, to: paid }] } } } } }`;
  const draft = `
grants:
  draft.read: record.owner == actor.user_name
  draft.create: true
  draft.update: { when: "record.status in ['open', 'sent']", fields: [amount, iban, status] }
roles: { office: { kind: service, grants: { draft.update: true } } }
entities:
  draft:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      amount: money
      iban: string
      status: { type: enum, values: [open, sent, agreed, paid], transitions: { initial: open } }
actions:
  release:
    input: { draft: { type: reference, entity: draft } }
    effects:
      - { update: draft, set: { status: paid } }
      - { call: bank.pay, with: { amount: draft.amount, to: draft.iban } }`;
  const checked = `actions: { release: { checks: { agreed: { assert: "draft.status == 'agreed'" } }, effects: [{ call: bank.pay, with: { amount: draft.amount } }] } }`;
  const atOnce =
    'entities: { draft: { fields: { status: { transitions: { moves: [{ from: open, to: paid, approvers: staff }] } } } } }';
  const always = 'grants: { draft.update: { when: record.owner == actor.user_name } }';

  test.each([
    ['by a move with approvers', [moves('approvers: staff')]],
    ['by a move of their own', [moves('roles: staff')]],
    ['before a check asks for it', [moves('roles: staff'), checked]],
    ['as it is paid', [atOnce, always]],
  ])('compiles %s', (_, pieces) => {
    expect(messagesOf(card, draft, ...pieces)).toEqual([]);
  });

  test.each([
    ['can be edited afterwards', [moves('approvers: staff'), always]],
    ['is moved on by a service', [moves('roles: office')]],
    ['is moved on by the agent', [moves('roles: bot'), 'grants: { draft.update: { when: true } }']],
    [
      'can start as agreed',
      [
        moves('approvers: staff'),
        'entities: { draft: { fields: { status: { transitions: { initial: [open, agreed] } } } } }',
      ],
    ],
  ])('is refused if it %s', (_, pieces) => {
    expect(messagesOf(card, draft, ...pieces).join()).toContain('`draft.amount`');
  });
});

test('a stored contract suspends the write and each action that relies on the anchor, for agents alone', () => {
  const more = `
actions:
  cash_out: { input: { card: card_id }, effects: [{ call: bank.pay, with: { amount: card.cap } }] }
  tip: { effects: [{ create: payment, set: { amount: 1 } }] }`;
  const { contract } = compileStoredContract(filesOf(card, check('spent <= cap'), updating('cap'), more));
  expect(contract.suspensions).toMatchObject([
    { actions: ['card.update', 'cash_out', 'spend'], agentsOnly: true },
  ]);
});

test.each([
  ['a reference', '{ type: reference, entity: plan }', 'plan.cap', 'card.plan.cap'],
  ['a key', 'string', 'records.plan[plan].cap', 'records.plan[card.plan].cap'],
])(
  '%s that says which record holds the cap is an anchor, on the entity as on the action',
  (_, type, own, viaCard) => {
    const plans = `{ grants: { plan.read: true }, entities: { plan: { fields: { cap: money } }, card: { fields: { plan: ${type} } } } }`;
    const onAction = onSpend(`{ checks: { rule: { assert: 'card.spent + amount <= ${viaCard}' } } }`);
    for (const rule of [check(`spent <= ${own}`), onAction]) {
      expect(messagesOf(card, plans, rule)).toEqual([]);
      expect(messagesOf(card, plans, rule, updating('plan')).join()).toContain('write `card.plan`');
    }
  },
);
