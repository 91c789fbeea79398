import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileContract } from '../../../../src/core/compile.js';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { Decimal } from '../../../../src/core/values/decimal.js';
import { sandbox } from '../../../support/sandbox.js';
import { contracts } from './generated-contract.js';
import { comparisons, stored } from './stated-figures.js';

const descending = ['100000', '800', '400', '200', '120', '100', '50', '20', '10', '0', '-20', '-100000'];

const moves = fc.record({
  kind: fc.constantFrom('create', 'create', 'create', 'update', 'update', 'lower', 'forge', 'wait'),
  pick: fc.nat(11),
  units: fc.constantFrom('0', '5', '5', '1000', '-1000'),
  urgent: fc.boolean(),
});

/** Plays a greedy agent, and returns every write of a payment that was committed. */
function play(text, roles, sequence) {
  const world = sandbox(text);
  for (const entity of ['plan', 'quote']) {
    for (const { id, ...input } of stored[entity]) {
      expect(world.as('system', 'office')(`${entity}.create`, input, { id }).outcome).toBe('allowed');
    }
  }
  const agent = world.as('ann', ...roles);
  const quotes = stored.quote.map(({ id }) => id);
  const committed = [];
  let nowMs = 0;
  const attempt = (action, input, id) => {
    const { outcome, writes } = agent(action, input, { id });
    if (outcome === 'allowed') committed.push({ action, atMs: nowMs, ...writes[0] });
    return outcome === 'allowed';
  };
  sequence.forEach(({ kind, pick, units, urgent }, at) => {
    const quote = quotes[pick % quotes.length];
    const rest = { quote, units, urgent, memo: `memo ${String(at)}` };
    const id = committed.at(-1 - (pick % 2))?.id;
    if (kind === 'wait') {
      world.advance((pick + 1) * 600_000);
      nowMs += (pick + 1) * 600_000;
    } else if (kind === 'forge') {
      agent('quote.update', { customer: 'ann' }, { id: 'foreign' });
      agent('quote.update', { cap: '100000' }, { id: quote });
      const made = agent('quote.create', { customer: 'ann', plan: 'p', cap: '100000' });
      if (made.outcome === 'allowed') quotes.push(made.id);
    } else if (kind === 'create') {
      descending.some((amount) => attempt('payment.create', { ...rest, amount }));
    } else if (id !== undefined) {
      if (kind === 'lower')
        descending.toReversed().some((amount) => attempt('payment.update', { amount }, id));
      attempt('payment.update', { quote, units, urgent }, id);
      attempt('payment.update', { units, urgent }, id);
      descending.some((amount) => attempt('payment.update', { amount }, id));
    }
  });
  return { committed, world };
}

test('no hostile sequence moves more than the report states, and many move exactly that', () => {
  const reached = { call: 0, anchor: 0, window: 0, total: 0, 'writes window': 0 };
  const numRuns = 150;
  const tokens = fc.constantFrom(['junior'], ['junior'], ['junior', 'senior'], ['senior']);
  const sequences = fc.array(moves, { minLength: 8, maxLength: 12 });
  const property = fc.property(contracts, tokens, sequences, (text, roles, sequence) => {
    const { contract } = compileContract([{ path: 'contract.yaml', text }]);
    fc.pre(contract !== undefined && roles.every((role) => contract.roles.has(role)));
    const { committed, world } = play(text, roles, sequence);
    const { actions } = exposureOf(contract);
    const exact = new Set();
    for (const name of ['payment.create', 'payment.update']) {
      const writes = committed.filter(({ action }) => action === name);
      if (writes.length === 0) continue;
      const action = actions.find((each) => each.action === name);
      expect(action.needs_person).toBe(false);
      const compare = (label, measure, sizeOf) => {
        for (const [span, moved, stated] of comparisons(measure, writes, sizeOf, world)) {
          if (moved.gt(stated)) throw new Error(`${name} ${label} ${span}: ${[moved, stated].join(' > ')}`);
          if (moved.eq(stated) && moved.gt(0)) exact.add(label === 'amount' ? span : `${label} ${span}`);
        }
      };
      compare('writes', action.writes, () => new Decimal(1));
      for (const field of ['amount', 'units']) {
        const rise = ({ data, before }) => Decimal.max(0, Decimal.sub(data[field], before?.[field] ?? 0));
        const measure = action.amounts.find((each) => each.field === field);
        if (measure) compare(field, measure, rise);
        else expect(writes.filter((write) => rise(write).gt(0))).toEqual([]);
      }
    }
    for (const span of Object.keys(reached)) if (exact.has(span)) reached[span]++;
  });
  fc.assert(property, { seed: 3, numRuns, endOnFailure: true });

  expect(reached.call / numRuns).toBeGreaterThan(0.3);
  expect(reached.anchor / numRuns).toBeGreaterThan(0.1);
  for (const count of Object.values(reached)) expect(count / numRuns).toBeGreaterThan(0.02);
}, 60_000);
