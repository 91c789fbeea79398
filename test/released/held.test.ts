import { expect, onTestFinished, test } from 'vitest';
import { saved, upgrade } from './release.js';

test('a proposal that 0.1.0 held is not held a second time, and can be rejected and then found', async () => {
  const service = await upgrade();
  onTestFinished(() => service.close());
  const id = saved.proposals.heldRecord;
  const finance = service.person('finance');
  const [{ action, input }] = (await service.call(finance, 'GET', `/v1/approvals?id=${id}`)).body.items;
  const again = () => service.propose(service.agent('ann'), action, input);
  expect(await again()).toMatchObject({ status: 202, body: { id } });

  await service.call(finance, 'POST', `/v1/proposals/${id}/reject`, { reason: 'No.' });
  expect(await again()).toMatchObject({ status: 403, body: { reason: 'No.' } });
  const { body } = await service.call(service.person('auditor'), 'POST', '/v1/denials/search', {
    value: input.amount,
  });
  expect(body.items.map(({ decision }) => decision)).toContain(id);
});
