import { expect, test } from 'vitest';
import { carryBetween } from '../../../../src/core/contract/ledger/carry.js';
import { compile } from '../../../support/sandbox.js';

const contractOf = (action, field) =>
  compile(`
roles:
  agent: { kind: agent, grants: { ${action}: true, order.read: true } }
entities:
  order: { fields: { ${field}: integer } }
  payout: { fields: { amount: integer } }
actions:
  ${action}:
    input:
      order: { type: reference, entity: order }
      amount: { type: integer, min: 0, param_binding: { draws_down: order.${field} } }
    effects: [{ create: payout, set: { amount: amount } }]
limits:
  daily: { sum: ${action}.amount, per: actor.user_name, max: 500, window: 1d }
`);

// Ledgers are stored. A difference here needs a new format, and a way to read the old one.
test('a ledger has the form of format 1', async () => {
  const { ledger } = carryBetween(contractOf('refund', 'total'), contractOf('give_back', 'cap'));
  await expect(`${JSON.stringify(ledger, null, 2)}\n`).toMatchFileSnapshot('format-1.snap');
});
