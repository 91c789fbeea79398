import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import Postgrator from 'postgrator';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { company, payments, schemaOf, tenantEnv } from './company.js';

/** Has the service read its migrations from a copy, to which a test adds that of a later release. */
async function copyMigrations() {
  const folder = await mkdtemp(`${tmpdir()}/migrations-`);
  await cp(new URL('../../../../prisma/migrations', import.meta.url), folder, { recursive: true });
  const copy = new Postgrator({ driver: 'pg', migrationPattern: `${folder}/*.sql`, newline: 'LF' });
  const read = copy.getMigrations.bind(copy);
  const spy = vi.spyOn(Postgrator.prototype, 'getMigrations').mockImplementation(async function (
    this: Postgrator,
  ) {
    const migrations = await read();
    Object.assign(this, { migrations });
    return migrations;
  });
  onTestFinished(async () => {
    spy.mockRestore();
    await rm(folder, { recursive: true });
  });
  return folder;
}

test('a new migration reaches every existing tenant, and goes on where it was stopped', async () => {
  const folder = await copyMigrations();
  const before = await startTestService({ contract: payments, env: tenantEnv });
  onTestFinished(() => before.close());
  const names = ['home', 'acme', 'globex'];
  for (const name of names) for (const amount of [100, 100, 50]) await company(before, name).pay(amount);
  await company(before, 'removed').pay(1);
  await company(before, 'home').call('DELETE', '/v1/tenants/removed');
  const globex = await schemaOf(before, 'globex');
  const start = () =>
    startTestService({ contract: payments, env: tenantEnv, databaseUrl: before.databaseUrl });

  await writeFile(`${folder}/999.do.later.sql`, 'ALTER TABLE records ADD later integer DEFAULT 7;');
  await before.sql(`ALTER TABLE ${globex}.records ADD later text`);
  await expect(start()).rejects.toThrow('already exists');
  await before.sql(`ALTER TABLE ${globex}.records DROP later`);
  const after = await start();
  onTestFinished(() => after.close());

  for (const name of names) {
    const schema = name === 'home' ? 'countersign' : await schemaOf(after, name);
    expect(await after.sql(`SELECT later FROM ${schema}.records`)).toEqual(Array(3).fill({ later: 7 }));
    expect((await company(after, name).pay(51)).body.findings).toMatchObject([{ rule: 'daily' }]);
    expect((await company(after, name).pay(50)).status).toBe(200);
  }
  await company(after, 'newcomer').pay(1);
  expect(await after.sql(`SELECT later FROM ${await schemaOf(after, 'newcomer')}.records`)).toEqual([
    { later: 7 },
  ]);
  expect((await company(after, 'removed').pay(1)).body.code).toBe('tenant_removed');
});
