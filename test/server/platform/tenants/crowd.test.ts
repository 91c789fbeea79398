import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signLocalToken } from '../../../../src/server/platform/identity/local-token.js';
import { startTestService, type TestServiceOptions } from '../../../support/service.js';
import { company, openCount, payments, schemaOf, tenantEnv } from './company.js';

async function start(options: TestServiceOptions = {}) {
  const service = await startTestService({
    contract: payments,
    ...options,
    env: { ...tenantEnv, ...options.env },
  });
  onTestFinished(() => service.close());
  return service;
}

test('more stalled tenants than there are connections hold up no other', { timeout: 180_000 }, async () => {
  const service = await start({ tenantTiming: { idleMs: 180_000 } });
  const names = Array.from({ length: 14 }, (_, at) => `stalled ${at}`);
  for (const name of [...names, 'acme']) await company(service, name).pay(1);
  const heads = [];
  for (const name of names) heads.push(`${await schemaOf(service, name)}.log_head`);

  const holder = new pg.Client(service.databaseUrl);
  await holder.connect();
  await holder.query(`BEGIN; LOCK ${heads.join(', ')} IN EXCLUSIVE MODE`);
  const stalled = names.map((name) => company(service, name).pay(1));
  const waitingSql = `SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' ORDER BY query_start`;
  await vi.waitFor(async () => expect((await service.sql(waitingSql)).length).toBeGreaterThan(6), 5000);
  const [first] = await service.sql(waitingSql);

  for (const name of ['acme', 'home']) expect((await company(service, name).pay(1)).status).toBe(200);
  // They were served before any wait for a lock had timed out.
  expect(await service.sql(waitingSql)).toContainEqual(first);
  await holder.end();
  const statuses = (await Promise.all(stalled)).map(({ status }) => status);
  for (const [at, name] of names.entries()) {
    expect([200, 503]).toContain(statuses[at]);
    expect((await company(service, name).pay(1)).status).toBe(200);
    expect(await company(service, name).items('records/payment')).toHaveLength(statuses[at] === 200 ? 3 : 2);
  }
});

test('a replica keeps no more tenants open than its maximum, and closes none that is in use', async () => {
  const service = await start({
    env: { COUNTERSIGN_MAX_OPEN_TENANTS: '2' },
    tenantTiming: { minOpenMs: 0, roomWaitMs: 60_000, idleMs: 60_000 },
  });
  const patient = company(service, 'patient');
  const { id } = (await patient.pay(150)).body;
  const waiting = service.call(patient.agent, 'GET', `/v1/proposals/${id}?wait=30`);
  await Promise.all(
    ['a', 'b', 'c', 'd'].map(async (name) => {
      expect((await company(service, name).pay(1)).status).toBe(200);
      expect(await openCount(service)).toBeLessThanOrEqual(2);
    }),
  );
  await patient.call('POST', `/v1/proposals/${id}/approve`);
  expect((await waiting).body.outcome).toBe('allowed');
  expect(await company(service, 'a').items('records/payment')).toHaveLength(1);
});

test('while every open tenant is in use, one more is told to come back', async () => {
  const service = await start({
    env: { COUNTERSIGN_MAX_OPEN_TENANTS: '1' },
    tenantTiming: { minOpenMs: 0, roomWaitMs: 100 },
  });
  const [patient, acme] = [company(service, 'patient'), company(service, 'acme')];
  const { id } = (await patient.pay(150)).body;
  const waiting = service.call(patient.agent, 'GET', `/v1/proposals/${id}?wait=30`);
  const refused = await acme.pay(1);
  expect([refused.body.code, refused.headers.get('retry-after')]).toEqual(['overloaded', '1']);
  await patient.call('POST', `/v1/proposals/${id}/approve`);
  await waiting;
  expect((await acme.pay(1)).status).toBe(200);
});

const localEnv = {
  COUNTERSIGN_ISSUER: '',
  COUNTERSIGN_AUDIENCE: '',
  COUNTERSIGN_JWKS_URL: '',
  COUNTERSIGN_HUMAN_CLIENTS: '',
};

async function freezeAll(service: Awaited<ReturnType<typeof start>>, subject: string, tenant: string) {
  const { token } = await signLocalToken(service.dataDir, {
    subject,
    roles: ['admin'],
    tenant,
    lifetimeSeconds: 600,
  });
  return service.call(token, 'POST', '/v1/freezes', { all: true });
}

test("a command's --tenant must name a tenant that exists", async () => {
  const service = await start({ env: localEnv });
  expect((await freezeAll(service, 'countersign-cli:ada', 'acme')).body.detail).toContain('no such tenant');
  expect(await service.sql('SELECT FROM tenants')).toEqual([]);
  expect((await freezeAll(service, 'ada', 'acme')).status).toBe(200);
  expect((await freezeAll(service, 'countersign-cli:ada', 'acme')).status).toBe(200);

  const single = await start({
    env: { ...localEnv, COUNTERSIGN_TENANT_CLAIM: '', COUNTERSIGN_HOME_TENANT: '' },
  });
  expect((await freezeAll(single, 'countersign-cli:ada', 'acme')).body.detail).toContain('has no tenants');
});
