import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { CallStatus } from '../../../../src/store/calls/call-rows.js';
import { startPaymentsApi } from '../../../support/payments-api.js';
import { spawnService } from '../../../support/service.js';

const refunds = 500;
const kills = 4;
const clients = 12;

/** Every fifth refund asks for more than its charge. The service is killed as random refunds reach the stand-in. */
async function refundUnderFire(idempotent: boolean, seed: number) {
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const charges = Array.from({ length: refunds }, (_, n) => {
    return { id: `ch_${n}`, customer: 'customer', amount: 300, description: '' };
  });
  const api = await startPaymentsApi({ charges, idempotent });
  onTestFinished(() => api.close());
  const contract = (await api.contract()).replace('idempotent: true', `idempotent: ${idempotent}`);
  const first = await spawnService({ contract, env: api.env });
  onTestFinished(() => first.close());
  const { databaseUrl, issuer } = first;
  const token = await first.agent('customer');

  let running = Promise.resolve(first);
  const killAt = Array.from({ length: kills }, (_, n) => Math.ceil(90 * n + 20 + 60 * random()));
  let arrived = 0;
  api.fault = async ({ method }) => {
    if (method !== 'POST') return undefined;
    if (++arrived === killAt[0]) {
      killAt.shift();
      const victim = await running;
      running = victim.kill().then(() => spawnService({ contract, env: api.env, databaseUrl, issuer }));
      const next = running;
      onTestFinished(async () => (await next).close());
    }
    return { delayMs: 20 * random() };
  };

  const allowed = new Map<string, string>();
  const waiting = charges.map(({ id }, n) => ({ charge_id: id, amount: n % 5 === 4 ? '3.01' : '3.00' }));
  async function client() {
    for (let input = waiting.shift(); input; input = waiting.shift()) {
      const key = { 'idempotency-key': input.charge_id };
      const reply = await (
        await running
      )
        .call(token, 'POST', '/v1/proposals', { action: 'refund', input }, key)
        .catch(() => undefined);
      if (reply?.status === 200) allowed.set(input.charge_id, (reply.body.calls as [CallStatus])[0].id);
      else if (reply?.status !== 403) await sleep(20).then(() => waiting.unshift(input));
    }
  }
  await Promise.all(Array.from({ length: clients }, client));
  await vi.waitFor(
    async () => {
      expect(await first.sql(`SELECT id FROM calls WHERE state = 'queued'`)).toEqual([]);
    },
    { timeout: 60_000, interval: 200 },
  );
  expect(killAt).toEqual([]);
  expect([...allowed.keys()].sort()).toEqual(charges.flatMap(({ id }, n) => (n % 5 === 4 ? [] : id)).sort());
  const calls = await first.sql<{ id: string; state: string }>('SELECT id, state FROM calls');
  expect(calls.map(({ id }) => id).sort()).toEqual([...allowed.values()].sort());
  const sent = api.requests
    .filter(({ method }) => method === 'POST')
    .map(({ headers }) => headers['idempotency-key']);
  return { made: api.refunds, allowed, calls, sent };
}

test('killed during 500 refunds, an idempotent provider makes each allowed one once and no denied one', async () => {
  const { made, allowed, calls, sent } = await refundUnderFire(true, 20_261);
  expect(made.map(({ charge, idempotencyKey }) => [charge, idempotencyKey]).sort()).toEqual(
    [...allowed].sort(),
  );
  expect(calls.filter(({ state }) => state !== 'succeeded')).toEqual([]);
  expect(sent.length).toBeGreaterThan(made.length);
}, 180_000);

test('killed the same way, a call to any other provider is never repeated', async () => {
  const { made, calls, sent } = await refundUnderFire(false, 77_003);
  expect(new Set(sent).size).toBe(sent.length);
  const madeKeys = new Set(made.map(({ idempotencyKey }) => idempotencyKey));
  expect(
    calls.filter(({ id, state }) => state !== 'unknown' && !(state === 'succeeded' && madeKeys.has(id))),
  ).toEqual([]);
  expect(calls.filter(({ state }) => state === 'unknown').length).toBeGreaterThanOrEqual(kills);
}, 180_000);
