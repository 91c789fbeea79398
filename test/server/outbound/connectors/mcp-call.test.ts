import { randomUUID } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { Server as SessionServer } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { CallToolRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '../../../../examples/payments-api.js';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import type { ReceivedRequest } from '../../../support/payments-api.js';
import { senderFor } from './sender.js';

type Result = { content: { type: 'text'; text: string }[]; [member: string]: unknown };
type Tool = () => Result;
type Handler = (request: Request) => Promise<Response>;

const info = { name: 'upstream', version: '1' };
const options = { capabilities: { tools: {} } };
const key = 'upstream-key';
const saying = (text: string): Result => ({ content: [{ type: 'text', text }] });

function current(tool: Tool): Handler {
  const create = () => {
    const server = new Server(info, options);
    server.setRequestHandler('tools/call', tool);
    return server;
  };
  const handler = createMcpHandler(create, { legacy: 'reject' });
  return (request) => handler.fetch(request);
}

async function transportOf(tool: Tool, settings: object) {
  const server = new SessionServer(info, options);
  server.setRequestHandler(CallToolRequestSchema, tool);
  const transport = new WebStandardStreamableHTTPServerTransport(settings);
  await server.connect(transport);
  return transport;
}

function withSession(tool: Tool): Handler {
  const transport = transportOf(tool, { sessionIdGenerator: randomUUID });
  return async (request) => (await transport).handleRequest(request);
}

function withoutSession(tool: Tool): Handler {
  return async (request) => (await transportOf(tool, { enableJsonResponse: true })).handleRequest(request);
}

/** `intercept` answers in the server's place, or cuts the connection with `null`. */
async function upstream(
  handler: Handler,
  intercept?: (method: string, id: string) => object | null | undefined,
) {
  const requests: (ReceivedRequest & { rpc: string })[] = [];
  const server = await serve(async (request: ReceivedRequest) => {
    const { method, headers, body } = request;
    const message = body ? JSON.parse(body) : { method };
    requests.push({ ...request, rpc: message.method });
    const intercepted = intercept?.(message.method, message.id);
    if (intercepted !== undefined) return intercepted;
    const response = await handler(
      new Request(origin + request.path, {
        method,
        headers: headers as Record<string, string>,
        body: body || null,
      }),
    );
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: await response.text(),
    };
  }, 0);
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const op = { tool: 'pay', input: { amount: 'currency' } };
  const send = senderFor(
    { type: 'mcp', url: `${origin}/mcp`, auth: { secret: 'key' }, operations: { op } },
    { COUNTERSIGN_EGRESS: origin, COUNTERSIGN_SECRET_KEY: key, COUNTERSIGN_SECRET_KEY_ORIGIN: origin },
  );
  return { requests, close: send.close, pay: () => send({ amount: '90071992547409.9' }, 'call-1') };
}

const handshake = ['server/discover', 'initialize', 'notifications/initialized'];

describe.each([
  ['of the current revision', current, ['server/discover', 'tools/call']],
  ['of 2025, with sessions and streams', withSession, [...handshake, 'tools/call']],
  ['of 2025, without either', withoutSession, [...handshake, 'tools/call']],
])('an MCP server %s', (_name, start, sequence) => {
  it('is asked once, with exact numbers, its own secret and the key', async () => {
    const { pay, requests } = await upstream(
      start(() => ({ content: [], structuredContent: { echo: key } })),
    );
    expect(await pay()).toEqual({
      kind: 'succeeded',
      status: 200,
      body: { echo: '[secret]' },
      result: { content: [], structured: { echo: '[secret]' } },
    });
    expect(requests.map(({ rpc }) => rpc)).toEqual(sequence);
    const keyed = requests.filter(({ headers }) => headers['idempotency-key'] === 'call-1');
    expect(keyed).toMatchObject([{ rpc: 'tools/call', headers: { authorization: `Bearer ${key}` } }]);
    expect(keyed[0]?.body).toContain('"arguments":{"amount":90071992547409.90}');
    expect(keyed[0]?.body).toContain('"countersign/idempotency-key":"call-1"');
  });

  it('may have acted before it reported an error', async () => {
    const { pay } = await upstream(start(() => ({ ...saying('failed'), isError: true })));
    expect(await pay()).toEqual({ kind: 'uncertain', status: 200, cause: 'tool_error', text: 'failed' });
  });
});

describe('an MCP call', () => {
  it.each([
    ['{"n":9007199254740993}', '{"n":9007199254740993}'],
    ['Paid.', '{"text":"Paid."}'],
  ])('reads the text %s', async (text, body) => {
    const delivery = await (await upstream(current(() => saying(text)))).pay();
    expect(delivery.kind === 'succeeded' && stringifyJson(delivery.body)).toBe(body);
  });

  it.each([
    ['Paid.', { text: 'Paid.', result: 'Paid.' }],
    ['{"id":"p1"}', { id: 'p1', result: '{"id":"p1"}' }],
  ])("reads through the wrapper that Python's SDK puts round %s", async (result, body) => {
    const { pay } = await upstream(current(() => ({ ...saying(result), structuredContent: { result } })));
    expect((await pay()).body).toEqual(body);
  });

  const replyWith = (status: number, rest: object) => (id: string) => ({
    status,
    body: { jsonrpc: '2.0', id, ...rest },
  });
  const reply = (rest: object) => replyWith(200, rest);
  it.each([
    ['server/discover', () => null, 'not_sent', 'connection_lost'],
    ['server/discover', () => ({ status: 503 }), 'not_sent', 'status'],
    ['tools/call', () => null, 'uncertain', 'connection_lost'],
    ['tools/call', () => ({ status: 202 }), 'uncertain', 'unreadable'],
    ['tools/call', () => ({ status: 401 }), 'refused', 'status'],
    ['tools/call', reply({ id: 'other', result: {} }), 'uncertain', 'unreadable'],
    ['tools/call', reply({ error: { code: -32601 } }), 'refused', 'mcp_error'],
    ['tools/call', reply({ error: { code: -32602 } }), 'uncertain', 'mcp_error'],
    ['tools/call', replyWith(400, { error: { code: -32602 } }), 'uncertain', 'mcp_error'],
    ['tools/call', replyWith(400, { id: null, error: { code: -32603 } }), 'uncertain', 'mcp_error'],
    ['tools/call', replyWith(404, { error: { code: -32002 } }), 'uncertain', 'mcp_error'],
    ['tools/call', replyWith(429, { error: { code: -32000 } }), 'uncertain', 'mcp_error'],
    ['tools/call', replyWith(422, { result: { isError: true } }), 'uncertain', 'tool_error'],
    ['tools/call', replyWith(400, { id: null, error: { code: -32700 } }), 'refused', 'mcp_error'],
    ['tools/call', replyWith(401, { id: null, error: { code: -32000 } }), 'refused', 'status'],
    ['tools/call', reply({ result: { resultType: 'input_required' } }), 'uncertain', 'tool_incomplete'],
  ])('that goes wrong in %s is classified: %#', async (step, answer, kind, cause) => {
    const { pay } = await upstream(
      current(() => saying('')),
      (method, id) => (method === step ? answer(id) : undefined),
    );
    expect(await pay()).toMatchObject({ kind, cause });
  });
});

describe('a session', () => {
  const done = () => saying('Done.');
  const calls = (requests: { rpc: string }[]) => requests.filter(({ rpc }) => rpc === 'tools/call');

  it('is opened once for many calls, and ended with the service', async () => {
    const { pay, requests, close } = await upstream(withSession(done));
    await Promise.all([pay(), pay()]);
    await pay();
    await close();
    expect(requests.map(({ rpc }) => rpc)).toEqual([...handshake, ...Array(3).fill('tools/call'), 'DELETE']);
  });

  it('is opened anew when the server has restarted, and the tool runs once', async () => {
    let runs = 0;
    const start = () => withSession(() => saying(String(++runs)));
    let handler = start();
    const { pay } = await upstream((request) => handler(request));
    await pay();
    handler = start();
    expect(await pay()).toMatchObject({ kind: 'succeeded', body: { text: '2' } });
  });

  it('is opened with a server that names only its revision', async () => {
    const { pay } = await upstream(withoutSession(done), (method, id) =>
      method === 'initialize'
        ? { status: 200, body: { id, result: { protocolVersion: '2025-06-18' } } }
        : undefined,
    );
    expect(await pay()).toMatchObject({ kind: 'succeeded' });
  });

  it('is opened anew after a 404', async () => {
    let isForgotten = true;
    const inner = withoutSession(done);
    const handler: Handler = async (request) => {
      const response = await inner(request);
      response.headers.set('mcp-session-id', 'one');
      return response;
    };
    const { pay, requests } = await upstream(handler, (method) => {
      if (method !== 'tools/call' || !isForgotten) return undefined;
      isForgotten = false;
      return { status: 404 };
    });
    expect(await pay()).toMatchObject({ kind: 'succeeded' });
    expect(requests.filter(({ rpc }) => rpc === 'initialize')).toHaveLength(2);
  });

  it('resumes a stream that ends early, answers a ping on it, and does not ask again', async () => {
    const stream = (body: string) => ({
      status: 200,
      headers: { 'content-type': 'text/event-stream' },
      body,
    });
    let callId = '';
    const { pay, requests } = await upstream(withSession(done), (method, id) => {
      if (method === 'GET')
        return stream(`data: {"jsonrpc":"2.0","id":${callId},"result":{"structuredContent":{"n":1.10}}}\n\n`);
      if (method !== 'tools/call') return undefined;
      callId = id;
      return stream('id: e1\nretry: 10\ndata: {"jsonrpc":"2.0","id":"p","method":"ping"}\n\n');
    });
    const delivery = await pay();
    expect(delivery.kind === 'succeeded' && stringifyJson(delivery.body)).toBe('{"n":1.10}');
    expect(calls(requests)).toHaveLength(1);
    expect(requests.find(({ rpc }) => rpc === 'GET')?.headers['last-event-id']).toBe('e1');
    await expect.poll(() => requests.some(({ body }) => body.includes('"id":"p"'))).toBe(true);
  });
});
