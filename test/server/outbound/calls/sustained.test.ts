import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { maxBacklog } from '../../../../src/server/outbound/calls/backlog.js';
import { callsAtOnce } from '../../../../src/server/outbound/calls/lane.js';
import { failuresBeforeOutage } from '../../../../src/server/outbound/calls/outage.js';
import { startTestService } from '../../../support/service.js';

const names = ['a', 'b', 'c'];
const patiently = { timeout: 30_000 };
const succeed = (response) => response.setHeader('content-type', 'application/json').end('{"id":"x"}');
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

const contractAt = (url) => `
connectors:${names
  .map(
    (name) => `
  ${name}:
    type: http
    url: '${url}'
    timeout: 60s
    operations:
      send: { method: POST, path: /${name}, input: { n: string }, output: { id: string } }
      get: { method: GET, path: /${name}, read_only: true, input: { n: string }, output: { id: string } }`,
  )
  .join('')}
entities:
  note: { fields: { text: string } }
roles:
  agent: { kind: agent, grants: { to_a: true, to_b: true, to_c: true, read_a: true, ask_a: true, note.create: true } }
actions:${names
  .map(
    (name) => `
  to_${name}:
    input: { n: { type: list, items: string, max_length: 100 } }
    effects: [{ call: ${name}.send, for_each: n, with: { n: item } }]`,
  )
  .join('')}
  read_a: { input: { n: string }, effects: [{ call: a.get, with: { n: n } }] }
  ask_a:
    input: { n: string }
    facts: { found: { from: a.get, with: { n: n }, scope: record.id == 'x' } }
    effects: [{ create: note, set: { text: n } }]
`;

/** Three connectors, each of which answers as its `answer` says. `hold` keeps a request until `release`. */
async function start(callTiming) {
  const systems = Object.fromEntries(
    names.map((name) => {
      const held = [];
      const system = { held, keys: [], answer: succeed };
      system.hold = () => (system.answer = (response) => held.push(response));
      system.release = () => held.splice(0).forEach((system.answer = succeed));
      return [name, system];
    }),
  );
  const server = createServer((request, response) => {
    const system = systems[request.url[1]];
    system.keys.push(request.headers['idempotency-key']);
    system.answer(response, request);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { COUNTERSIGN_EGRESS: url };
  const service = await startTestService({ contract: contractAt(url), env, callTiming });
  onTestFinished(async () => {
    for (const system of Object.values(systems)) system.release();
    await service.close();
    server.close();
  });
  const [ann, bob] = await Promise.all(['ann', 'bob'].map((user) => service.agent(user)));
  const send = (name, count, rest) =>
    service.propose(ann, `to_${name}`, { n: Array.from({ length: count }, (_, n) => `${n}`) }, rest);
  return {
    ...systems,
    service,
    ann,
    bob,
    send,
    count: async (where) => (await service.sql(`SELECT FROM calls WHERE ${where}`)).length,
    /** Takes every place of a connector that holds its requests, and fills its backlog. */
    async fill(name) {
      await send(name, callsAtOnce.least);
      await send(name, maxBacklog / 2);
      await send(name, maxBacklog / 2);
    },
  };
}

const full = callsAtOnce.least + maxBacklog;

test('only proposals that would add to a full backlog wait, and they go on when there is room', async () => {
  const { a, b, service, ann, send, count, fill } = await start({ backlogWaitMs: 60_000 });
  a.hold();
  b.hold();
  await fill('a');
  await fill('b');
  const waiting = send('a', 1);

  const others = [
    await send('c', 1),
    await send('a', 0),
    await send('a', 1, { dry_run: true }),
    await service.propose(ann, 'note.create', { text: 'x' }),
    await service.propose(ann, 'read_a', { n: 'x' }),
    await service.propose(ann, 'to_a', { n: 1 }),
  ];
  expect(others.map(({ body }) => body.outcome)).toEqual([...Array(5).fill('allowed'), 'denied']);
  await expect.poll(() => count("connector = 'c' AND state = 'succeeded'"), patiently).toBe(1);
  expect(await count("operation = 'a.send'")).toBe(full);
  expect(b.held).toHaveLength(callsAtOnce.least);

  a.release();
  expect((await waiting).body.outcome).toBe('allowed');
  await expect.poll(() => count("operation = 'a.send' AND state = 'succeeded'"), patiently).toBe(full + 1);
});

test('a proposal is queued for a connector that is silent, and refused for one that is working too slowly', async () => {
  const { a, service, ann, send, count, fill } = await start({ backlogWaitMs: 300 });
  a.hold();
  await fill('a');
  expect((await send('a', 50)).body.outcome).toBe('allowed');

  let isWorking = true;
  const working = (async () => {
    while (isWorking) {
      succeed(a.held.shift());
      await expect.poll(() => a.held, patiently).toHaveLength(callsAtOnce.least);
    }
  })();
  await expect.poll(() => count("state = 'succeeded'"), patiently).toBeGreaterThan(0);
  expect((await send('a', 100)).body.outcome).toBe('allowed');
  const propose = () =>
    service.call(
      ann,
      'POST',
      '/v1/proposals',
      { action: 'to_a', input: { n: ['x'] } },
      { 'idempotency-key': 'k' },
    );
  const refused = await propose();
  isWorking = false;
  await working;
  expect([refused.status, refused.body.code, refused.headers.get('retry-after')]).toEqual([
    503,
    'overloaded',
    '1',
  ]);
  expect(await count('true')).toBe(full + 150);

  a.release();
  await expect.poll(() => count("state = 'queued'"), patiently).toBe(0);
  expect((await propose()).body.outcome).toBe('allowed');
});

test('a connector that is down takes any backlog with no wait, and each call arrives once when it is back', async () => {
  const { a, send, count } = await start({ backlogWaitMs: 60_000 });
  a.answer = (response) => response.writeHead(503).end();
  await send('a', failuresBeforeOutage);
  await expect.poll(() => count("state = 'unknown'"), patiently).toBe(failuresBeforeOutage);
  a.hold();
  for (let round = 0; round < 4; round++) expect((await send('a', 100)).body.outcome).toBe('allowed');
  await expect.poll(() => a.held, patiently).toHaveLength(1);

  a.release();
  await times(32, () => send('a', 3));
  await expect.poll(() => count("state = 'succeeded'"), patiently).toBe(496);
  expect([a.keys.length, new Set(a.keys).size]).toEqual([501, 501]);
});

test('a call that is turned away keeps its place for a while', async () => {
  const { a, send, count } = await start({ firstRetryMs: 600_000 });
  a.answer = (response) => response.writeHead(429).end();
  await send('a', 40);
  await expect.poll(() => count("cause = 'rate_limited'"), patiently).toBe(callsAtOnce.least);
  await send('b', 1);
  await expect.poll(() => count("state = 'succeeded'"), patiently).toBe(1);
  expect(a.keys).toHaveLength(callsAtOnce.least);
});

test('facts and reads share the trials of a connector that is down, at which callers take turns', async () => {
  const { a, service, ann, bob } = await start({ firstRetryMs: 2000 });
  const ask = async (token, n) => (await service.propose(token, 'ask_a', { n })).body.outcome;
  const read = async (n) =>
    (await service.call(ann, 'POST', '/v1/proposals?wait=30', { action: 'read_a', input: { n } })).body
      .calls[0];
  a.answer = (response, { url }) => (url.endsWith('bad') ? response.writeHead(503).end() : succeed(response));
  await times(failuresBeforeOutage, () => ask(ann, 'bad'));

  const [outcomes, reads] = await Promise.all([
    times(20, () => ask(ann, 'bad')),
    times(20, () => read('bad')),
  ]);
  expect(new Set(outcomes)).toEqual(new Set(['denied']));
  expect(new Set(reads.map(({ state }) => state))).toEqual(new Set(['failed']));
  expect(reads.map(({ error }) => error.cause)).toContain('connector_down');
  expect(a.keys.length - failuresBeforeOutage).toBeLessThan(10);

  await ask(ann, 'bad');
  const [, outcome] = await Promise.all([times(20, () => ask(ann, 'bad')), ask(bob, 'good')]);
  expect(outcome).toBe('allowed');
});
