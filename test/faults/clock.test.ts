import { expect, it, onTestFinished, vi } from 'vitest';
import { createTestDatabase } from '../support/database.js';
import { installMovableClock } from '../support/movable-clock.js';
import { startPaymentsApi } from '../support/payments-api.js';
import { startTestService } from '../support/service.js';

it("sends calls while the database's clock is behind the log's time", async () => {
  const api = await startPaymentsApi({
    charges: [{ id: 'ch', customer: 'ann', amount: 1000, description: '' }],
  });
  onTestFinished(() => api.close());
  const { url } = await createTestDatabase();
  const setClockLag = await installMovableClock(url);
  const service = await startTestService({ databaseUrl: url, contract: await api.contract(), env: api.env });
  onTestFinished(() => service.close());

  await setClockLag('1 hour');
  const reply = await service.propose(service.agent('ann'), 'refund', { charge_id: 'ch', amount: 5 });
  expect(reply.body.outcome).toBe('allowed');
  await expect.poll(() => api.refunds, { timeout: 15_000 }).toHaveLength(1);
});

it("stops trusting a withdrawn key although the replica's clock is set back", async () => {
  const service = await startTestService();
  onTestFinished(() => service.close());
  const token = service.agent('ann');
  const status = async () => (await service.call(token, 'GET', '/v1/records/payment')).status;
  expect(await status()).toBe(200);

  service.issuer.rotate();
  service.issuer.withdraw();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await status()).toBe(401);
});
