import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, inject, it, onTestFinished } from 'vitest';
import { findBinaries } from '../../src/store/cluster/binaries.js';
import { startCluster } from '../../src/store/cluster/cluster.js';
import { newAuditor } from '../support/auditor.js';
import { createTestDatabase, query } from '../support/database.js';
import { startIssuer } from '../support/issuer.js';
import { startPaymentsApi } from '../support/payments-api.js';
import { cliPath } from '../support/serve.js';
import { startTestService } from '../support/service.js';

const patiently = { timeout: 30_000 };
const timeoutMs = 120_000;
const iban = 'DE89370400440532013000';

const contractFor = (url: string) => `
types:
  money: { type: currency, currency: USD, min: 0 }
connectors:
${[true, false]
  .map(
    (idempotent) => `
  ${idempotent ? 'safe' : 'plain'}:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    idempotent: ${idempotent}
    operations:
      refund: { method: POST, path: /refunds, body: form, input: { charge: string, amount: money }, output: { id: string } }`,
  )
  .join('')}
roles:
  agent: { kind: agent, grants: { quote.read: true, payment.create: true, refund: true } }
  office: { kind: service, grants: { quote.create: true, quote.read: true } }
  operator: { kind: human, grants: { payment.read: true, agents.freeze: true, audit.read: true } }
entities:
  quote:
    fields: { cap: money }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: money, param_binding: { draws_down: quote.cap } }
      iban: { type: string, sensitive: true }
    checks:
      large: { assert: amount <= 60, effect: confirm, approvers: [operator] }
actions:
  refund:
    input: { amount: money }
    effects:
      - { call: safe.refund, with: { charge: "'safe'", amount: amount } }
      - { call: plain.refund, with: { charge: "'plain'", amount: amount } }
limits:
  daily: { sum: [payment.amount], per: actor.user_name, max: 100, window: 24h }
`;

/** Runs the manual's own commands: those that back up, and those that restore. */
async function documented(heading: string) {
  const manual = await readFile(new URL('../../docs/guides/backups.md', import.meta.url), 'utf8');
  const section = manual.split(`### ${heading}\n`)[1].split('\n#')[0];
  const [backUp, restore] = [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);
  const cwd = await mkdtemp(join(tmpdir(), 'countersign-backup-'));
  onTestFinished(() => rm(cwd, { recursive: true, force: true }));
  const run = (commands: string, env = {}) =>
    promisify(execFile)('sh', ['-ec', `countersign() { "$NODE" "$CLI" "$@"; }\n${commands}`], {
      cwd,
      env: {
        PATH: `${findBinaries(undefined)}:${process.env.PATH}`,
        NODE: process.execPath,
        CLI: cliPath,
        ...env,
      },
    });
  return { cwd, run, backUp, restore };
}

type Settings = Record<string, string>;

async function expectToSurvive(
  original: Settings,
  backUp: () => Promise<unknown>,
  restore: () => Promise<Settings>,
) {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  const charges = ['safe', 'plain'].map((id) => ({ id, customer: 'ann', amount: 10000, description: '' }));
  const api = await startPaymentsApi({ charges, idempotent: true });
  onTestFinished(() => api.close());
  const start = async (env: Settings) => {
    const options = { contract: contractFor(api.url), issuer, databaseUrl: env.DATABASE_URL };
    const started = await startTestService({ ...options, env: { ...api.env, ...env } });
    onTestFinished(() => started.close());
    return started;
  };
  let service = await start(original);
  const operator = service.token('olga', 'operator', { client_id: 'console' });
  const auditor = await newAuditor(service.url, operator);
  const newQuote = async (cap) =>
    (await service.propose(service.token('erp', 'office'), 'quote.create', { cap })).body.records[0].id;
  const pay = async (user, quote, amount, key: string = randomUUID()) => {
    const proposal = { action: 'payment.create', input: { quote, amount, iban } };
    return (
      await service.call(service.agent(user), 'POST', '/v1/proposals', proposal, { 'idempotency-key': key })
    ).body;
  };
  const callStates = async () =>
    (await service.sql('SELECT state FROM countersign.calls ORDER BY operation')).map(({ state }) => state);

  const [small, large] = [await newQuote(80), await newQuote(1000)];
  const paid = await pay('ann', small, 60, 'first');
  const held = await pay('bo', large, 70);
  await service.call(operator, 'POST', '/v1/freezes', { actor: 'cy' });
  api.fault = () => ({ status: 429, retryAfter: '3600' });
  await service.propose(service.agent('ann'), 'refund', { amount: 5 });
  const waitingCalls = () =>
    service.sql('SELECT FROM countersign.calls WHERE attempts = 1 AND lease IS NULL');
  await expect.poll(waitingCalls, patiently).toHaveLength(2);
  const older = await auditor.checkpoint(service.url);

  await backUp();

  const letAnHourPass = () => service.sql(`UPDATE countersign.calls SET due_at = now() - interval '1s'`);
  api.fault = undefined;
  await letAnHourPass();
  await expect.poll(callStates, patiently).toEqual(['succeeded', 'succeeded']);
  for (let count = 0; count < 2; count++) await newQuote(1);
  const newer = await auditor.checkpoint(service.url);
  await service.close();
  const [plainRefund, safeRefund] = api.refunds.toSorted((a, b) => a.charge.localeCompare(b.charge));
  api.requests.length = 0;

  const restored = await restore();
  service = await start(restored);
  expect(await auditor.checkpoint(service.url)).toEqual(older);
  expect(await auditor.verify(service.url, [older])).toMatchObject({ ok: true });
  expect(await auditor.verify(service.url, [newer])).toMatchObject({ failure: { kind: 'cut_off' } });

  expect((await service.call(operator, 'GET', '/v1/records/payment')).body.items).toMatchObject([
    { data: { iban } },
  ]);
  expect((await pay('ann', small, 60, 'first')).id).toBe(paid.id);
  expect((await pay('di', small, 21)).findings).toMatchObject([{ rule: 'draws_down' }]);
  expect((await pay('ann', large, 41)).findings).toMatchObject([{ rule: 'daily' }]);
  expect((await pay('cy', large, 1)).findings).toMatchObject([{ rule: 'frozen' }]);
  expect((await pay('ann', small, 20)).outcome).toBe('allowed');
  expect((await service.call(operator, 'POST', `/v1/proposals/${held.id}/approve`)).body.outcome).toBe(
    'allowed',
  );

  await letAnHourPass();
  await expect.poll(callStates, patiently).toEqual(['unknown', 'succeeded']);
  expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([safeRefund.idempotencyKey]);
  expect(api.refunds.filter(({ charge }) => charge === 'plain')).toEqual([plainRefund]);
  expect(api.refunds).toHaveLength(2);

  expect(await auditor.verify(service.url, [older])).toMatchObject({ ok: true });
  expect(await auditor.verify(service.url, [newer])).toMatchObject({ failure: { kind: 'altered' } });
  const ownerUrl = restored.COUNTERSIGN_MIGRATION_URL ?? restored.DATABASE_URL;
  for (const table of [
    'log_rows',
    'leaf_templates',
    'callers',
    'log_head',
    'denials',
    'past_changes',
    'contracts',
    'activations',
  ]) {
    await expect(query(ownerUrl, `DELETE FROM countersign.${table}`)).rejects.toThrow('append-only');
  }
  await service.close();
}

async function newInstallation() {
  const [owner, role] = ['owner', 'service'].map((name) => `${name}_${randomUUID().slice(0, 8)}`);
  await query(inject('clusterUrl'), `CREATE ROLE ${owner} LOGIN; CREATE ROLE ${role} LOGIN`);
  const { url } = await createTestDatabase(`OWNER ${owner}`);
  const as = (username: string) => Object.assign(new URL(url), { username }).href;
  return { DATABASE_URL: as(role), COUNTERSIGN_MIGRATION_URL: as(owner) };
}

it(
  'restores a dump of your own server, for roles with new names',
  async () => {
    const { run, backUp, restore } = await documented('With your own server');
    const [original, restored] = [await newInstallation(), await newInstallation()];
    await expectToSurvive(
      original,
      () => run(backUp, original),
      () => run(restore, restored).then(() => restored),
    );

    const privileges = ({ DATABASE_URL }: Settings) =>
      query(
        DATABASE_URL,
        `SELECT table_name, privilege_type FROM information_schema.table_privileges WHERE grantee = current_user ORDER BY 1, 2`,
      );
    expect(await privileges(restored)).toEqual(await privileges(original));
    await expect(query(restored.DATABASE_URL, 'DELETE FROM countersign.log_entries')).rejects.toThrow(
      'permission denied',
    );
  },
  timeoutMs,
);

it(
  'restores a dump of the private cluster',
  async () => {
    const { cwd, run, backUp, restore } = await documented('With the private cluster');
    const settingsOf = async (folder: string) => {
      const cluster = await startCluster(join(cwd, folder));
      onTestFinished(() => cluster.stop());
      const key = await readFile(join(cwd, folder, 'master.key'), 'utf8');
      return { DATABASE_URL: cluster.url, COUNTERSIGN_MASTER_KEY: key };
    };
    await expect(run(backUp)).rejects.toThrow('There is no database in .countersign');
    await expectToSurvive(
      await settingsOf('.countersign'),
      () => run(backUp),
      () => run(restore).then(() => settingsOf('restored')),
    );

    await expect(run('countersign database --create -- true')).rejects.toThrow('already a database');
    await expect(run('countersign database -- false')).rejects.toMatchObject({ code: 1 });
    await expect(run(backUp, { DATABASE_URL: inject('clusterUrl') })).rejects.toThrow('DATABASE_URL is set');
  },
  timeoutMs,
);
