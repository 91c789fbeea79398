import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { startCluster } from '../../../../src/store/cluster/cluster.js';
import { createTestDatabase, query } from '../../../support/database.js';
import { startIssuer } from '../../../support/issuer.js';
import { startPaymentsApi } from '../../../support/payments-api.js';
import { startTestService, type TestService, type TestServiceOptions } from '../../../support/service.js';

const alarm = 'THE LOG MAY HAVE GONE BACKWARDS';
const patiently = { timeout: 15_000 };

const contractFor = (url: string) => `
connectors:
  plain:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    operations:
      refund: { method: POST, path: /refunds, body: form, input: { charge: string, amount: { type: currency, currency: USD } } }
roles:
  agent: { kind: agent, grants: { refund: true } }
actions:
  refund:
    effects: [{ call: plain.refund, with: { charge: "'ch_1'", amount: '1.00' } }]
`;

async function setUp() {
  const issuer = await startIssuer();
  const api = await startPaymentsApi({
    charges: [{ id: 'ch_1', customer: 'c', amount: 9900, description: '' }],
  });
  const folder = await mkdtemp(join(tmpdir(), 'countersign-step-back-'));
  onTestFinished(async () => {
    await Promise.all([issuer.close(), api.close(), rm(folder, { recursive: true })]);
  });
  async function start(options: TestServiceOptions) {
    const service = await startTestService({
      contract: contractFor(api.url),
      env: api.env,
      issuer,
      ...options,
    });
    onTestFinished(() => service.close());
    return service;
  }
  async function queueOne(service: TestService) {
    api.fault = () => ({ status: 429, retryAfter: '3600' });
    await service.propose(service.agent('ann'), 'refund', {});
    await expect
      .poll(() => service.sql(`SELECT FROM countersign.calls WHERE cause = 'rate_limited'`), patiently)
      .toHaveLength(1);
    api.fault = undefined;
  }
  return { api, folder, start, queueOne };
}

async function expectEnd(service: TestService, ...calls: object[]) {
  await service.sql('UPDATE countersign.calls SET due_at = at');
  await expect
    .poll(() => service.sql('SELECT state, cause FROM countersign.calls ORDER BY id'), patiently)
    .toMatchObject(calls);
}

const doubted = { state: 'unknown', cause: 'stepped_back' };

test("a copy of the database's files is noticed with no other witness, and a restart is not taken for one", async () => {
  const { api, folder, start, queueOne } = await setUp();
  async function serving(name: string, work: (service: TestService) => Promise<void>) {
    const cluster = await startCluster(join(folder, name));
    try {
      const service = await start({ databaseUrl: cluster.url });
      await work(service).finally(() => service.close());
      return service.logs();
    } finally {
      await cluster.stop();
    }
  }
  execFileSync('chmod', ['755', folder]);
  await serving('first', queueOne);
  execFileSync('cp', ['-a', join(folder, 'first'), join(folder, 'copy')]);
  expect(await serving('first', (service) => expectEnd(service, { state: 'succeeded' }))).not.toContain(
    alarm,
  );
  expect(await serving('copy', (service) => expectEnd(service, doubted))).toContain(alarm);
  expect(api.refunds).toHaveLength(1);
}, 120_000);

test.each(['runs through it', 'starts afterwards'])(
  'a log that loses entries in its own place is noticed, once, by a service that %s',
  async (when) => {
    const { api, folder, start, queueOne } = await setUp();
    const options = { databaseUrl: (await createTestDatabase()).url, dataDir: folder };
    let service = await start(options);
    await queueOne(service);
    const tables = ['log_head', 'log_rows', 'calls', 'call_subjects'];
    await service.sql(tables.map((table) => `CREATE TABLE old_${table} AS TABLE ${table}`).join(';'));
    await expectEnd(service, { state: 'succeeded' });
    const [{ last }] = await service.sql('SELECT max(position) AS last FROM log_entries');
    const seen = () => readFile(join(folder, 'log-seen.json'), 'utf8');
    await expect.poll(seen, patiently).toContain(`"position":"${last}"`);

    if (when === 'starts afterwards') await service.stop();
    const rewind = tables.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE old_${table}`);
    await service.sql(`SET LOCAL session_replication_role = replica; ${rewind.join(';')}`);
    if (when === 'starts afterwards') service = await start(options);

    await expectEnd(service, doubted);
    await service.propose(service.agent('ann'), 'refund', {});
    await expectEnd(service, doubted, { state: 'succeeded' });
    expect(api.refunds).toHaveLength(2);
    expect(service.logs().split(alarm)).toHaveLength(2);
    expect((await service.call(null, 'GET', '/metrics')).text).toMatch(
      /^countersign_log_steps_back_total 1$/m,
    );
  },
);

test.each([
  ['keeps its data folder', { state: 'succeeded' }],
  ['has a new data folder', doubted],
])('after a restart of a server whose files it may not see, a service that %s', async (folderIs, end) => {
  const { folder, start, queueOne } = await setUp();
  const username = `owner_${randomUUID().slice(0, 8)}`;
  await query(inject('clusterUrl'), `CREATE ROLE ${username} LOGIN`);
  const { url } = await createTestDatabase(`OWNER ${username}`);
  const databaseUrl = Object.assign(new URL(url), { username }).href;
  const first = await start({ databaseUrl, dataDir: folder });
  await queueOne(first);
  await first.stop();
  await first.sql(`UPDATE countersign.log_place SET server_started = 'earlier'`);
  await expectEnd(
    await start({ databaseUrl, dataDir: folderIs.startsWith('keeps') ? folder : undefined }),
    end,
  );
});
