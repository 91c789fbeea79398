import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { compileContract } from '../../../../src/core/compile.js';
import { sandbox } from '../../../support/sandbox.js';
import { stored, valueOf } from './stated-figures.js';

const one = fc.constantFrom;
const hourMs = 3_600_000;
const actions = ['pay', 'tip', 'gift.create'];
const some = (names) => fc.oneof(one(names), fc.subarray(names, { minLength: 1 }));

const limits = fc
  .tuple(
    fc.oneof(
      some(['pay.amount', 'tip.amount', 'gift.amount']).map((sum) => ({ sum, max: 100 })),
      some(['payment.amount', 'gift.amount']).map((sum) => ({ sum, max: 200 })),
      some(actions).map((count) => ({ count, max: 2 })),
    ),
    one('24h', '24h', '7h', '7d', { calendar: 'day' }),
    one(undefined, undefined, undefined, ['junior']),
  )
  .map(([measure, window, roles]) => ({ ...measure, per: 'actor.user_name', window, roles }));

const amounts = fc.record({
  type: one('currency'),
  currency: one('EUR'),
  min: one(0),
  max: one(50, 100),
  param_binding: one(undefined, { draws_down: 'quote.cap' }),
});

/** Three ways to move euros, under limits and totals that some of them share. */
const contracts = fc
  .record({
    asked: fc.tuple(amounts, amounts, amounts),
    tips: one(['amount'], ['amount'], ['amount', 'amount'], ['amount * 2'], ['amount + 20']),
    senior: fc.subarray(actions),
    limits: fc.array(limits, { minLength: 1, maxLength: 3 }),
  })
  .map(({ asked, tips, senior, limits }) => {
    const money = { type: 'currency', currency: 'EUR', min: 0 };
    const [pay, tip, gift] = asked.map((amount) => ({
      quote: { type: 'reference', entity: 'quote' },
      amount,
    }));
    const payment = (amount) => ({ create: 'payment', set: { amount } });
    const role = (names) => ({
      kind: 'agent',
      grants: {
        'quote.read': 'record.customer == actor.user_name',
        ...Object.fromEntries(names.map((name) => [name, true])),
      },
    });
    return JSON.stringify({
      roles: {
        junior: role(actions),
        senior: role(senior),
        office: { kind: 'service', grants: { 'quote.*': true } },
      },
      entities: {
        quote: { fields: { customer: 'string', plan: 'string', cap: money } },
        payment: { fields: { amount: money } },
        gift: { fields: gift },
      },
      actions: {
        pay: { input: pay, effects: [payment('amount')] },
        tip: { input: tip, effects: tips.map(payment) },
      },
      limits: Object.fromEntries(limits.map((limit, at) => [`limit_${String(at)}`, limit])),
    });
  });

/** At each of five times in one day, takes all that it can by each action in turn. */
function play(text, roles, order) {
  const world = sandbox(text);
  for (const { id, ...input } of stored.quote)
    expect(world.as('system', 'office')('quote.create', input, { id }).outcome).toBe('allowed');
  const agent = world.as('ann', ...roles);
  let moved = 0;
  for (const hours of [1, 7, 7, 7, 2.5]) {
    world.advance(hours * hourMs);
    for (const action of order) {
      for (const [quote, amount] of [
        ['large', 100],
        ['large', 50],
        ['large', 50],
        ['small', 20],
      ]) {
        const { outcome, writes } = agent(action, { quote, amount: String(amount) });
        if (outcome === 'allowed') for (const { data } of writes) moved += Number(data.amount);
      }
    }
  }
  return moved;
}

test('all actions together move no more in a day than the summary states, and often exactly that', () => {
  const reached = { per_day: 0, in_total: 0 };
  const tokens = one(['junior'], ['senior'], ['junior', 'senior']);
  const orders = fc.shuffledSubarray(actions, { minLength: 3 });
  const property = fc.property(contracts, tokens, orders, (text, roles, order) => {
    const { contract } = compileContract([{ path: 'contract.yaml', text }]);
    fc.pre(contract !== undefined);
    const moved = play(text, roles, order);
    const [euros, ...others] = exposureOf(contract).summary.moves;
    expect(others).toEqual([]);
    for (const span of Object.keys(reached)) {
      const stated = valueOf(euros[span].bound).toNumber();
      expect(moved).toBeLessThanOrEqual(stated);
      if (moved === stated) reached[span]++;
    }
  });
  fc.assert(property, { seed: 6, numRuns: 200, endOnFailure: true });

  expect(reached.per_day).toBeGreaterThan(10);
  expect(reached.in_total).toBeGreaterThan(0);
}, 60_000);
