import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { failuresBeforeOutage } from '../../../../src/server/outbound/calls/outage.js';
import { startTestService } from '../../../support/service.js';
import { company, tenantEnv } from './company.js';

const patiently = { timeout: 30_000 };

/** The connector answers each tenant's calls as `answers` says, and holds the others. */
async function start(maxOpen, answers, text = '{}') {
  const received = [];
  const server = createServer((request, response) => {
    const org = request.url.slice(1);
    received.push(org);
    if (answers[org]) response.writeHead(answers[org], { 'content-type': 'application/json' }).end(text);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const contract = `
connectors:
  api: { type: http, url: '${url}', timeout: 60s, operations: { send: { method: POST, path: '/{org}', result: whole, input: { org: string } } } }
roles:
  agent: { kind: agent, grants: { send: true } }
actions:
  send: { effects: [{ call: api.send, with: { org: actor.tenant } }] }
`;
  const service = await startTestService({
    contract,
    env: {
      ...tenantEnv,
      COUNTERSIGN_EGRESS: url,
      COUNTERSIGN_QUOTA_RESULT_BYTES_BURST: '5000000',
      COUNTERSIGN_MAX_OPEN_TENANTS: String(maxOpen),
    },
    tenantTiming: { minOpenMs: 0, surveyMs: 600_000 },
    callTiming: { firstRetryMs: 600_000 },
  });
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await service.close();
  });
  const send = async (org, wait) => {
    const { body } = await service.call(company(service, org).agent, 'POST', `/v1/proposals?wait=${wait}`, {
      action: 'send',
    });
    return body.code ?? body.calls[0].state;
  };
  return { send, received };
}

test('tenants whose calls hang do not keep another from being opened', async () => {
  const { send, received } = await start(2, { initech: 200 });
  await send('acme', 0);
  await send('globex', 0);
  await expect.poll(() => received, patiently).toHaveLength(2);
  expect(await send('initech', 20)).toBe('succeeded');
});

test('a connector is down for one tenant alone, and stays so when that is closed and opened again', async () => {
  const { send, received } = await start(1, { acme: 503, globex: 200 });
  for (let count = 0; count < failuresBeforeOutage; count++) expect(await send('acme', 20)).toBe('unknown');
  expect(await send('globex', 20)).toBe('succeeded');
  expect(await send('acme', 1)).toBe('queued');
  expect(received.filter((org) => org === 'acme')).toHaveLength(failuresBeforeOutage);
});

test("what a call gives back counts towards its caller's quota, and not a namesake's in another tenant", async () => {
  const { send } = await start(2, { acme: 200, globex: 200 }, JSON.stringify('a'.repeat(900_000)));
  const states = [];
  while (states.length < 8) states.push(await send('acme', 20));
  expect([states[0], states.at(-1)]).toEqual(['succeeded', 'over_quota']);
  expect(await send('globex', 20)).toBe('succeeded');
});
