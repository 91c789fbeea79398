import { afterAll, beforeAll, expect, test } from 'vitest';
import type { DenialCounts } from '../../../../src/core/log/denial-report.js';
import { auditCommand } from '../../../../src/cli/commands/audit/command.js';
import { stages } from '../../../../src/core/decision/decision.js';
import { visitor } from '../../../../src/cli/commands/demo/cast.js';
import { startFilledDemo, type FilledDemo } from '../../../../src/cli/commands/demo/filled-demo.js';
import { signLocalToken } from '../../../../src/server/platform/identity/local-token.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { runCommand } from '../../../support/command.js';
import { createTestDatabase } from '../../../support/database.js';
import { testMasterKey } from '../../../support/service.js';

let demo: FilledDemo;
const get = async <Answer>(path: string) => (await demo.service.call<Answer>(visitor, path)).answer;
const items = async (path: string) => (await get<{ items: Record<string, unknown>[] }>(path)).items;
const keysOf = async (by: string) =>
  (await get<DenialCounts>(`/v1/denials/counts?by=${by}&top=50`)).totals.map(({ key }) => key).sort();

beforeAll(async () => {
  const env = { DATABASE_URL: (await createTestDatabase()).url, COUNTERSIGN_MASTER_KEY: testMasterKey };
  demo = await startFilledDemo({ settings: readSettings({ ...env, COUNTERSIGN_LOG_LEVEL: 'error' }) });
}, 120_000);
afterAll(() => demo.close());

test('has denials of every stage and effect, from several users and agents, over days', async () => {
  expect(await keysOf('stage')).toEqual(stages.toSorted());
  expect(await keysOf('effect')).toEqual(['deny', 'freeze', 'observe', 'override']);
  expect(await keysOf('rule')).toEqual(
    expect.arrayContaining(['expired', 'rejected', 'frozen', 'daily_spend']),
  );
  expect((await keysOf('actor')).length).toBeGreaterThan(8);
  expect((await keysOf('agent')).length).toBeGreaterThan(3);
  expect((await get<DenialCounts>('/v1/denials/counts?interval=day')).buckets.length).toBeGreaterThan(3);
});

test('leaves proposals to approve, a frozen agent and three contract versions', async () => {
  const inbox = await items('/v1/approvals');
  expect(inbox.length).toBeGreaterThanOrEqual(5);
  expect(JSON.stringify(inbox)).toMatch(/<img.*\u202E/);
  expect(await items('/v1/freezes')).toMatchObject([{ actor: 'judy@example.com', rule: 'runaway' }]);
  expect(await items('/v1/contracts')).toHaveLength(3);
});

test('leaves conversations, one of them with a held proposal and text that the visitor may read', async () => {
  expect(await items('/v1/conversations')).toHaveLength(3);
  const held = (await items('/v1/approvals')).find(({ conversation }) => conversation !== undefined);
  expect(held?.provenance).toContainEqual({ path: 'amount', origin: 'untrusted' });
  expect(JSON.stringify(await get(`/v1/conversations/${String(held?.conversation)}`))).toContain(
    'Claim 4471',
  );
});

test('leaves a log that verifies, with the denial rows that it holds', async () => {
  const { token } = await signLocalToken(demo.dataDir, { ...visitor, lifetimeSeconds: 60 });
  const key = await fetch(`${demo.url}/v1/audit/key`, { headers: { authorization: `Bearer ${token}` } });
  const args = ['verify', '--url', demo.url, '--token', token, '--key', (await key.text()).trim(), '--json'];
  expect(JSON.parse(await runCommand(auditCommand(), ...args))).toMatchObject({ ok: true });
});
