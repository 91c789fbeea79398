import { expect, onTestFinished, test } from 'vitest';
import { startTestService } from '../../../support/service.js';

const hourMs = 3_600_000;

test('a calendar window holds what was spent from its first millisecond, and nothing before', async () => {
  // A zone in which it is about noon, so that no day ends during the test.
  const hours = 12 - new Date().getUTCHours();
  const zone = `${hours < 0 ? '-' : '+'}${String(Math.abs(hours)).padStart(2, '0')}:00`;
  const startMs = new Date(Date.now() + hours * hourMs).setUTCHours(0, 0, 0, 0) - hours * hourMs;
  const contract = `
roles: { agent: { kind: agent, grants: { payment.create: true } } }
entities: { payment: { fields: { amount: { type: integer, min: 0 } } } }
limits:
  daily: { sum: payment.amount, per: actor.user_name, max: 100, window: { calendar: day, zone: '${zone}' } }`;
  const service = await startTestService({ contract });
  const pay = async (through, user, amount) =>
    (await through.propose(service.agent(user), 'payment.create', { amount })).status;
  onTestFinished(() => service.close());
  expect([await pay(service, 'early', 70), await pay(service, 'on time', 60)]).toEqual([200, 200]);
  for (const [total, atMs] of [
    [70, startMs - 1],
    [60, startMs],
  ])
    await service.sql(
      `UPDATE meter_readings SET at = '${new Date(atMs).toISOString()}' WHERE total = ${total}`,
    );

  // A second replica has cached no reading from before they were moved.
  const replica = await startTestService({
    contract,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
  });
  onTestFinished(() => replica.close());
  expect([await pay(replica, 'early', 100), await pay(replica, 'early', 1)]).toEqual([200, 403]);
  expect([await pay(replica, 'on time', 41), await pay(replica, 'on time', 40)]).toEqual([403, 200]);
});
