import fc from 'fast-check';

const one = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const seldom = (arbitrary) => fc.oneof({ weight: 3, arbitrary: one(undefined) }, arbitrary);

const ceilings = one(
  ...['20', '50', '100', 'quote.cap', 'quote.cap', 'quote.plan.cap', 'quote.cap * 2', '0.5 * quote.cap'],
  ...['min(quote.cap, 50)', 'max(quote.cap, 100)', 'quote.cap + 20', 'quote.cap - units', 'units * 10'],
  ...['units', '100 - units', '-10 * units', '(urgent ? 100 : 20)'],
);

/** `@` stands for the amount. */
const comparisons = fc
  .tuple(one('@ <= #', '@ <= #', '# >= @', '!(@ > #)', '@ < #', '@ == #', '@ in [20, #]', '@ >= #'), ceilings)
  .map(([form, ceiling]) => form.replace('#', ceiling));
const guards = one(
  'urgent',
  '!urgent',
  "actor.kind != 'agent'",
  "actor.kind == 'agent'",
  'has(old)',
  '!has(old)',
);
const conditions = fc.oneof(
  { weight: 4, arbitrary: comparisons },
  fc.tuple(comparisons, one('&&', '||'), comparisons).map((parts) => parts.join(' ')),
  fc.tuple(guards, comparisons).map((parts) => parts.join(' || ')),
  fc.tuple(guards, comparisons, comparisons).map(([guard, a, b]) => `${guard} ? ${a} : ${b}`),
  one('!has(old) || @ <= old.amount', '!has(old) || @ <= old.amount + 20', "actor.kind != 'agent'"),
);

const effects = one({}, {}, { effect: 'observe' }, { effect: 'confirm', approvers: ['user'], expires: '1h' });
const checks = fc
  .tuple(conditions, effects, seldom(one(['create'], ['update'])))
  .map(([text, effect, on]) => ({ assert: text.replaceAll('@', 'amount'), message: 'No.', on, ...effect }));

const limits = fc
  .tuple(
    one(
      { sum: ['payment.amount'], max: 100 },
      { sum: ['payment.amount'], max: 200 },
      { count: ['payment.create'], max: 2 },
      { count: ['payment.create', 'payment.update'], max: 3 },
    ),
    one('actor.user_name', 'actor.user_name', 'actor.id', 'payee', 'memo', ['actor.user_name', 'quote.id']),
    one('1h', '24h'),
    seldom(one(['junior'], ['senior'])),
    effects,
  )
  .map(([measure, per, window, roles, effect]) => ({ ...measure, per, window, roles, ...effect }));

const mine = 'record.customer == actor.user_name';
const updates = fc.record({
  when: one('record.payee == actor.user_name', 'record.payee == actor.user_name && record.amount <= 50'),
  fields: one(['amount'], ['amount', 'units', 'urgent', 'quote', 'memo'], ['units', 'urgent', 'quote']),
});
const agentRoles = fc
  .tuple(one(true, true, 'record.amount <= 50'), maybe(updates), one(mine, mine, mine, true))
  .map(([create, update, quotes]) => ({
    kind: 'agent',
    grants: {
      'quote.read': quotes,
      'plan.read': true,
      'payment.read': 'record.payee == actor.user_name',
      'payment.create': create,
      'payment.update': update,
    },
  }));

const amounts = fc.record({
  type: one('decimal'),
  min: one(0, 0, 0, -20, undefined),
  max: seldom(one(100)),
  param_binding: fc.record({
    bind: seldom(ceilings),
    assert: maybe(conditions.map((text) => text.replaceAll('@', 'value'))),
    draws_down: maybe(one('quote.cap')),
  }),
});

/** Contracts as JSON text, which is YAML too. Some of them do not compile. */
export const contracts = fc
  .record({
    junior: agentRoles,
    senior: seldom(agentRoles),
    amount: amounts,
    units: one({ min: 0, max: 5 }, { min: 0 }, {}, { min: 0, param_binding: { assert: 'value <= 5' } }),
    checks: fc.array(checks, { maxLength: 2 }),
    limits: fc.array(limits, { minLength: 1, maxLength: 3 }),
    writable: seldom(one('cap', 'customer', 'create')),
  })
  .map(({ junior, senior, amount, units, checks, limits, writable }) => {
    const named = (rules) => Object.fromEntries(rules.map((rule, at) => [`rule_${String(at)}`, rule]));
    const reason = (...cases) => (cases.includes(writable) ? 'Customers manage their quotes.' : undefined);
    const quoteGrants = {
      cap: { 'quote.update': { when: mine, fields: ['cap'] } },
      customer: { 'quote.update': { fields: ['customer'] }, 'quote.read': mine },
      create: { 'quote.create': true },
    }[writable];
    const office = { 'plan.create': true, 'plan.read': true, 'quote.create': true };
    const binding = Object.values(amount.param_binding).some(Boolean) ? amount.param_binding : undefined;
    return JSON.stringify({
      roles: {
        junior: { ...junior, grants: { ...junior.grants, ...quoteGrants } },
        senior,
        office: { kind: 'service', grants: office },
      },
      entities: {
        plan: { fields: { cap: { type: 'decimal', min: 0 } } },
        quote: {
          agent_writable: reason('create'),
          fields: {
            customer: { type: 'string', agent_writable: reason('customer', 'create') },
            plan: { type: 'reference', entity: 'plan', agent_writable: reason('create') },
            cap: { type: 'decimal', min: 0, agent_writable: reason('cap', 'create') },
          },
        },
        payment: {
          fields: {
            payee: { type: 'string', param_binding: { bind: 'actor.user_name' } },
            quote: { type: 'reference', entity: 'quote' },
            amount: { ...amount, param_binding: binding },
            units: { type: 'integer', ...units },
            urgent: { type: 'boolean' },
            memo: { type: 'string' },
          },
          checks: checks.length > 0 ? named(checks) : undefined,
        },
      },
      limits: named(limits),
    });
  });
