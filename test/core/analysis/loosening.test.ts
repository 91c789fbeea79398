import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';

const ref = (entity) => ({ type: 'reference', entity });
const inputs = {
  card: ref('card'),
  to: ref('card'),
  slip: ref('slip'),
  slips: { type: 'list', items: ref('slip'), max_length: 5 },
  plan: ref('plan'),
  amount: 'money',
  code: 'string',
};
const entities = parse(`
card:
  fields:
    { cap: money, spent: money, balance: money, held: money, locked: boolean, until: datetime, last: datetime, loans: integer,
      debt: currency, used: { type: list, items: string }, claimed: { type: datetime, optional: true } }
slip: { fields: { card: { type: reference, entity: card }, amount: money, back: money, done: boolean, at: { type: datetime, optional: true } } }
plan: { fields: { price: currency } }
payout: { fields: { amount: money } }
stamp: { fields: {} }`);

/** The names of the anchors that are refused, where the agent holds these actions: each a check, then its effects. */
function refused(...actions) {
  const names = actions.map((_, at) => `a${at}`);
  const reads = Object.keys(entities).map((entity) => `${entity}.read`);
  const contract = {
    types: { money: { type: 'currency', min: 0 } },
    roles: {
      bot: { kind: 'agent', grants: Object.fromEntries([...names, ...reads].map((name) => [name, true])) },
    },
    entities,
    actions: Object.fromEntries(
      actions.map(([assert, ...effects], at) => [
        names[at],
        {
          input: inputs,
          ...(assert && { checks: { rule: { assert } } }),
          effects: effects.map((each) => parse(`{ ${each} }`)),
        },
      ]),
    ),
    limits: { often: { count: names, per: 'actor.user_name', max: 100, window: '1h' } },
  };
  const { diagnostics = [] } = compileContract([
    { path: 'a.yaml', text: stringify(contract, { aliasDuplicateObjects: false }) },
  ]);
  expect(diagnostics.filter(({ code }) => code !== 'writable_anchor')).toEqual([]);
  return diagnostics.map(({ message }) => message).join('\n');
}

const set = (values, record = 'card') => `update: ${record}, set: { ${values} }`;
const pay = (amount) => `create: payout, set: { amount: '${amount}' }`;
const newSlip = (amount) => `create: slip, set: { card: card, amount: ${amount}, back: 0, done: false }`;
const newCard = (values) =>
  `create: card, set: ${JSON.stringify({ cap: 0, spent: 0, balance: 0, held: 0, locked: false, until: 'card.until', last: 'card.last', loans: 0, debt: 0, used: 'card.used', ...values })}`;
const debit = set('balance: card.balance - amount');
const spend = ['amount <= card.balance', debit, pay('amount')];
const buy = ['amount <= card.balance', debit, newSlip('amount')];
const capped = ['amount <= card.cap', pay('amount')];
const credit = set('balance: card.balance + slip.amount');
const done = set('done: true', 'slip');
const reserve = ['amount <= card.balance', set('balance: card.balance - amount, held: card.held + amount')];
const release = ['amount <= card.held', set('balance: card.balance + amount, held: card.held - amount')];
const claim = ['!card.locked', set('locked: true'), pay('card.cap')];
const borrow = ['card.loans < 3 && !slip.done', set('loans: card.loans + 1'), done];

describe('a write that loosens a rule again and again', () => {
  test.each([
    ['credits a stored amount', [spend, ['', credit]], 'card.balance'],
    ['credits what a receipt holds', [buy, ['', credit]], 'card.balance'],
    ['marks a voucher, but does not ask', [spend, ['', credit, done]], 'card.balance'],
    ['asks, but does not mark', [spend, ['!slip.done', credit]], 'card.balance'],
    ['marks only sometimes', [spend, ['!slip.done', credit, `when: amount > 5, ${done}`]], 'card.balance'],
    ['can unmark', [spend, ['!slip.done', credit, done], ['', set('done: false', 'slip')]], 'card.balance'],
    ['makes its own vouchers', [spend, ['!slip.done', credit, done], ['', newSlip(10)]], 'card.balance'],
    [
      'makes its own vouchers to empty',
      [spend, ['', credit, set('amount: 0', 'slip')], ['', newSlip(10)]],
      'card.balance',
    ],
    [
      'refunds twice the price',
      [buy, ['!slip.done', set('balance: card.balance + slip.amount * 2'), done]],
      'card.balance',
    ],
    [
      'refunds another amount',
      [buy, ['!slip.done', set('balance: card.balance + plan.price'), done]],
      'card.balance',
    ],
    [
      'marks under a name that it makes up',
      [spend, ['', credit, "create: stamp, id: 'key(slip, code)'"]],
      'card.balance',
    ],
    [
      'marks a list that may be empty',
      [spend, ['slips.all(s, !s.done)', credit, `for_each: slips, ${set('done: true', 'item')}`]],
      'card.balance',
    ],
    ['doubles a cap', [capped, ['', set('cap: card.cap * 2')]], 'card.cap'],
    ['rounds a larger cap', [capped, ['', set("cap: 'round(card.cap * 1.1, 2)'")]], 'card.cap'],
    ['raises a cap towards a ceiling', [capped, ['', set("cap: 'min(card.cap + 100, 9000)'")]], 'card.cap'],
    [
      'raises a cap through another field',
      [capped, ['', set('cap: card.held + 1')], ['', set('held: card.cap')]],
      'card.cap',
    ],
    [
      'raises a factor of a cap',
      [
        ['amount <= card.cap * card.held', pay('amount')],
        ['', set('cap: card.cap + 1')],
      ],
      'card.cap',
    ],
    [
      'extends an expiry',
      [
        ['now < card.until', pay('amount')],
        ['', set(`until: "card.until + duration('30d')"`)],
      ],
      'card.until',
    ],
    [
      'renews an expiry',
      [
        ['now < card.until', pay('amount')],
        ['', set(`until: "now + duration('30d')"`)],
      ],
      'card.until',
    ],
    [
      'winds back a waiting time',
      [
        ["now > card.last + duration('1h')", set('last: now'), pay('amount')],
        ['', set(`last: "now - duration('2h')"`)],
      ],
      'card.last',
    ],
    [
      'forgives a debt',
      [
        ['card.debt - amount >= -50', set('debt: card.debt - amount')],
        ['', set('debt: 0')],
      ],
      'card.debt',
    ],
    ['copies a balance to a new record', [spend, ['', newCard({ balance: 'card.balance' })]], 'card.balance'],
    [
      'copies a cap to a new record',
      [
        ['card.spent + amount <= card.cap', set('spent: card.spent + amount')],
        ['', newCard({ cap: 'card.cap' })],
      ],
      'card.cap',
    ],
    ['copies a balance to another record', [spend, ['', set('balance: card.balance', 'to')]], 'card.balance'],
    [
      'transfers more than it takes',
      [spend, ['amount <= card.balance', debit, set('balance: to.balance + amount + 1', 'to')]],
      'card.balance',
    ],
    [
      'credits one debit twice',
      [
        spend,
        [
          'amount <= card.balance',
          debit,
          set('balance: to.balance + amount', 'to'),
          set('balance: to.balance + amount', 'to'),
        ],
      ],
      'card.balance',
    ],
    ['releases what was paid out', [[...reserve, pay('amount')], release], 'card.held'],
    ['releases from a field that it can fill', [spend, release, ['', set('held: amount')]], 'card.held'],
    ['counts down for nothing', [borrow, ['', set('loans: card.loans - 1')]], 'card.loans'],
    ['resets a once-only flag', [claim, ['', set('locked: false')]], 'card.locked'],
    [
      'clears a once-only time',
      [
        ['!has(card.claimed)', set('claimed: now'), pay(10)],
        ['', 'update: card, unset: [claimed]'],
      ],
      'card.claimed',
    ],
    [
      'deletes a once-only record',
      [
        ['', 'create: stamp, id: key(card)', pay(10)],
        ['', "delete: 'records.stamp[key(card)]'"],
      ],
      'which `stamp',
    ],
    [
      'empties a list of used codes',
      [
        ['!(code in card.used)', set("used: 'card.used + [code]'"), pay(10)],
        ['', set("used: 'to.used'")],
      ],
      'card.used',
    ],
  ])('is refused if it %s', (_, actions, anchor) => {
    expect(refused(...actions)).toContain(anchor);
  });
});

test.each([
  [
    'debits a rounded amount',
    [['amount * 2 <= card.balance', set("balance: 'card.balance - round(amount * 1.2, 2)'"), pay('amount')]],
  ],
  [
    'rounds what is left',
    [['amount <= card.balance', set("balance: 'max(card.balance - amount, 0)'"), pay('amount')]],
  ],
  [
    'debits a stored price',
    [['plan.price <= card.balance', set('balance: card.balance - plan.price'), pay(1)]],
  ],
  ['empties a balance', [spend, ['', pay('card.balance'), set('balance: 0')]]],
  ['lowers a cap with min', [capped, ['', set("cap: 'min(amount, card.cap)'")]]],
  ['lowers a cap by a condition', [capped, ['', set("cap: 'amount < card.cap ? amount : card.cap'")]]],
  ['lowers a cap under a check', [capped, ['amount <= card.cap', set('cap: amount')]]],
  ['halves a cap', [capped, ['', set("cap: 'round(card.cap * 0.5, 2)'")]]],
  ['raises a cap to a stored one', [capped, ['', set("cap: 'max(card.cap, plan.price)'")]]],
  ['adds to a list of used codes', [['!(code in card.used)', set("used: 'card.used + [code]'"), pay(10)]]],
  [
    'adds to a list that it searches',
    [['card.used.all(u, u != code)', set("used: 'card.used + [code]'"), pay(10)]],
  ],
  [
    'takes a code off a list',
    [['code in card.used', set("used: 'card.used.filter(u, u != code)'"), pay(10)]],
  ],
  ['starts a waiting time', [["now > card.last + duration('1h')", set('last: now'), pay('amount')]]],
  [
    'is topped up once a day',
    [spend, ["now > card.last + duration('1d')", set('last: now, balance: card.balance + plan.price')]],
  ],
  ['redeems a voucher that it marks', [spend, ['!slip.done', credit, done]]],
  ['redeems a voucher that it dates', [spend, ['!has(slip.at)', credit, set('at: now', 'slip')]]],
  ['redeems a voucher that it deletes', [spend, ['', credit, 'delete: slip']]],
  ['redeems a voucher that it empties', [spend, ['', credit, set('amount: 0', 'slip')]]],
  ['redeems a voucher that it stamps', [spend, ['', credit, 'create: stamp, id: key(slip)']]],
  [
    'redeems a voucher that it lists',
    [spend, ['!(slip.id in card.used)', credit, set("used: 'card.used + [slip.id]'")]],
  ],
  [
    'redeems each of several vouchers',
    [
      spend,
      [
        'slips.all(s, !s.done)',
        `for_each: slips, ${set('balance: card.balance + item.amount')}`,
        `for_each: slips, ${set('done: true', 'item')}`,
      ],
    ],
  ],
  [
    'redeems a voucher in parts',
    [
      spend,
      [
        'slip.back + amount <= slip.amount',
        set('back: slip.back + amount', 'slip'),
        set('balance: card.balance + amount'),
      ],
    ],
  ],
  [
    'refunds a purchase once',
    [buy, ['!slip.done', done, set('balance: slip.card.balance + slip.amount', 'slip.card')]],
  ],
  ['reserves and releases', [reserve, release]],
  [
    'transfers with a fee',
    [
      spend,
      [
        'amount + 1 <= card.balance',
        set('balance: card.balance - amount - 1'),
        set('balance: to.balance + amount', 'to'),
      ],
    ],
  ],
  ['splits a balance', [spend, ['amount <= card.balance', debit, newCard({ balance: 'amount' })]]],
  ['borrows and returns', [borrow, ['slip.done', set('loans: card.loans - 1'), set('done: false', 'slip')]]],
  [
    'locks and unlocks',
    [
      ['!card.locked', set('locked: true'), 'create: stamp'],
      ['card.locked', set('locked: false')],
    ],
  ],
  ['claims once', [claim]],
])('an action compiles that %s', (_, actions) => {
  expect(refused(...actions)).toBe('');
});
