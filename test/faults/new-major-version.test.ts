/** The documented move from the machine's PostgreSQL to a newer one. The embedded server, which has no pg_dump, plays that. */
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { accountFor } from '../../src/store/cluster/account.js';
import { findBinaries } from '../../src/store/cluster/binaries.js';
import { embeddedBinDir } from '../../src/store/cluster/embedded.js';
import { newAuditor } from '../support/auditor.js';
import { startIssuer } from '../support/issuer.js';
import { cliPath, spawnServe } from '../support/serve.js';
import { tenantEnv } from '../server/platform/tenants/company.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true } }
  admin: { kind: human, grants: { payment.read: true, audit.read: true } }
entities:
  payment:
    fields: { amount: { type: currency, min: 0 }, iban: { type: string, sensitive: true } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: admin } }
limits:
  daily: { sum: payment.amount, per: actor.user_name, max: 300, window: 24h }
`;

const majorOf = (binDir: string) =>
  Number(/\) (\d+)/.exec(execFileSync(join(binDir, 'postgres'), ['--version'], { encoding: 'utf8' }))?.[1]);
const account = accountFor(join(tmpdir(), 'no-such-cluster'));
const embedded = embeddedBinDir();
const [older, newer] = [majorOf(findBinaries(account)), embedded ? majorOf(embedded) : 0];

test.skipIf(older >= newer)(
  "every tenant's log verifies and its sealed data opens, after a move and after a backup there",
  async () => {
    const root = mkdtempSync(join(tmpdir(), 'countersign-move-'));
    const issuer = await startIssuer();
    onTestFinished(async () => {
      await issuer.close();
      rmSync(root, { recursive: true });
    });
    mkdirSync(join(root, 'contract'));
    writeFileSync(join(root, 'contract/c.yaml'), contract);
    const upgraded = { PATH: [findBinaries(account, newer), process.env.PATH].join(delimiter) };
    const run = async (...args: string[]) =>
      (await promisify(execFile)(process.execPath, [cliPath, ...args], { cwd: root, env: upgraded })).stdout;

    async function serve(folder: string, env = {}) {
      const args = ['--data', join(root, folder), '--contracts', join(root, 'contract'), '--port', '0'];
      const child = spawnServe(args, { ...issuer.env, ...tenantEnv, ...env });
      onTestFinished(() => child.kill('SIGTERM').then(() => undefined));
      return { url: await child.listening(), stop: () => child.kill('SIGTERM') };
    }
    const admin = (org: string) => issuer.token('ada', 'admin', { org, client_id: 'console' });
    async function call(url: string, token: string, body?: object) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      return (
        await fetch(url, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })
      ).json();
    }
    const pay = (url: string, org: string, amount: number) =>
      call(`${url}/v1/proposals`, issuer.token('alice', 'agent', { org }), {
        action: 'payment.create',
        input: { amount, iban: `iban-of-${org}` },
      });

    const first = await serve('first');
    const tenants = [];
    for (const org of ['home', 'acme']) {
      for (const amount of [100, 150, -1]) await pay(first.url, org, amount);
      const auditor = await newAuditor(first.url, admin(org));
      tenants.push({ org, auditor, checkpoint: await auditor.checkpoint(first.url) });
    }
    await first.stop();

    for (const [from, to] of [
      ['first', 'second'],
      ['second', 'third'],
    ]) {
      await run('backup', 'backup', '--data', from);
      mkdirSync(join(root, to), { mode: 0o700 });
      copyFileSync(join(root, from, 'master.key'), join(root, to, 'master.key'));
      expect(await run('restore', 'backup', '--data', to)).toContain(`on PostgreSQL ${newer}.`);
    }
    const versionOf = (folder: string) =>
      Number(readFileSync(join(root, folder, 'postgres/PG_VERSION'), 'utf8'));
    expect([versionOf('first'), versionOf('third')]).toEqual([older, newer]);

    const { url } = await serve('third', upgraded);
    for (const { org, auditor, checkpoint } of tenants) {
      const iban = `iban-of-${org}`;
      expect((await call(`${url}/v1/records/payment`, admin(org))).items).toMatchObject([{ data: { iban } }]);
      const [held] = (await call(`${url}/v1/approvals`, admin(org))).items;
      expect(await call(`${url}/v1/proposals/${held.id}/approve`, admin(org), {})).toMatchObject({
        outcome: 'allowed',
        records: [{ data: { iban } }],
      });
      expect((await pay(url, org, 51)).findings).toMatchObject([{ rule: 'daily' }]);
      expect(await auditor.verify(url, [checkpoint])).toMatchObject({ ok: true });
    }
  },
  180_000,
);
