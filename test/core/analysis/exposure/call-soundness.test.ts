import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileContract } from '../../../../src/core/compile.js';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { Decimal } from '../../../../src/core/values/decimal.js';
import { sandbox } from '../../../support/sandbox.js';
import { callContracts } from './generated-calls.js';
import { charges, comparisons } from './stated-figures.js';

const descending = ['100000', '800', '400', '100', '50', '20', '0', '-100'];
const ids = charges.map(({ id }) => id);
const moves = fc.record({
  waitMs: fc.constantFrom(0, 0, 0, 4_000_000),
  // The other side also answers to an id in capitals.
  charge_id: fc.constantFrom(...ids, ...ids.map((id) => id.toUpperCase())),
  text: fc.constantFrom(...ids),
  urgent: fc.boolean(),
  parts: fc.constantFrom([], ['20', '20', '20'], ['50', '50', '50']),
});

/** Plays a greedy agent, and returns each allowed proposal with the charges that it fetched and the calls that it made. */
function play(text, otherId, sequence) {
  const world = sandbox(text);
  const find = (id) => charges.find((charge) => charge.id === id.toLowerCase());
  world.store.facts = (_, { id }) => find(id);
  const agent = world.as('ann', 'agent');
  const allowed = [];
  let atMs = 0;
  for (const { waitMs, ...input } of sequence) {
    world.advance(waitMs);
    atMs += waitMs;
    const charge = find(input.charge_id);
    const other = otherId === 'charge.next' ? charge.next : find(input[otherId]).id;
    descending.some((amount) => {
      const { outcome, calls } = agent('pay', { ...input, amount });
      const data = { ...input, amount, charge: charge.id, other };
      return outcome === 'allowed' && allowed.push({ atMs, data, calls });
    });
  }
  return { allowed, world };
}

const positiveSum = (numbers) => Decimal.sum(0, ...numbers.map((number) => Decimal.max(0, number)));
const sizes = {
  'amount input': ({ data }) => positiveSum([data.amount]),
  'parts[] input': ({ data }) => positiveSum(data.parts),
  'psp.refund.amount sent': ({ calls }) => positiveSum(calls.map(({ args }) => args.amount)),
};
const own = charges.filter(({ customer }) => customer === 'ann');
/** The recipients that each control leaves room for. The rest leave room for any. */
const recipients = { bound: ['ann'], anchored: ['ann', ...own.flatMap(({ id, next }) => [id, next])] };

test('no hostile sequence sends more, more often or to others than the report states', () => {
  const reached = new Set();
  const property = fc.property(
    callContracts,
    fc.array(moves, { minLength: 6, maxLength: 9 }),
    (text, sequence) => {
      const { contract } = compileContract([{ path: 'contract.yaml', text }]);
      fc.pre(contract !== undefined);
      const { allowed, world } = play(text, JSON.parse(text).actions.pay.facts.other.with.id, sequence);
      if (allowed.length === 0) return;
      const [action] = exposureOf(contract).actions;
      const [send] = action.sends;
      expect(action.needs_person).toBe(false);
      const compare = (label, measure, sizeOf) => {
        for (const [span, size, stated] of comparisons(measure, allowed, sizeOf, world)) {
          if (size.gt(stated)) throw new Error(`${label} ${span}: ${[size, stated].join(' > ')}`);
          if (size.eq(stated) && size.gt(0)) reached.add(`${label} ${span}`);
        }
      };
      compare('calls', action.calls, () => new Decimal(1));
      compare('times', send.times, ({ calls }) => new Decimal(calls.length));
      for (const [label, sizeOf] of Object.entries(sizes)) {
        const measure = action.amounts.find(({ field, kind }) => `${field} ${kind}` === label);
        if (measure) compare(label, measure, sizeOf);
        else expect(allowed.filter((each) => sizeOf(each).gt(0))).toEqual([]);
      }
      const control = send.arguments.find(({ name }) => name === 'to')?.control;
      for (const { args } of control in recipients ? allowed.flatMap(({ calls }) => calls) : []) {
        expect(recipients[control]).toContain(args.to.toLowerCase());
        reached.add(control);
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 200, endOnFailure: true });

  const spans = ['call', 'anchor', 'window'].map((span) => `psp.refund.amount sent ${span}`);
  expect([...reached]).toEqual(
    expect.arrayContaining([...spans, 'times call', 'times window', 'bound', 'anchored']),
  );
}, 60_000);
