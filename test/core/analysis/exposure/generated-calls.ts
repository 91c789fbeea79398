import fc from 'fast-check';

const one = fc.constantFrom;
const seldom = (arbitrary) => fc.oneof({ weight: 2, arbitrary: one(undefined) }, arbitrary);
const confirm = { effect: 'confirm', approvers: ['user'] };
const enforcements = one({}, {}, confirm, { effect: 'observe' });
const named = (kind, rules) => Object.fromEntries(rules.map((rule, at) => [`${kind}_${String(at)}`, rule]));
const ruleOf = ([rule, enforcement]) => ({ ...rule, ...enforcement });

const asserts = one(
  ...['amount <= 50', 'amount <= charge.amount', 'amount <= other.amount', 'amount <= left', 'amount > 0'],
  ...['amount <= charge.amount - charge.fee', 'amount <= charge.amount * 0.5', 'charge.amount <= 20'],
  ...['amount <= 20 || urgent', 'amount <= min(charge.amount, 50)', 'amount == charge.amount'],
  ...['charge.lines.exists(line, amount <= line)', 'charge.lines.all(line, amount <= line)'],
  ...['parts.all(part, part <= charge.amount)', 'charge.id == other.id', 'text == charge.id'],
  '!has(charge.most) || amount <= charge.most',
);
const amounts = one(
  ...[
    'amount',
    'amount',
    'amount',
    'charge.amount',
    'other.amount',
    'left',
    'amount * 2',
    'amount - charge.fee',
  ],
  ...['sum(parts)', 'sum(charge.lines)', 'min(amount, charge.amount)', 'approved ? 800 : amount'],
  ...['urgent ? amount : 20', 'has(charge.most) ? charge.most : amount'],
);
const repetitions = fc.oneof(
  { weight: 3, arbitrary: amounts.map((amount) => ({ amount })) },
  fc.record({ amount: one('item', 'amount'), for_each: one('parts', 'charge.lines') }),
);
const conditions = seldom(one('urgent', 'approved', '!approved', 'amount <= 20', 'amount <= charge.amount'));
const calls = fc
  .tuple(
    repetitions,
    conditions,
    one('charge.id', 'charge.id', 'other.id', 'charge_id', 'text', 'actor.user_name', 'charge.note'),
  )
  .map(([{ amount, for_each }, when, to]) => ({ call: 'psp.refund', with: { to, amount }, for_each, when }));

const limits = fc
  .tuple(
    one({ sum: 'pay.amount', max: 100 }, { count: 'pay', max: 2 }),
    one('actor.user_name', 'actor.user_name', ['actor.user_name', 'charge_id']),
    one('1h', '24h'),
  )
  .map(([measure, per, window]) => ({ ...measure, per, window }));

/** Contracts whose action `pay` fetches two facts and calls another system, as JSON text. Some do not compile. */
export const callContracts = fc
  .record({
    min: one(0, 0, undefined),
    binding: one(
      undefined,
      { draws_down: 'charge.amount' },
      { draws_down: 'other.amount' },
      { assert: 'value <= charge.amount' },
    ),
    sent: one({}, {}, { min: 0, max: 100 }),
    scope: one('record.customer == actor.user_name', 'record.customer == actor.user_name', true),
    otherId: one('charge_id', 'text', 'charge.next'),
    checks: fc.array(
      fc
        .tuple(
          asserts.map((assert) => ({ assert })),
          enforcements,
        )
        .map(ruleOf),
      { maxLength: 2 },
    ),
    effects: fc.array(calls, { minLength: 1, maxLength: 2 }),
    limits: fc.array(fc.tuple(limits, enforcements).map(ruleOf), { maxLength: 2 }),
  })
  .map(({ min, binding, sent, scope, otherId, checks, effects, limits }) => {
    const money = { type: 'decimal', min: 0 };
    const list = { type: 'list', items: { ...money, max: 50 }, max_length: 3 };
    const output = {
      ...{ id: 'string', customer: 'string', next: 'string', note: { type: 'string', untrusted: true } },
      ...{ amount: money, fee: 'decimal', refunded: money, most: { ...money, optional: true }, lines: list },
    };
    const operations = {
      get: { method: 'GET', path: '/charges/{id}', input: { id: 'string' }, output },
      refund: {
        method: 'POST',
        path: '/refunds',
        input: { to: 'string', amount: { type: 'decimal', ...sent } },
      },
    };
    return JSON.stringify({
      roles: { agent: { kind: 'agent', grants: { pay: true } } },
      connectors: { psp: { type: 'http', url: 'https://psp.example', operations } },
      actions: {
        pay: {
          input: {
            ...{ charge_id: 'string', text: 'string', urgent: 'boolean', parts: list },
            amount: { type: 'decimal', min, param_binding: binding },
          },
          facts: {
            charge: { from: 'psp.get', with: { id: 'charge_id' }, scope },
            other: { from: 'psp.get', with: { id: otherId }, scope: true },
          },
          let: { left: 'charge.amount - charge.refunded' },
          checks: named('check', checks),
          effects,
        },
      },
      limits: named('limit', limits),
    });
  });
