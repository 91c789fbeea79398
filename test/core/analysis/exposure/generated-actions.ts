import fc from 'fast-check';

const one = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const seldom = (arbitrary) => fc.oneof({ weight: 3, arbitrary: one(undefined) }, arbitrary);
const confirm = { effect: 'confirm', approvers: ['user'], expires: '1h' };
const enforcements = one({}, {}, confirm, confirm, { effect: 'observe' });
const named = (kind, rules) => Object.fromEntries(rules.map((rule, at) => [`${kind}_${String(at)}`, rule]));

const checks = fc
  .tuple(
    one(
      ...['amount <= 50', 'amount <= quote.cap', 'amount <= wallet.balance', 'amount <= held', 'amount > 0'],
      ...[
        'amount <= 20 || urgent',
        'twice <= 100',
        'amount <= quote.plan.cap * 0.5',
        "quote.state == 'open'",
      ],
      ...[
        "quote.state == 'open' && amount <= 100",
        'parts.all(part, part <= 20)',
        'parts.all(part, amount <= 20)',
      ],
      ...[
        'parts.all(amount, amount <= 20)',
        'parts.exists(part, part <= 20)',
        'parts.all(part, part <= amount)',
      ],
    ),
    enforcements,
  )
  .map(([assert, enforcement]) => ({ assert, message: 'No.', ...enforcement }));

const values = one(
  'amount',
  'amount',
  'twice',
  'amount + 20',
  'quote.cap',
  'sum(parts)',
  'approved ? 800 : amount',
);
const conditions = seldom(one('urgent', 'approved', '!approved', 'amount <= 20'));
const payment = (amount) => ({ create: 'payment', set: { quote: 'quote', amount } });
const effects = fc
  .tuple(
    fc.oneof(
      values.map(payment),
      one('item', 'amount', 'sum(parts)').map((amount) => ({ ...payment(amount), for_each: 'parts' })),
      one(
        ...[
          'wallet.balance - amount',
          'wallet.balance - amount',
          'wallet.balance + amount',
          'wallet.balance - amount - 20',
          'wallet.balance + amount - 20',
          'wallet.balance - sum(parts) + amount',
          'urgent ? 0 : wallet.balance - amount',
          'urgent ? 400 : wallet.balance - amount',
          'max(0, wallet.balance - amount)',
          'min(wallet.balance, amount)',
          'min(wallet.balance + amount, 400)',
          'held - amount',
          'held',
          'amount',
        ],
      ).map((balance) => ({ update: 'wallet', set: { balance } })),
      one(
        { update: 'wallet', for_each: 'parts', set: { balance: 'wallet.balance - item' } },
        { ...payment('sum(parts)'), for_each: 'parts', when: 'item <= 20' },
        { update: 'quote', set: { state: "'spent'" } },
        { update: 'quote', set: { state: "'spent'" } },
        { update: 'quote', set: { state: "'open'" } },
      ),
    ),
    conditions,
  )
  .map(([effect, when]) => ({ when, ...effect }));

/** What a second action does to the anchors of the first. */
const forgeries = one(
  { update: 'quote', set: { cap: '800' } },
  { update: 'quote', set: { cap: 'quote.cap + 100' } },
  { update: 'quote', set: { state: "'open'" } },
  { update: 'quote', set: { cap: '800' }, when: 'approved' },
  { update: 'records.wallet[actor.user_name]', set: { balance: '400' } },
  { update: 'quote.next', set: { customer: 'actor.user_name' }, when: 'has(quote.next)' },
  { create: 'quote', set: { customer: 'actor.user_name', plan: 'quote.plan', cap: '800', state: "'open'" } },
);

const moves = [
  { from: 'open', to: 'spent' },
  { from: 'open', to: 'spent', approvers: 'user' },
  { from: 'spent', to: 'spent' },
  { from: 'spent', to: 'open' },
];

const limits = fc
  .tuple(
    one(
      { sum: ['pay.amount'], max: 100 },
      { sum: ['payment.amount'], max: 200 },
      { count: ['pay'], max: 2 },
      { count: ['payment.create'], max: 3 },
    ),
    one('actor.user_name', 'actor.user_name', 'actor.user_name', 'quote.id'),
    one('1h', '24h'),
    enforcements,
  )
  .map(([measure, per, window, enforcement]) => ({ ...measure, per, window, ...enforcement }));

const amounts = (drawn) =>
  fc.record({
    type: one('decimal'),
    min: one(0, 0, 0, undefined),
    max: seldom(one(100)),
    param_binding: drawn(one({ draws_down: 'quote.cap' }, { assert: 'value <= quote.cap' })),
  });

/** Contracts with the named action `pay`, as JSON text. Some of them do not compile. */
export const actionContracts = fc
  .record({
    asked: amounts(maybe),
    paid: amounts(seldom),
    part: one({ min: 0, max: 50 }, { min: 0 }, {}),
    floor: one(0, 0, undefined),
    checks: fc.array(checks, { minLength: 1, maxLength: 3 }),
    effects: fc.array(effects, { minLength: 1, maxLength: 3 }),
    forgery: maybe(forgeries),
    waived: one(true, true, false),
    moves: seldom(fc.subarray(moves, { minLength: 1 })),
    limits: fc.array(limits, { minLength: 1, maxLength: 2 }),
  })
  .map(({ asked, paid, part, floor, checks, effects, forgery, waived, moves, limits }) => {
    const quote = { type: 'reference', entity: 'quote' };
    const movesWallet = waived && effects.some(({ set }) => set.balance);
    const grants = { 'quote.read': 'record.customer == actor.user_name', 'plan.read': true, pay: true };
    const office = ['plan', 'quote', 'wallet'].flatMap((name) => [`${name}.create`, `${name}.read`]);
    return JSON.stringify({
      roles: {
        agent: { kind: 'agent', grants: { ...grants, forge: forgery && true } },
        office: { kind: 'service', grants: Object.fromEntries(office.map((name) => [name, true])) },
      },
      entities: {
        plan: { fields: { cap: { type: 'decimal', min: 0 } } },
        wallet: {
          fields: {
            balance: {
              type: 'decimal',
              min: floor,
              agent_writable: movesWallet ? 'Paying moves it.' : undefined,
            },
          },
        },
        quote: {
          fields: {
            customer: { type: 'string' },
            plan: { type: 'reference', entity: 'plan' },
            next: { ...quote, optional: true },
            cap: { type: 'decimal', min: 0 },
            state: { type: 'enum', values: ['open', 'spent'], transitions: moves && { moves } },
          },
        },
        payment: { fields: { quote, amount: paid } },
      },
      actions: {
        pay: {
          input: {
            quote,
            amount: asked,
            urgent: { type: 'boolean' },
            parts: { type: 'list', items: { type: 'decimal', ...part }, max_length: 3 },
          },
          let: { wallet: 'records.wallet[actor.user_name]', held: 'wallet.balance', twice: 'amount * 2' },
          checks: named('check', checks),
          effects,
        },
        forge: forgery && { input: { quote }, effects: [forgery] },
      },
      limits: named('limit', limits),
    });
  });
