import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decideRequest } from '../../../../src/core/decision/request.js';
import { State } from '../../../../src/core/decision/state/state.js';
import { instantAt } from '../../../../src/core/values/instant.js';
import { sandbox } from '../../../support/sandbox.js';

const all = (entity) =>
  ['create', 'read', 'update', 'delete'].map((operation) => `${entity}.${operation}: true`);
const drawing = `{ fields: { quote: { type: reference, entity: quote }, amount: { type: currency, param_binding: { draws_down: quote.cap } } } }`;
const contract = `
roles:
  admin: { kind: service, grants: { ${['quote', 'payment', 'fee'].flatMap(all).join(', ')} } }
entities:
  quote: { fields: { cap: { type: currency }, parent: { type: reference, entity: quote, optional: true } } }
  payment: ${drawing}
  fee: ${drawing}
`;

function start(cap = 100) {
  const act = sandbox(contract).as('root', 'admin');
  for (const id of ['q', 'other']) act('quote.create', { cap }, { id });
  return { act, pay: (amount, entity = 'payment') => act(`${entity}.create`, { quote: 'q', amount }) };
}

test('the total is exact to the cent, and shared by every field that draws on the anchor', () => {
  const { pay } = start('0.30');
  expect([pay(0.1), pay(0.2, 'fee'), pay(0)].flatMap((each) => each.found)).toEqual([]);
  expect(pay('0.01').found).toEqual(['limit draws_down amount']);
});

test('a negative amount, a decrease and a delete give nothing back', () => {
  const { act, pay } = start();
  const { id } = pay(100);
  expect(pay(-50).found).toEqual(['limit draws_down amount']);
  expect(act('payment.update', { amount: 1 }, { id }).outcome).toBe('allowed');
  expect(act('payment.update', { amount: 2 }, { id }).outcome).toBe('denied');
  expect(act('payment.delete', {}, { id }).outcome).toBe('allowed');
  expect(pay(1).outcome).toBe('denied');
});

test('the reference cannot move', () => {
  const { act, pay } = start();
  expect(act('payment.update', { quote: 'other' }, { id: pay(1).id }).found).toEqual([
    'param_binding immutable_after_set quote',
  ]);
});

test('the anchor cannot go below the total, even by being deleted and made again', () => {
  const { act, pay } = start();
  const { id } = pay(60);
  expect(act('quote.update', { cap: '59.99' }, { id: 'q' }).found).toEqual(['limit draws_down cap']);
  expect(act('quote.update', { cap: 60 }, { id: 'q' }).outcome).toBe('allowed');
  expect(act('quote.delete', {}, { id: 'q' }).found).toEqual(['check referenced id']);
  act('payment.delete', {}, { id });
  expect(act('quote.delete', {}, { id: 'q' }).outcome).toBe('allowed');
  expect(act('quote.create', { cap: 10 }, { id: 'q' }).found).toEqual(['limit draws_down cap']);
});

test('a record that only refers to itself can be deleted', () => {
  const { act } = start();
  expect(act('quote.update', { parent: 'q' }, { id: 'q' }).outcome).toBe('allowed');
  expect(act('quote.delete', {}, { id: 'q' }).outcome).toBe('allowed');
});

test('a payment asks for its anchor and its total in one round', () => {
  const { store, as } = sandbox(contract);
  const proposal = { action: 'payment.create', input: { quote: 'q', amount: '1' }, unset: [], dryRun: false };
  const request = { kind: 'propose', identity: as('root', 'admin').identity, proposal };
  const { missing } = decideRequest(store.contract, request, new State(), {
    now: instantAt(0),
    newId: () => 'x',
  });
  expect([...new Map(missing.keys.map(({ table, key }) => [key, table])).values()]).toEqual([
    'inboxes',
    'records',
    'totals',
  ]);
});

test('an increase is allowed exactly when all increases so far leave room for it', () => {
  const steps = fc.array(fc.tuple(fc.option(fc.nat(5)), fc.integer({ min: -10, max: 60 })), {
    maxLength: 25,
  });
  const property = fc.property(steps, (sequence) => {
    const { act, pay } = start();
    const payments = [];
    let drawn = 0;
    for (const [index, amount] of sequence) {
      const target = payments[index];
      const increase = Math.max(amount - (target?.amount ?? 0), 0);
      const decision = target ? act('payment.update', { amount }, { id: target.id }) : pay(amount);
      expect(decision.outcome).toBe(amount >= 0 && drawn + increase <= 100 ? 'allowed' : 'denied');
      if (decision.outcome === 'denied') continue;
      drawn += increase;
      if (target) target.amount = amount;
      else payments.push({ id: decision.id, amount });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a bound amount cannot draw on an anchor that has left the scope', () => {
  const world = sandbox(`
roles:
  admin: { kind: service, grants: { quote.create: true, quote.update: true } }
  bot: { kind: agent, grants: { quote.read: record.open, line.create: true, line.update: { fields: [count] } } }
entities:
  quote: { fields: { open: { type: boolean }, cap: { type: integer } } }
  line:
    fields:
      quote: { type: reference, entity: quote }
      count: { type: integer }
      amount: { type: integer, param_binding: { bind: count * 10, draws_down: quote.cap } }
`);
  const [admin, bot] = [world.as('root', 'admin'), world.as('alice', 'bot')];
  admin('quote.create', { open: true, cap: 500 }, { id: 'q' });
  const { id } = bot('line.create', { quote: 'q', count: 1 });
  admin('quote.update', { open: false }, { id: 'q' });
  expect(bot('line.update', { count: 50 }, { id }).found).toEqual(['param_binding reference quote']);
});
