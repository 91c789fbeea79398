import { expect, onTestFinished, test } from 'vitest';
import { filesOf } from '../server/api/contracts/shop.js';
import { releasedContract, upgrade } from './release.js';

test('the first publish after an upgrade carries what the release stored through renames', async () => {
  const service = await upgrade();
  onTestFinished(service.close);
  const renamed = releasedContract
    .replace('  psp:', '  cards:')
    .replaceAll('psp.', 'cards.')
    .replace('daily: { sum: payment.amount,', 'budget: { sum: payment.amount, roles: [agent],');
  const files = filesOf(renamed);
  const published = await service.call(service.person('operator'), 'POST', '/v1/contracts', { files });
  expect(published.body).toMatchObject({ changed: true });

  const denials = async (action, input) => {
    const { body } = await service.propose(service.agent('ann'), action, input, { dry_run: true });
    return body.findings.filter(({ effect }) => effect === 'deny').map(({ rule }) => rule);
  };
  expect([
    await denials('payment.create', { quote: 'q2', amount: '899.90' }),
    await denials('payment.create', { quote: 'q2', amount: '899.91' }),
    await denials('refund', { charge_id: 'ch_1', amount: '220.00' }),
    await denials('refund', { charge_id: 'ch_1', amount: '220.01' }),
  ]).toEqual([[], ['budget'], [], ['draws_down']]);
});
