import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileContract } from '../../../../src/core/compile.js';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { Decimal } from '../../../../src/core/values/decimal.js';
import { sandbox } from '../../../support/sandbox.js';
import { actionContracts } from './generated-actions.js';
import { comparisons, stored } from './stated-figures.js';

const descending = ['100000', '800', '400', '120', '100', '50', '20', '0', '-100'];
const moves = fc.record({
  kind: fc.constantFrom('pay', 'pay', 'pay', 'pay', 'refund', 'forge', 'wait'),
  pick: fc.nat(11),
  urgent: fc.boolean(),
  parts: fc.constantFrom([], ['20', '20', '20'], ['50', '50', '50'], ['20', '800'], ['-100', '20']),
});

/** Plays a greedy agent, and returns every call of `pay` that was committed. */
function play(text, sequence) {
  const world = sandbox(text);
  for (const [entity, records] of Object.entries(stored)) {
    for (const { id, ...input } of records.toReversed()) {
      const more =
        entity === 'quote' ? { state: 'open', ...(id === 'foreign' ? {} : { next: 'foreign' }) } : {};
      const { outcome } = world.as('system', 'office')(`${entity}.create`, { ...input, ...more }, { id });
      expect(outcome).toBe('allowed');
    }
  }
  const agent = world.as('ann', 'agent');
  const quotes = stored.quote.map(({ id }) => id);
  const calls = [];
  let nowMs = 0;
  for (const { kind, pick, urgent, parts } of sequence) {
    const quote = quotes[pick % quotes.length];
    if (kind === 'wait') {
      world.advance((pick + 1) * 600_000);
      nowMs += (pick + 1) * 600_000;
    } else if (kind === 'forge') {
      const { outcome, writes } = agent('forge', { quote });
      if (outcome === 'allowed') quotes.push(...writes.map(({ id }) => id).filter((id) => id !== 'ann'));
    } else {
      (kind === 'pay' ? descending : descending.toReversed()).some((amount) => {
        const data = { quote, amount, urgent, parts };
        const { outcome, writes } = agent('pay', data);
        return outcome === 'allowed' && calls.push({ atMs: nowMs, data, writes });
      });
    }
  }
  return { calls, world };
}

const positiveSum = (numbers) => Decimal.sum(0, ...numbers.map((number) => Decimal.max(0, number)));
const moved = (name, field, sign) => (call) =>
  positiveSum(
    call.writes
      .filter(({ entity }) => entity === name)
      .map(({ data, before }) => Decimal.sub(data[field], before?.[field] ?? 0).times(sign)),
  );
const sizes = {
  'amount input': ({ data }) => positiveSum([data.amount]),
  'parts[] input': ({ data }) => positiveSum(data.parts),
  'payment.amount increase': moved('payment', 'amount', 1),
  'wallet.balance increase': moved('wallet', 'balance', 1),
  'wallet.balance decrease': moved('wallet', 'balance', -1),
};

test('no hostile sequence of named actions moves more than the report states, and many move exactly that', () => {
  const reached = new Map();
  const sequences = fc.array(moves, { minLength: 8, maxLength: 12 });
  const property = fc.property(actionContracts, sequences, (text, sequence) => {
    const { contract } = compileContract([{ path: 'contract.yaml', text }]);
    fc.pre(contract !== undefined);
    const { calls, world } = play(text, sequence);
    if (calls.length === 0) return;
    const action = exposureOf(contract).actions.find((each) => each.action === 'pay');
    expect(action.needs_person).toBe(false);
    const exact = new Set();
    const compare = (label, measure, sizeOf) => {
      for (const [span, size, stated] of comparisons(measure, calls, sizeOf, world)) {
        if (size.gt(stated)) throw new Error(`${label} ${span}: ${[size, stated].join(' > ')}`);
        if (size.eq(stated) && size.gt(0)) exact.add(`${label} ${span}`);
      }
    };
    compare('calls', action.calls, () => new Decimal(1));
    compare('writes', action.writes, ({ writes }) => new Decimal(writes.length));
    for (const [label, sizeOf] of Object.entries(sizes)) {
      const measure = action.amounts.find(({ field, kind }) => `${field} ${kind}` === label);
      if (measure) compare(label, measure, sizeOf);
      else expect(calls.filter((call) => sizeOf(call).gt(0))).toEqual([]);
    }
    for (const label of exact) reached.set(label, (reached.get(label) ?? 0) + 1);
  });
  fc.assert(property, { seed: 4, numRuns: 300, endOnFailure: true });

  for (const label of ['amount input', 'payment.amount increase'])
    for (const span of ['call', 'anchor', 'window'])
      expect(reached.get(`${label} ${span}`)).toBeGreaterThan(0);
  for (const label of ['calls window', 'writes call', 'parts[] input call', 'wallet.balance decrease call'])
    expect(reached.get(label)).toBeGreaterThan(0);
}, 60_000);
