import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { spawnService, startTestService } from '../../../support/service.js';
import { company, openCount, quickly, schemaOf, tenantEnv } from './company.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true, ticket: true } }
  admin: { kind: human, grants: { audit.read: true } }
entities:
  payment:
    fields: { amount: { type: currency, min: 0 } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: admin, expires: 2s } }
connectors:
  desk:
    type: http
    auth: { secret: desk_key }
    idempotent: true
    operations:
      open: { method: POST, path: /tickets, input: { title: string } }
actions:
  ticket:
    input: { title: string }
    effects: [{ call: desk.open, with: { title: title } }]
limits:
  tickets: { count: ticket, per: actor.user_name, max: 10, window: 1h }
`;

let received: {
  path?: string;
  authorization?: string;
  body: { title?: string; data?: { tenant: string } };
}[];
let refusals: number;
const server = createServer((request, response) => {
  void text(request).then((body) => {
    received.push({
      path: request.url,
      authorization: request.headers.authorization,
      body: JSON.parse(body),
    });
    if (refusals-- > 0) response.writeHead(503, { 'retry-after': '2' }).end();
    else response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  });
});
let origin: string;
let folder: string;
let env: Record<string, string>;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  folder = await mkdtemp(join(tmpdir(), 'tenants-'));
  env = {
    ...tenantEnv,
    COUNTERSIGN_EGRESS: origin,
    COUNTERSIGN_CONNECTOR_DESK_URL: origin,
    COUNTERSIGN_SECRET_DESK_KEY: 'key-of-home',
    COUNTERSIGN_SECRET_HOOK: `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`,
    COUNTERSIGN_SECRET_HOOK_ORIGIN: origin,
  };
});
beforeEach(() => {
  received = [];
  refusals = 0;
});
afterAll(async () => {
  server.close();
  await rm(folder, { recursive: true });
});

async function start(more = {}, options = {}) {
  const service = await startTestService({
    contract,
    env: { ...env, ...more },
    tenantTiming: quickly,
    ...options,
  });
  onTestFinished(() => service.close());
  return service;
}

async function settingsFile(yaml: string) {
  const path = join(folder, 'tenants.yaml');
  await writeFile(path, yaml);
  return { COUNTERSIGN_TENANT_SETTINGS: path };
}

const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 15_000, interval: 50 });

test('an idle tenant is closed, and opened again for a hold that expires', async () => {
  const service = await start();
  expect((await company(service, 'acme').pay(150)).status).toBe(202);
  const schema = await schemaOf(service, 'acme');
  await soon(async () => expect(await openCount(service)).toBe(0));
  await soon(async () => expect(await service.sql(`SELECT FROM ${schema}.held`)).toEqual([]));
  await soon(async () => {
    const wakeups = await service.sql(
      "SELECT is_open, due_at > now() + '50 minutes' AS is_far FROM tenant_wakeups",
    );
    expect(wakeups).toEqual([{ is_open: false, is_far: true }]);
  });
  expect(await openCount(service)).toBe(0);
});

test("a closed tenant's call and webhook are tried again", async () => {
  const service = await start({ COUNTERSIGN_WEBHOOK_ALL: `${origin}/hook secret=hook` });
  refusals = 2;
  await service.propose(company(service, 'acme').agent, 'ticket', { title: 'a' });
  await company(service, 'globex').pay(-1);
  await soon(async () => expect(await openCount(service)).toBe(0));
  await soon(() => expect(received).toHaveLength(4));
  expect(received.map(({ body }) => body.title ?? body.data?.tenant).sort()).toEqual([
    'a',
    'a',
    'globex',
    'globex',
  ]);
});

test('after a crash, a queued call is sent though nobody asks its tenant anything', async () => {
  const first = await spawnService({ contract, env });
  onTestFinished(() => first.close());
  refusals = 1;
  await first.propose(company(first, 'acme').agent, 'ticket', { title: 'a' });
  const calls = `SELECT state, lease FROM ${await schemaOf(first, 'acme')}.calls`;
  await soon(async () =>
    expect([received.length, await first.sql(calls)]).toEqual([1, [{ state: 'queued', lease: null }]]),
  );
  await first.kill();
  // As if the lease of the dead replica had run out.
  await first.sql('UPDATE tenant_wakeups SET due_at = now() WHERE is_open');
  await start({}, { databaseUrl: first.databaseUrl });
  await soon(async () => expect(await first.sql(calls)).toMatchObject([{ state: 'succeeded' }]));
});

test("a tenant has its own secret and webhook, and one that was forgotten does not get the home tenant's", async () => {
  const service = await start(
    await settingsFile(`
tenants:
  007:
    COUNTERSIGN_SECRET_DESK_KEY: key-of-007
    COUNTERSIGN_WEBHOOK_OWN: ${origin}/of-007 secret=hook`),
  );
  for (const org of ['forgotten', 'home', '007']) {
    await service.propose(company(service, org).agent, 'ticket', { title: org });
    await company(service, org).pay(-1);
  }
  await soon(() => expect(received).toHaveLength(3));
  expect(
    received
      .map(({ path, authorization, body }) => [path, authorization, body.title ?? body.data?.tenant])
      .sort(),
  ).toEqual([
    ['/of-007', undefined, '007'],
    ['/tickets', 'Bearer key-of-007', '007'],
    ['/tickets', 'Bearer key-of-home', 'home'],
  ]);
});

test("the environment's secret does not follow a connector to a tenant's own address", async () => {
  const own = 'COUNTERSIGN_CONNECTOR_DESK_URL: https://desk.acme.example';
  const file = await settingsFile(`
tenants:
  moved: { ${own} }
  meant: { ${own}, COUNTERSIGN_SECRET_DESK_KEY_ORIGIN: https://desk.acme.example }`);
  const named = readSettings({ ...env, ...file }).tenantOutbound?.named;
  const originsFor = (name: string) =>
    named?.get(name)?.secrets.find(({ variable }) => variable.endsWith('DESK_KEY'))?.origins;
  expect(originsFor('moved')).toEqual([origin]);
  expect(originsFor('meant')).toEqual(['https://desk.acme.example']);
});

test("a fault in a tenant's settings stops the start, and quotes no secret", async () => {
  const read = async (yaml: string) => readSettings({ ...env, ...(await settingsFile(yaml)) });
  await expect(read('tenants: { a: { COUNTERSIGN_EGRESS: x } }')).rejects.toThrow('under tenants › a');
  await expect(read('tenants: { home: {} }')).rejects.toThrow('names the home tenant');
  await expect(read('tenants: { a: { COUNTERSIGN_SECRET_X: "hush')).rejects.toThrow(/^(?![^]*hush).*line 1/);
  await expect(
    start(await settingsFile(`tenants: { a: { COUNTERSIGN_WEBHOOK_X: "${origin} secret=missing" } }`)),
  ).rejects.toThrow('under "a"');
});
