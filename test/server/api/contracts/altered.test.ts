/** The text of a contract is changed in the database, while the log goes on naming its id. */
import { expect, onTestFinished, test } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { company, payments, schemaOf, tenantEnv } from '../../platform/tenants/company.js';

const loosened = (table: string, text = '<= 999') => `BEGIN; SET LOCAL session_replication_role = replica;
  UPDATE ${table} SET files = replace(files::text, '<= 100', '${text}')::jsonb; COMMIT`;
const next = payments.replace('max: 300', 'max: 301');

async function start(contract: string, { databaseUrl, issuer } = {}) {
  const service = await startTestService({ contract, env: tenantEnv, databaseUrl, issuer });
  onTestFinished(() => service.close());
  return service;
}

test.each(['<= 999', '<= ('])(
  'with %s in it, a replica starts only with the original files',
  async (text) => {
    const first = await start(next);
    await company(first, 'acme').pay(1);
    await company(first, 'home').publish(payments);
    for (const schema of ['countersign', await schemaOf(first, 'acme')])
      await first.sql(loosened(`${schema}.contracts`, text));

    await expect(start(next, first)).rejects.toThrow(/stored contract sha256:.*Start with --contracts DIR/);
    const second = await start(payments, first);
    for (const org of ['home', 'acme', 'globex'])
      expect((await company(second, org).pay(150)).body.outcome).toBe('pending');
    expect(second.logs().match(/stored text does not give its id/g)).toHaveLength(1);
    expect((await company(second, 'home').call('GET', '/v1/contracts/active')).body.altered).toBe(true);
  },
);

test('a running replica that meets it decides nothing, and is not ready until another is published', async () => {
  const first = await start(next);
  const second = await start(next, first);
  await company(first, 'home').publish(payments);
  await first.sql(loosened('contracts'));

  expect((await company(second, 'home').pay(150)).status).toBe(503);
  expect(await second.call(null, 'GET', '/readyz')).toMatchObject({
    status: 503,
    body: { code: 'contract_unreadable', detail: expect.stringContaining('changed in the database') },
  });
  await company(first, 'home').publish(payments.replace('max: 300', 'max: 302'));
  expect((await company(second, 'home').pay(150)).body.outcome).toBe('pending');
});

test('other files replace it in every tenant', async () => {
  const first = await start(payments);
  await company(first, 'acme').pay(100);
  for (const schema of ['countersign', await schemaOf(first, 'acme')])
    await first.sql(loosened(`${schema}.contracts`));
  const acme = company(await start(next, first), 'acme');
  const outcomes = [];
  for (const amount of [150, 100, 100, 2]) outcomes.push((await acme.pay(amount)).body.outcome);
  expect(outcomes).toEqual(['pending', 'allowed', 'allowed', 'denied']);
});

test('a change that keeps the meaning keeps the id', async () => {
  const first = await start(payments);
  await company(first, 'home').publish(payments);
  await first.sql(loosened('contracts', '<=  100'));
  expect((await company(await start(next, first), 'home').pay(150)).body.outcome).toBe('pending');
});
