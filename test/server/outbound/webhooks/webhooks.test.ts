import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { startTestService, type TestService } from '../../../support/service.js';

const secret = `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`;
const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true } }
  operator: { kind: human, grants: { agents.freeze: true } }
entities:
  note:
    fields:
      size: integer
      text: { type: string, max_length: 10, optional: true }
    checks:
      large: { assert: size < 100, effect: confirm, approvers: [operator] }
limits:
  runaway: { count: note.create, per: actor.user_name, max: 2, window: 1h, effect: freeze }
`;

interface Received {
  path: string;
  id: string;
  body: string;
  event: { type: string; data: { proposal: string; freeze?: { id: string } } };
}

const received: Received[] = [];
const statuses = new Map<string, number[]>();
const server = createServer((request, response) => {
  void text(request).then((body) => {
    const headers = request.headers as Record<string, string>;
    const event = new Webhook(secret).verify(body, headers) as Received['event'];
    const path = request.url ?? '';
    received.push({ path, id: headers['webhook-id'] ?? '', body, event });
    response.writeHead(statuses.get(path)?.shift() ?? 204, { location: '/elsewhere' }).end();
  });
});
let origin: string;
let env: Record<string, string>;
let service: TestService;
let replica: TestService;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  env = {
    COUNTERSIGN_EGRESS: origin,
    COUNTERSIGN_SECRET_HOOK: secret,
    COUNTERSIGN_SECRET_HOOK_ORIGIN: origin,
    COUNTERSIGN_WEBHOOK_ALL: `${origin}/all secret=hook`,
    COUNTERSIGN_WEBHOOK_HELD: `${origin}/held secret=hook events=proposal.held`,
  };
  service = await startTestService({ contract, env });
  replica = await startTestService({
    contract,
    env,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
  });
});
afterAll(async () => {
  await replica.close();
  await service.close();
  server.close();
});

async function propose(user: string, input: object, rest?: object) {
  return (await service.propose(await service.agent(user), 'note.create', input, rest)).body.id;
}

/** Takes the next `count` requests to `path`. */
async function next(path: string, count: number) {
  const matching = () => received.filter((each) => each.path === path);
  await vi.waitFor(() => {
    expect(matching().length).toBeGreaterThanOrEqual(count);
  }, 15_000);
  return matching().map((each) => received.splice(received.indexOf(each), 1)[0] as Received);
}

test('two replicas tell of holds, denials and freezes once, in order, signed and masked', async () => {
  const held = await propose('one', { size: 100 });
  await propose('one', { size: 'x' }, { dry_run: true });
  const denied = await propose('one', { size: 1, text: 'a private sentence' });
  await propose('two', { size: 1 });
  await propose('two', { size: 1 });
  const runaway = await propose('two', { size: 1 });
  const all = await next('/all', 4);
  expect(all.map(({ event }) => [event.type, event.data.proposal])).toEqual([
    ['proposal.held', held],
    ['proposal.denied', denied],
    ['proposal.denied', runaway],
    ['agent.frozen', runaway],
  ]);
  expect(new Set(all.map(({ id }) => id)).size).toBe(4);
  expect(all[1]?.body).toContain('"value_masked":"a');
  expect(all[1]?.body).not.toMatch(/private|value_hash/);
  expect((await next('/held', 1)).map(({ id }) => id)).toEqual([all[0]?.id]);

  const operator = await service.token('operator-1', 'operator', { client_id: 'console' });
  const lift = await service.call(operator, 'DELETE', `/v1/freezes/${all[3]?.event.data.freeze?.id}`);
  expect(lift.body.freeze).toMatchObject({ actor: 'two' });
  await service.call(operator, 'POST', '/v1/freezes', { actor: 'three' });
  expect((await next('/all', 2)).map(({ event }) => event.type)).toEqual(['agent.unfrozen', 'agent.frozen']);
});

test('an error or a redirect is tried again under the same id, before anything later', async () => {
  statuses.set('/all', [500, 307]);
  const first = await propose('four', { size: 'x' });
  const second = await propose('four', { size: 'y' });
  const all = await next('/all', 4);
  expect(all.map(({ event }) => event.data.proposal)).toEqual([first, first, first, second]);
  expect(new Set(all.map(({ id }) => id)).size).toBe(2);
  expect(received).toEqual([]);
  expect(service.logs() + replica.logs()).not.toContain(secret.slice(6));
});

test('410 disables a URL, and a new URL goes on from there', async () => {
  statuses.set('/held', [410]);
  const first = await propose('five', { size: 100 });
  await next('/held', 1);
  const second = await propose('five', { size: 101 });
  await next('/all', 2);
  await sleep(1200);
  expect(received).toEqual([]);

  const moved = await startTestService({
    contract,
    databaseUrl: service.databaseUrl,
    env: { ...env, COUNTERSIGN_WEBHOOK_HELD: `${origin}/moved secret=hook events=proposal.held` },
  });
  onTestFinished(() => moved.close());
  await vi.waitFor(() => {
    expect(received.filter(({ path }) => path === '/moved').map(({ event }) => event.data.proposal)).toEqual([
      first,
      second,
    ]);
  }, 15_000);
});

test.each([
  [{ COUNTERSIGN_EGRESS: '' }, 'needs its origin in COUNTERSIGN_EGRESS'],
  [{ COUNTERSIGN_SECRET_HOOK: '' }, 'needs the secret that it names'],
  [{ COUNTERSIGN_SECRET_HOOK: 'hunter2' }, 'must be at least 24 bytes in base64'],
])('the service does not start with %o', async (changed, message) => {
  const starting = startTestService({
    contract,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
    env: { ...env, ...changed },
  });
  await expect(starting).rejects.toThrow(message);
});

test.each([
  ['https://example.com/hook', 'must look like'],
  ['https://example.com/hook secret=hook event=proposal.held', 'must look like'],
  ['https://example.com/hook secret=hook events=held', 'There are: proposal.held'],
  [`https://example.com/hook secret=${secret}`, 'must name its secret'],
])('the setting %s is refused', (value, message) => {
  expect(() => readSettings({ COUNTERSIGN_WEBHOOK_OPS: value })).toThrow(message);
});
