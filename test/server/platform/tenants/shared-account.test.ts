import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tenancyOf } from '../../../../src/server/outbound/connectors/shared-accounts.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { startTestService } from '../../../support/service.js';
import { company, tenantEnv as defaultEnv } from './company.js';

const tenantEnv = { ...defaultEnv, COUNTERSIGN_GLOBAL_CLAIMS: 'none' };

const byName = `
roles:
  agent: { kind: agent, grants: { look: true, note.create: true } }
  admin: { kind: human, grants: { contract.publish: true } }
entities:
  note: { fields: { text: string } }
connectors:
  psp:
    type: http
    auth: { secret: psp_key }
    operations:
      get: { method: GET, path: '/{id}', input: { id: string }, output: { user: string, org: string, card: string } }
actions:
  look:
    input: { charge_id: string }
    facts: { charge: { from: psp.get, with: { id: charge_id }, scope: record.user == actor.user_name } }
    effects: [{ create: note, set: { text: charge.card } }]
`;
const byBoth = byName.replace('actor.user_name', '$& && record.org == actor.tenant');

let fetches = 0;
const psp = createServer((_, response) => {
  fetches++;
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ user: 'alice', org: 'acme', card: 'of-acme' }));
});
const folder = mkdtempSync(join(tmpdir(), 'shared-account-'));
let env: Record<string, string>;

beforeAll(async () => {
  await once(psp.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(psp.address() as AddressInfo).port}`;
  env = { COUNTERSIGN_CONNECTOR_PSP_URL: url, COUNTERSIGN_SECRET_PSP_KEY: 'key-of-home' };
});
afterAll(() => {
  psp.close();
  rmSync(folder, { recursive: true });
});

async function start(contract: string, more: object = tenantEnv, options = {}) {
  const service = await startTestService({ contract, env: { ...env, ...more }, ...options });
  onTestFinished(() => service.close());
  const look = async (org: string) =>
    (await service.propose(company(service, org).agent, 'look', { charge_id: 'ch_1' })).body;
  return { ...service, look };
}

function withFile(yaml: string) {
  writeFileSync(join(folder, 'tenants.yaml'), yaml);
  return { ...tenantEnv, COUNTERSIGN_TENANT_SETTINGS: join(folder, 'tenants.yaml') };
}

test('a contract that would reach a namesake neither starts nor is published', async () => {
  await expect(start(byName)).rejects.toThrow(/The fact `charge` goes by the user[^]*actor\.tenant/);
  const byEmail = { ...defaultEnv, COUNTERSIGN_USER_CLAIM: 'email' };
  await expect(start(byName, byEmail)).rejects.toThrow('goes by the user');
  const service = await start(byBoth);
  expect((await service.look('acme')).outcome).toBe('allowed');
  expect((await service.look('globex')).findings).toMatchObject([{ rule: 'fact' }]);
  expect((await company(service, 'home').publish(byName)).body).toMatchObject({
    code: 'invalid_contract',
    diagnostics: [{ code: 'shared_account', line: 14 }],
  });
});

test('one that was active before there were tenants has that action suspended, until it is mended', async () => {
  const { databaseUrl, issuer } = await start(byName, {});
  const service = await start(byName, tenantEnv, { databaseUrl, issuer });
  fetches = 0;
  for (const org of ['home', 'globex'])
    expect((await service.look(org)).findings).toMatchObject([{ rule: 'suspended' }]);
  expect(fetches).toBe(0);
  expect((await service.propose(company(service, 'globex').agent, 'note.create', { text: 'x' })).status).toBe(
    200,
  );
  expect(service.logs()).toContain('"code":"shared_account"');

  expect((await company(service, 'home').publish(byBoth)).status).toBe(200);
  expect((await service.look('acme')).outcome).toBe('allowed');
  expect((await service.look('globex')).findings).toMatchObject([{ rule: 'fact' }]);
});

test('names suffice where each tenant has its own account, or they are global', async () => {
  const own = withFile('tenants: { acme: { COUNTERSIGN_SECRET_PSP_KEY: key-of-acme } }');
  for (const more of [own, defaultEnv, { ...tenantEnv, COUNTERSIGN_GLOBAL_CLAIMS: 'email, sub' }])
    expect((await (await start(byName, more)).look('acme')).outcome).toBe('allowed');
});

test.each([
  ['{}', true],
  ['tenants: { a: { COUNTERSIGN_SECRET_PSP_KEY: one }, b: { COUNTERSIGN_SECRET_PSP_KEY: two } }', false],
  ['tenants: { a: { COUNTERSIGN_SECRET_PSP_KEY: one }, b: { COUNTERSIGN_SECRET_PSP_KEY: one } }', true],
  ['tenants: { a: { COUNTERSIGN_SECRET_PSP_KEY: key-of-home } }', true],
  [
    '{ tenants: { a: { COUNTERSIGN_SECRET_PSP_KEY: one } }, others: { COUNTERSIGN_SECRET_PSP_KEY: two } }',
    true,
  ],
  ["others: { COUNTERSIGN_SECRET_PSP_KEY: '' }", false],
  [`others: { COUNTERSIGN_CONNECTOR_PSP_URL: '', COUNTERSIGN_CONNECTOR_PSP_COMMAND: '["server"]' }`, true],
])('with the settings %s, an account is shared: %s', (yaml, isShared) => {
  const tenancy = tenancyOf(readSettings({ ...env, ...withFile(yaml) }));
  expect(tenancy?.isShared({ name: 'psp', auth: { secret: 'psp_key' } })).toBe(isShared);
});
