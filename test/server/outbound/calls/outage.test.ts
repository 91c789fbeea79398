import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failuresBeforeOutage, Outage } from '../../../../src/server/outbound/calls/outage.js';
import { startTestService } from '../../../support/service.js';

test('pauses double up to a bound, and only an answer from the other side ends them', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const outage = new Outage(1000);
  const fail = () => outage.record({ kind: 'not_sent', cause: 'connect' });
  for (let count = 0; count < 20; count++) outage.record({ kind: 'uncertain', cause: 'status', status: 500 });
  expect(outage.isOn).toBe(false);
  for (let count = 0; count < 16; count++) fail();
  for (const pauseMs of [1000, 2000, 4000, 8000, 16_000, 16_000]) {
    expect(outage.waitMs).toBe(pauseMs);
    vi.advanceTimersByTime(pauseMs);
    fail();
  }
  outage.record({ kind: 'refused', cause: 'invalid_request' });
  expect(outage.isOn).toBe(true);
  outage.record({ kind: 'refused', cause: 'status', status: 404 });
  expect([outage.isOn, outage.waitMs]).toEqual([false, 0]);
});

test('a connector that is down gets one call at a time, and the rest go when it is back', async () => {
  const held = [];
  let answer = (response) => response.writeHead(503).end();
  const other = createServer((_request, response) => answer(response)).listen(0, '127.0.0.1');
  await once(other, 'listening');
  onTestFinished(() => void other.close());
  const url = `http://127.0.0.1:${other.address().port}`;
  const contract = `
connectors:
  api: { type: http, url: '${url}', operations: { send: { method: POST, path: /, input: { n: string } } } }
roles:
  agent: { kind: agent, grants: { send: true } }
actions:
  send: { input: { n: string }, effects: [{ call: api.send, with: { n: n } }] }
`;
  const service = await startTestService({ contract, env: { COUNTERSIGN_EGRESS: url } });
  onTestFinished(() => service.close());
  const send = (count) =>
    Promise.all(
      Array.from({ length: count }, (_, n) => service.propose(service.agent('ann'), 'send', { n: `${n}` })),
    );
  const calls = (where) => service.sql(`SELECT FROM calls WHERE ${where}`);
  const patiently = { timeout: 30_000 };

  await send(failuresBeforeOutage);
  await expect.poll(() => calls("state = 'unknown'"), patiently).toHaveLength(failuresBeforeOutage);
  answer = (response) => held.push(response);
  await send(30);
  await expect.poll(() => held, patiently).toHaveLength(1);
  expect(await calls('attempts = 0')).toHaveLength(29);

  answer = (response) => response.setHeader('content-type', 'application/json').end('{}');
  answer(held[0]);
  await expect.poll(() => calls("state = 'succeeded' AND attempts = 1"), patiently).toHaveLength(30);
});
