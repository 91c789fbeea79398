import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../../support/sandbox.js';

const refunds = readFileSync('contracts/refunds/refunds.yaml', 'utf8');

function shop(text = refunds) {
  const box = sandbox(text);
  const charges = new Map<string, unknown>([
    ['small', { id: 'small', customer: 'alice', amount: '10000', amount_refunded: '0' }],
    ['large', { id: 'large', customer: 'alice', amount: '90000', amount_refunded: '0' }],
    ['bobs', { id: 'bobs', customer: 'bob', amount: '10000', amount_refunded: '0' }],
  ]);
  const fetched = [];
  box.store.facts = (_, { id }) => {
    fetched.push(id);
    return charges.get(id);
  };
  const agent = box.as('alice', 'agent');
  const refund = (charge_id, amount) => agent('refund', { charge_id, amount });
  return { ...box, charges, fetched, agent, refund };
}

test('an allowed refund commits one call, with the id that the other side gave', () => {
  const { refund, charges } = shop();
  charges.set('SMALL', charges.get('small'));
  expect(refund('SMALL', '40.5').calls).toEqual([
    { id: expect.any(String), operation: 'psp.refund', args: { charge: 'small', amount: '40.5' } },
  ]);
});

test('a fact that is out of scope, missing or misshapen is denied in the same words', () => {
  const { refund, charges } = shop();
  const foreign = refund('bobs', '1000');
  expect(foreign.found).toEqual(['param_binding fact charge']);
  charges.delete('bobs');
  expect(refund('bobs', '1000').findings).toEqual(foreign.findings);
  charges.set('bobs', { id: 'bobs', customer: 'alice', amount: 'much', amount_refunded: '0' });
  expect(refund('bobs', '1000').findings).toEqual(foreign.findings);
});

test('nothing is fetched without the grant, for input that does not fit, or while frozen', () => {
  const { as, person, refund, fetched } = shop();
  expect(as('alice', 'finance')('refund', { charge_id: 'small', amount: '1' }).outcome).toBe('denied');
  expect(refund('small', '-1').outcome).toBe('denied');
  person('olga', 'operator').freeze({ actor: 'alice' });
  expect(refund('small', '1').findings.map(({ rule }) => rule)).toEqual(['frozen']);
  expect(fetched).toEqual([]);
});

test('an approval fetches again, and only then is the call made', () => {
  const { refund, person, charges, fetched } = shop();
  const [first, second] = [refund('large', '600'), refund('large', '601')];
  expect([first.outcome, first.calls ?? []]).toEqual(['pending', []]);
  const finance = person('fiona', 'finance');

  charges.set('large', { id: 'large', customer: 'bob', amount: '90000', amount_refunded: '0' });
  const refused = finance.approve(first);
  expect([refused.outcome, refused.calls ?? []]).toEqual(['denied', []]);
  charges.set('large', { id: 'large', customer: 'alice', amount: '90000', amount_refunded: '0' });
  expect(finance.approve(second).calls).toMatchObject([{ args: { charge: 'large', amount: '601' } }]);
  expect(fetched).toHaveLength(4);
});

test('refunds of one charge share a total, under any spelling of its id', () => {
  const { refund, charges } = shop();
  charges.set('SMALL', charges.get('small'));
  expect(refund('small', '60').outcome).toBe('allowed');
  const over = refund('SMALL', '40.01');
  expect([over.found, over.calls ?? []]).toEqual([['limit draws_down amount'], []]);
  expect(refund('SMALL', '40').outcome).toBe('allowed');
  expect(refund('large', '100').outcome).toBe('allowed');
});

test('two held refunds cannot both be approved past the charge', () => {
  const { refund, person } = shop();
  const held = [refund('large', '600'), refund('large', '601')];
  expect(held.map((each) => person('fiona', 'finance').approve(each).outcome)).toEqual(['allowed', 'denied']);
});

const callsAlone = `
roles: { agent: { kind: agent, grants: { close: true } } }
connectors:
  desk:
    type: http
    url: https://desk.example
    operations: { close: { method: DELETE, path: '/tickets/{id}', input: { id: string } } }
actions:
  close:
    input: { ids: { type: list, items: string, max_length: 101 } }
    effects: [{ call: desk.close, for_each: ids, with: { id: item } }]
limits:
  closing: { count: close, per: actor.user_name, max: 20, window: 1h }
`;

test.each([
  ['no limit', (text) => text.replace(/limits:[^]*/, '')],
  ['an observed limit', (text) => text.replace('window: 1h', 'window: 1h, effect: observe')],
  ['a limit whose key the agent chooses', (text) => text.replace('actor.user_name', 'size(input.ids)')],
])('a DELETE call with %s does not compile', (_, change) => {
  expect(() => sandbox(change(callsAlone))).toThrow(/unlimited_delete[^]*desk.close/);
});

test('a DELETE call that needs approval needs no limit, and its approver is told what the agent wrote', () => {
  const gated = callsAlone
    .replace(/limits:[^]*/, '    checks: { ask: { assert: "false", effect: confirm, approvers: [user] } }')
    .replace('for_each', 'when: approved, for_each');
  const { held } = shop(gated).agent('close', { ids: ['t1'] });
  expect(held.calls).toMatchObject([{ args: { id: 't1' }, untrusted: { id: 'agent' } }]);
});

test.each(['..', '.', '', '../keys', 'a/b', 'a\\b', '%2e%2e', '..;x'])('the path segment %j denies', (id) => {
  const { refund, fetched } = shop();
  expect(refund(id, '1').found).toEqual(['param_binding fact charge']);
  expect(fetched).toEqual([]);
  const closing = shop(callsAlone).agent('close', { ids: ['1', id] });
  expect([closing.found, closing.calls ?? []]).toEqual([['check effect'], []]);
});

test('an action of calls alone makes up to 100, each with its own key', () => {
  const { agent } = shop(callsAlone);
  const ids = Array.from({ length: 101 }, (_, at) => `t${at}`);
  expect(agent('close', { ids }).outcome).toBe('denied');
  const { calls, writes } = agent('close', { ids: ids.slice(1) });
  expect([new Set(calls.map(({ id }) => id)).size, writes]).toEqual([100, []]);
});
