import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { spawnService, startTestService } from '../../../support/service.js';
import { company, openCount, payments, quickly, schemaOf, tenantEnv } from './company.js';

const renamed = (from: string, to: string) =>
  payments.replace('org: { type: string,', `${to}: { renamed_from: ${from}, type: string,`);
const capped = payments.replace('min: 0', 'min: 0, max: 10');

async function start(options = {}) {
  const service = await startTestService({
    contract: payments,
    env: tenantEnv,
    tenantTiming: quickly,
    ...options,
  });
  onTestFinished(() => service.close());
  return service;
}

test("a publish migrates every tenant's records, or is refused for all", async () => {
  const service = await start();
  const [home, acme, globex] = [
    company(service, 'home'),
    company(service, 'acme'),
    company(service, 'globex'),
  ];
  await Promise.all([acme.pay(5), globex.pay(50)]);
  expect((await acme.publish(payments)).body.code).toBe('forbidden');

  expect((await home.publish(capped)).body).toMatchObject({ code: 'records_do_not_fit', tenant: 'globex' });
  for (const each of [home, acme]) expect((await each.pay(50)).status).toBe(200);

  const { body } = await home.publish(renamed('org', 'company'));
  expect(body.migration).toMatchObject({ changed: [{ entity: 'payment', records: 4 }] });
  expect(await globex.items('records/payment')).toMatchObject([{ data: { company: 'globex' } }]);
  expect((await globex.pay(1)).body.contract).toBe(body.id);
  expect((await company(service, 'newcomer').pay(1)).body.contract).toBe(body.id);
});

test('a publish that is killed between the home log and a tenant is finished by the next replica', async () => {
  const first = await spawnService({ contract: payments, env: tenantEnv });
  onTestFinished(() => first.close());
  await company(first, 'acme').pay(5);
  const schema = await schemaOf(first, 'acme');
  const holder = new pg.Client(first.databaseUrl);
  await holder.connect();
  await holder.query(`BEGIN; SELECT FROM ${schema}.log_head FOR UPDATE`);
  const publishing = company(first, 'home')
    .publish(renamed('org', 'company'))
    .catch(() => 'killed');
  await vi.waitFor(async () => expect(await first.sql('SELECT FROM activations')).toHaveLength(2), 10_000);
  await first.kill();
  await holder.end();
  expect(await publishing).toBe('killed');

  const service = await start({ databaseUrl: first.databaseUrl });
  expect(await service.sql(`SELECT data FROM ${schema}.records`)).toMatchObject([
    { data: { company: 'acme' } },
  ]);
});

/** acme stores a payment that is over the new cap, after the trial and before the activation. */
async function publishOvertaken(options = {}) {
  const service = await start(options);
  const [home, acme] = [company(service, 'home'), company(service, 'acme')];
  await acme.pay(5);
  const holder = new pg.Client(service.databaseUrl);
  await holder.connect();
  await holder.query('BEGIN; SELECT FROM countersign.log_head FOR UPDATE');
  const publishing = home.publish(capped);
  await vi.waitFor(async () => {
    const waiting =
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    expect(await service.sql(waiting)).toHaveLength(1);
  }, 5000);
  const late = (await acme.pay(50)).body;
  await holder.end();

  const published = (await publishing).body;
  expect(published.tenants_behind).toEqual(['acme']);
  expect(await home.items('tenants')).toMatchObject([{ state: 'behind' }]);
  return { service, home, acme, late, published };
}

test('a tenant that stores an unfit record during a publish goes on being served, and can be frozen', async () => {
  const { service, home, acme, late } = await publishOvertaken();
  await vi.waitFor(async () => expect(await openCount(service)).toBe(0), 5000);
  expect((await acme.pay(1)).body).toMatchObject({ outcome: 'allowed', contract: late.contract });
  expect((await home.publish(capped)).body).toMatchObject({
    code: 'records_do_not_fit',
    tenant: 'acme',
    examples: [{ id: late.records[0]?.id }],
  });
  await home.call('POST', '/v1/freezes', { all: true });
  expect((await acme.pay(1)).body.findings).toMatchObject([{ rule: 'frozen' }]);

  expect((await home.publish(renamed('org', 'company'))).body.tenants_behind).toBeUndefined();
  expect(await acme.items('records/payment')).toMatchObject(Array(3).fill({ data: { company: 'acme' } }));
});

test('a tenant that is behind follows by itself once its records fit', async () => {
  const { service, home, acme, published } = await publishOvertaken({
    tenantTiming: { ...quickly, surveyMs: 20, idleMs: 60_000 },
  });
  await vi.waitFor(() => expect(service.logs()).toContain('still decide by an earlier contract'), 10_000);
  const records = `${await schemaOf(service, 'acme')}.records`;
  await service.sql(`UPDATE ${records} SET data = (SELECT data FROM ${records} ORDER BY id LIMIT 1)`);
  await vi.waitFor(
    async () => expect(await home.items('tenants')).toMatchObject([{ state: 'active' }]),
    10_000,
  );
  expect((await acme.pay(50)).body).toMatchObject({ outcome: 'denied', contract: published.id });
});

test("a role that was an agent's before a tenant was made still makes its holder an agent there", async () => {
  const service = await start();
  await company(service, 'home').publish(payments.replace('  agent: { kind', '  bot: { kind'));
  const token = service.token('alice', ['agent', 'chat'], { org: 'newcomer' });
  expect((await service.call(token, 'GET', '/v1/me')).body).toMatchObject({ kind: 'agent', roles: [] });
});
