import { expect, test } from 'vitest';
import { parseJson } from '../../../../src/core/values/parse.js';
import { largest, publishable } from './ledger.js';

function contractOf({
  connector = 'psp',
  operation = 'get_charge',
  output = 'amount',
  action = 'refund',
  url = 'https://psp.example',
  id = 'id',
  draws = true,
}) {
  return `
roles:
  agent: { kind: agent, grants: { ${action}: true } }
connectors:
  ${connector}:
    type: http
    url: ${url}
    operations:
      ${operation}:
        method: GET
        path: '/charges/{id}'
        input: { id: string }
        output: { id: { type: string, from: ${id} }, ${output}: { type: integer, from: amount } }
      pay_back: { method: POST, path: /refunds, input: { charge: string, amount: integer } }
actions:
  ${action}:
    input:
      charge_id: string
      amount: { type: integer, min: 0${draws ? `, param_binding: { draws_down: charge.${output} }` : ''} }
    facts:
      charge: { from: ${connector}.${operation}, with: { id: charge_id }, scope: true }
    effects: [{ call: ${connector}.pay_back, with: { charge: charge.id, amount: amount } }]
`;
}

function after(versions) {
  const world = publishable(contractOf({}));
  world.store.facts = (_, { id }) => parseJson(JSON.stringify({ id, reference: `r-${id}`, amount: 500 }));
  const refund = (action, amount, rest = {}) =>
    world.as('alice', 'agent')(action, { charge_id: 'c1', amount }, rest).outcome === 'allowed';
  expect(refund('refund', 300)).toBe(true);
  const restarts = versions.flatMap((version) => world.publish(contractOf(version)));
  const { action = 'refund' } = versions.at(-1);
  return { restarts, left: largest((amount) => refund(action, amount, { dry_run: true })) };
}

const renamed = { connector: 'cards', operation: 'charge', output: 'paid', action: 'give_back' };

test.each([
  ['the connector is renamed', [{ connector: 'cards' }]],
  ['the operation is renamed', [{ operation: 'charge' }]],
  ['the output is renamed', [{ output: 'paid' }]],
  ['the connector is renamed and moves', [{ connector: 'cards', url: 'https://cards.example' }]],
  ['everything is renamed at once', [renamed]],
  ['it is removed, and comes back under other names', [{ draws: false }, renamed]],
  ['it is renamed and named back', [renamed, {}]],
])('what was drawn on a fact stays drawn when %s', (_, versions) => {
  expect(after(versions)).toEqual({ restarts: [], left: 200 });
});

test.each([
  ['its id is read from elsewhere', 'psp.get_charge.amount', { id: 'reference' }],
  ['nothing of it is recognised', 'cards.charge.paid', { ...renamed, url: 'https://cards.example' }],
])('a total on a fact would restart when %s', (_, name, version) => {
  expect(after([version]).restarts).toEqual([name]);
});
