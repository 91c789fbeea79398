import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readWebhookSettings } from '../../../../src/server/platform/settings/webhook-settings.js';
import { person } from '../../api/approvals/office.js';
import { vault } from '../../api/audit/vault.js';
import { startTestService } from '../../../support/service.js';

test('a checkpoint is sent when the log has grown, and not before the interval is over', async () => {
  const received: Record<string, unknown[]> = { '/often': [], '/seldom': [] };
  const server = createServer((request, response) => {
    void json(request).then((event) => {
      received[request.url ?? ''].push(event);
      response.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    COUNTERSIGN_EGRESS: origin,
    COUNTERSIGN_SECRET_HOOK: `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`,
    COUNTERSIGN_SECRET_HOOK_ORIGIN: origin,
    COUNTERSIGN_WEBHOOK_OFTEN: `${origin}/often secret=hook events=log.checkpoint every=1s`,
    COUNTERSIGN_WEBHOOK_SELDOM: `${origin}/seldom secret=hook events=log.checkpoint every=1h`,
  };
  const service = await startTestService({ contract: vault, env });
  onTestFinished(() => service.close());

  const events: object[] = [];
  for (const size of [2, 3]) {
    await service.propose(service.agent('alice'), 'nothing');
    const { text } = await service.call(person(service, 'ada', 'auditor'), 'GET', '/v1/audit/checkpoint');
    events.push({ type: 'log.checkpoint', data: { size, checkpoint: text } });
    await vi.waitFor(() => {
      expect(received).toMatchObject({ '/often': events, '/seldom': [events[0]] });
    }, 10_000);
  }
  await sleep(1700);
  expect(received).toMatchObject({ '/often': events, '/seldom': [events[0]] });
});

test.each([
  'every=5m',
  'events=log.checkpoint every=0s',
  'events=log.checkpoint every=5',
  'events=log.checkpoint every=25h',
])('%s is refused', (options) => {
  expect(() =>
    readWebhookSettings({ COUNTERSIGN_WEBHOOK_A: `https://example.com secret=a ${options}` }),
  ).toThrow('every=');
});
