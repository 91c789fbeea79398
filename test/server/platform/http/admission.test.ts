import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { maxBodyBytes, maxPipelinedRequests } from '../../../../src/server/platform/limits.js';
import { maxProtocolValues } from '../../../../src/server/api/mcp/exact-wire.js';
import { maxBatchAnswerBytes } from '../../../../src/server/api/mcp/message-queue.js';
import { Quotas } from '../../../../src/server/platform/quotas/quotas.js';
import { maxTurnsPerCaller, type Ticket } from '../../../../src/server/platform/quotas/ticket.js';
import { times, verdict } from '../../api/proposals/payments.js';
import { startTestService } from '../../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true, note.read: true } }
  orchestrator: { kind: service, grants: { conversation.open: true } }
entities:
  note:
    fields: { text: { type: string, max_length: 100000 } }
`;
const mebibyte = 1024 * 1024;
const service = await startTestService({
  contract,
  env: { COUNTERSIGN_QUOTA_PROCESS_BYTES: String(64 * mebibyte) },
});
afterAll(() => service.close());

const patiently = { timeout: 30_000, interval: 20 };
const admit = vi.spyOn(Quotas.prototype, 'admit');
const accounts = () => [
  ...new Set(
    admit.mock.results.flatMap(({ type, value }) => (type === 'return' ? (value as Ticket).account : [])),
  ),
];
const accountOf = (name: string) => accounts().find(({ subject }) => subject === name);
const until = (name: string, expected: object) =>
  vi.waitFor(() => expect(accountOf(name)).toMatchObject(expected), patiently);

const sockets: Socket[] = [];
function open(text: string) {
  const socket = connect(Number(new URL(service.url).port), '127.0.0.1').on('error', () => undefined);
  sockets.push(socket);
  socket.write(text);
  return socket;
}
// A route that takes an image reads a body only from an orchestrator.
const tokenOf = (name: string) =>
  name === 'chat' ? service.token(name, 'orchestrator') : service.agent(name);
const head = (name: string | null, line: string, ...headers: string[]) =>
  [
    `${line} HTTP/1.1`,
    'host: test',
    'content-type: application/json',
    ...(name ? [`authorization: Bearer ${tokenOf(name)}`] : []),
    ...headers,
    '\r\n',
  ].join('\r\n');
const firstAnswer = async (socket: Socket) => String((await once(socket, 'data'))[0]);
const promiseBody = (name: string | null, path: string) =>
  open(head(name, `POST ${path}`, `content-length: ${maxBodyBytes}`));
const note = (name: string, text = 'a') => service.propose(service.agent(name), 'note.create', { text });
const mcp = (name: string, body: unknown) =>
  service.call(service.agent(name), 'POST', '/mcp', body, {
    accept: 'application/json, text/event-stream',
  });
const toolCall = (id: number, name: string, args: object) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args },
});

beforeAll(() => times(90, () => note('writer', 'x'.repeat(100_000))));

// However a request ended, it has given back all that it held.
afterEach(async () => {
  for (const socket of sockets.splice(0)) socket.destroy();
  await vi.waitFor(() => {
    const holding = accounts().filter(
      (one) => one.inFlight || one.inFlightBytes || one.answerBytes || one.turns,
    );
    expect(holding.map(({ subject }) => subject)).toEqual([]);
  }, patiently);
});

describe('a body', () => {
  it.each([
    ['/v1/proposals', 'mallory'],
    ['/mcp', 'mallory'],
    ['/v1/conversations', 'mallory'],
    ['/v1/screen', 'chat'],
    ['/v1/chat/completions', 'chat'],
    ['/v1/messages', 'chat'],
    ['/v1/denials/search', 'mallory'],
    ['/console/sign-in', null],
  ])("for %s is refused unread beyond its caller's share, and others are served", async (path, name) => {
    for (let n = 0; n < 16; n++) promiseBody(name, path);
    await until(name ?? '127.0.0.1', { inFlight: 16 });
    expect(await firstAnswer(promiseBody(name, path))).toMatch(/^HTTP\/1.1 429.*retry-after: 1\r/s);
    expect((await note('alice')).status).toBe(200);
    expect((await service.call(null, 'GET', '/healthz')).status).toBe(200);
  });

  it('is refused when several callers fill the process, and a newcomer still finds room', async () => {
    for (const name of ['a', 'b', 'c']) {
      for (let n = 0; n < 15; n++) promiseBody(name, '/mcp');
      await until(name, { inFlight: 15 });
    }
    const last = Array.from({ length: 15 }, () => promiseBody('d', '/mcp'));
    expect(await Promise.any(last.map(firstAnswer))).toMatch(/^HTTP\/1.1 503.*retry-after: 1\r/s);
    expect((await note('alice', 'x'.repeat(100_000))).status).toBe(200);
  });

  it('counts as it arrives in chunks, and by its values before it is parsed', async () => {
    for (let n = 0; n < 15; n++) promiseBody('mallory', '/mcp');
    await until('mallory', { inFlight: 15 });
    const send = (body: string) => service.call(service.agent('mallory'), 'POST', '/v1/proposals', body);
    expect(verdict(await send(`"${'{},'.repeat(40_000)}"`))).toBe('400 invalid_proposal');
    expect(verdict(await send(`[${'{},'.repeat(40_000)}`))).toBe('429 over_quota');

    const chunked = head('mallory', 'POST /mcp', 'transfer-encoding: chunked');
    const unfinished = () => open(`${chunked}${(600_000).toString(16)}\r\n${' '.repeat(600_000)}`);
    expect(await Promise.any([unfinished(), unfinished()].map(firstAnswer))).toMatch(/^HTTP\/1.1 429/);
  });

  it('keeps a long run of blanks inside a text', async () => {
    const text = `"${' '.repeat(70_000)}.`;
    const body = ' '.repeat(70_000) + JSON.stringify({ action: 'note.create', input: { text } });
    const reply = await service.call(service.agent('alice'), 'POST', '/v1/proposals', body);
    expect(reply.body.records[0].data.text).toBe(text);
  });

  it('is whole when it comes a byte at a time', async () => {
    const chunks = Array.from(
      '{"action":"note.create","input":{"text":"drip"}}',
      (byte) => `1\r\n${byte}\r\n`,
    );
    const socket = open(
      `${head('alice', 'POST /v1/proposals', 'transfer-encoding: chunked')}${chunks.join('')}0\r\n\r\n`,
    );
    expect(await firstAnswer(socket)).toMatch(/^HTTP\/1.1 200.*"drip"/s);
  });
});

describe('an honest caller', () => {
  it('is served hundreds of small requests at once', async () => {
    const { id } = (await note('busy')).body.records[0];
    const token = service.agent('busy');
    const kinds = [
      () => note('busy'),
      () => service.call(token, 'GET', `/v1/records/note/${id}`),
      () => mcp('busy', toolCall(1, 'note_get', { id })),
    ];
    const replies = await times(300, (n) => kinds[n % 3]());
    expect(replies.filter(({ status, text }) => status !== 200 || text.includes('"isError":true'))).toEqual(
      [],
    );
  });

  it('is served several of the largest pages at once', async () => {
    const pages = times(4, () => service.call(service.agent('reader'), 'GET', '/v1/records/note?limit=500'));
    expect((await pages).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  });
});

describe('a caller that does not read its answers', () => {
  it('has no more made, and others are served', async () => {
    for (let n = 0; n < 40; n++) open(head('deaf', 'GET /v1/records/note?limit=500'));
    await vi.waitFor(() => {
      expect(accountOf('deaf')).toMatchObject({ turns: 0 });
      expect(accountOf('deaf').waiting.size).toBeGreaterThan(25);
    }, patiently);
    expect(accountOf('deaf').answerBytes).toBeLessThan((16 + maxTurnsPerCaller * 8.2) * mebibyte);
    expect((await service.call(service.agent('alice'), 'GET', '/v1/records/note?limit=1')).status).toBe(200);
  });

  it('loses the large answer of a write, and is told that the write was made', async () => {
    const body = { action: 'note.create', input: { text: 'y'.repeat(50_000) } };
    const send = () =>
      service.call(service.agent('slow'), 'POST', '/v1/proposals', body, { 'idempotency-key': 'k' });
    const stalled = [1, 2].map(() => open(head('slow', 'GET /v1/changes?limit=500')));
    await vi.waitFor(() => expect(accountOf('slow')?.answerBytes).toBeGreaterThan(16 * mebibyte), patiently);
    expect(verdict(await send())).toBe('503 answer_dropped');
    for (const socket of stalled) socket.destroy();
    await until('slow', { answerBytes: 0 });
    expect((await send()).status).toBe(200);
    expect(await service.sql(`SELECT FROM records WHERE data->>'text' LIKE 'y%'`)).toHaveLength(1);
  });

  it.each([
    ['requests', 'GET / HTTP/1.1\r\nhost:\r\n\r\n'],
    ['requests with no host', 'GET / HTTP/1.1\r\n\r\n'],
    ['requests that expect too much', 'GET / HTTP/1.1\r\nhost:\r\nexpect:x\r\n\r\n'],
  ])('cannot pipeline %s without bound', async (_, request) => {
    let parsed = 0;
    const count = () => void (parsed += 1);
    subscribe('http.server.request.start', count);
    const socket = open(request.repeat(4 * maxPipelinedRequests));
    await new Promise((resolve) => socket.resume().once('close', resolve));
    unsubscribe('http.server.request.start', count);
    expect(parsed).toBe(maxPipelinedRequests + 2);
    let text = '';
    open(head('piper', 'GET /v1/me').repeat(50)).on('data', (data) => (text += String(data)));
    await vi.waitFor(() => expect(text.match(/HTTP\/1.1 200/g)).toHaveLength(50), patiently);
  });

  it('is released from pipelined requests when it goes', async () => {
    open(head('leaver', 'GET /v1/records/note?limit=500') + head('leaver', 'GET /v1/me').repeat(20));
    await until('leaver', { inFlight: 21, turns: 0 });
  });
});

describe('MCP', () => {
  const values = Array(maxProtocolValues).fill({});
  const list = (params: object) => mcp('model', { jsonrpc: '2.0', id: 1, method: 'tools/list', params });

  it('ignores unknown _meta of any size, and bounds the rest of a message', async () => {
    expect((await list({ _meta: { other: values } })).body.result.tools).not.toHaveLength(0);
    expect(verdict(await list({ _meta: { 'io.modelcontextprotocol/x': values } }))).toBe(
      '400 too_many_values',
    );
    expect(verdict(await list({ other: values }))).toBe('400 too_many_values');
  });

  it("bounds a batch's answer, and does nothing for the messages that do not fit", async () => {
    const reads = Array.from({ length: 99 }, (_, id) =>
      toolCall(id, 'note_list', { limit: id === 0 ? 5 : 500, text: null }),
    );
    const { body, text } = await mcp('model', [...reads, toolCall(99, 'note_create', { text: 'late' })]);
    expect(text.length).toBeLessThan(maxBatchAnswerBytes);
    expect(body).toHaveLength(100);
    expect(body[0].result.structuredContent.items).not.toHaveLength(0);
    expect(body[1].result.content[0].text).toContain('batch_too_large');
    expect((await mcp('model', [reads[1]])).text.length).toBeGreaterThan(maxBatchAnswerBytes);
    expect(body[99].result.content[0].text).toContain('batch_too_large');
    expect(await service.sql(`SELECT FROM records WHERE data->>'text' = 'late'`)).toEqual([]);
  });

  it('answers a batch that cancels its own message, or repeats an id', async () => {
    const call = toolCall(1, 'note_create', { text: 'a' });
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    expect((await mcp('model', [call, cancel])).text).toContain('"outcome":"allowed"');
    expect((await mcp('model', [call, call, call])).status).toBe(200);
  });
});
