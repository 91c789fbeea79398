import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { freezeCommand } from '../../../../src/cli/commands/freeze.js';
import { signFreezeToken } from '../../../../src/server/platform/identity/freeze-token.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, testMasterKey } from '../../../support/service.js';

let service;
beforeAll(async () => {
  service = await startTestService();
  service.issuer.state.down = true;
});
afterAll(() => service.close());

const signed = (masterKey = Buffer.from(testMasterKey, 'base64')) =>
  signFreezeToken({ masterKey, dataDir: 'unused' }, 'olga', undefined);

test('the master key freezes while no token can be checked', async () => {
  const operator = service.token('olga', 'operator', { client_id: 'console' });
  expect((await service.call(operator, 'POST', '/v1/freezes', { all: true })).status).toBe(503);
  vi.stubEnv('COUNTERSIGN_MASTER_KEY', testMasterKey);
  onTestFinished(() => vi.unstubAllEnvs());
  const printed = await runCommand(freezeCommand(), '--all', '--with-master-key', '--url', service.url);
  expect(printed).toContain('Frozen.');
  expect(await service.sql('SELECT actor, agent, by FROM freezes')).toEqual([
    { actor: null, agent: null, by: expect.stringMatching(/^countersign-cli/) },
  ]);
});

test('its token does nothing else', async () => {
  const token = await signed();
  const { body } = await service.call(token, 'POST', '/v1/freezes', { actor: 'ann' });
  for (const [method, path, sent] of [
    ['DELETE', `/v1/freezes/${body.freeze.id}`],
    ['GET', '/v1/freezes'],
    ['GET', '/v1/records/quote'],
    ['POST', '/v1/proposals', { action: 'quote.create', input: {} }],
    ['POST', '/mcp', {}],
  ])
    expect((await service.call(token, method, path, sent)).status, path).toBe(401);
});

test('a token of another key, or an old one, is refused', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 301_000 });
  const old = await signed().finally(() => vi.useRealTimers());
  for (const token of [old, await signed(Buffer.alloc(32)), 'csf_', 'csf_a.b.c'])
    expect((await service.call(token, 'POST', '/v1/freezes', { actor: 'bo' })).status).toBe(401);
});
