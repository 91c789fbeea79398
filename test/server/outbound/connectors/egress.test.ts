import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTcpServer, type AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Egress, type OutboundRequest } from '../../../../src/server/outbound/connectors/egress.js';
import { maxAnswerBytes } from '../../../../src/server/outbound/connectors/exchange.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';

async function listen(handle: RequestListener = (_request, response) => response.end('ok')) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  let connections = 0;
  server.on('connection', () => connections++);
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, origin: `http://127.0.0.1:${port}`, connections: () => connections };
}

function allowing(COUNTERSIGN_EGRESS: string) {
  const egress = new Egress(readSettings({ COUNTERSIGN_EGRESS }).egress);
  onTestFinished(() => egress.close());
  return (url: string, rest: Partial<OutboundRequest> = {}) =>
    egress.request({ url: new URL(url), method: 'POST', headers: {}, body: 'x', timeoutMs: 10_000, ...rest });
}

describe('egress', () => {
  it('connects to nothing by default, nor to another port of a listed host', async () => {
    const [listed, other] = [await listen(), await listen()];
    expect(await allowing('')(other.origin)).toEqual({ kind: 'refused', cause: 'egress' });
    expect(await allowing(listed.origin)(other.origin)).toEqual({ kind: 'refused', cause: 'egress' });
    expect(other.connections()).toBe(0);
  });

  it('follows a name to loopback only if that address is listed', async () => {
    const server = await listen();
    const named = `http://localhost:${server.port}`;
    expect(await allowing(named)(named)).toEqual({ kind: 'refused', cause: 'address' });
    expect(server.connections()).toBe(0);
    expect(await allowing(`${named} 127.0.0.1`)(named)).toMatchObject({ kind: 'answered', status: 200 });
  });

  it('uses no proxy and follows no redirect, even to a listed origin', async () => {
    const other = await listen();
    const server = await listen((_, response) => response.writeHead(307, { location: other.origin }).end());
    for (const name of ['HTTP_PROXY', 'http_proxy', 'ALL_PROXY']) vi.stubEnv(name, other.origin);
    for (const name of ['NO_PROXY', 'no_proxy']) vi.stubEnv(name, '');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await allowing(`${server.origin} ${other.origin}`)(server.origin)).toMatchObject({ status: 307 });
    expect(other.connections()).toBe(0);
  });

  it('keeps the host, and refuses a header that would add another', async () => {
    const { origin, port } = await listen((request, response) => response.end(request.headers.host));
    const request = allowing(origin);
    expect(await request(origin, { headers: { Host: 'other' } })).toMatchObject({
      body: Buffer.from(`127.0.0.1:${port}`),
    });
    expect(await request(origin, { headers: { a: 'b\r\nc: d' } })).toEqual({
      kind: 'refused',
      cause: 'invalid_request',
    });
  });

  it('caps an answer in size, and does not decompress it', async () => {
    const packed = gzipSync(Buffer.alloc(4 * maxAnswerBytes));
    const { origin } = await listen(({ url = '' }, response) => {
      if (url === '/packed') response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed);
      else response.end(Buffer.alloc(Number(url.slice(1))));
    });
    const request = allowing(origin);
    expect(await request(`${origin}/packed`)).toMatchObject({ body: packed });
    const [full, over] = [
      await request(`${origin}/${maxAnswerBytes}`),
      await request(`${origin}/${maxAnswerBytes + 1}`),
    ];
    expect(full.kind === 'answered' && [full.body.length, full.interrupted]).toEqual([
      maxAnswerBytes,
      undefined,
    ]);
    expect(over.kind === 'answered' && over.interrupted).toBe('too_large');
  });

  it('caps the total time, also of an answer that keeps dripping', async () => {
    const { origin } = await listen(({ url }, response) => {
      if (url !== '/drip') return;
      const drip = setInterval(() => response.write('.'), 10);
      response.on('close', () => clearInterval(drip));
    });
    const request = allowing(origin);
    expect(
      await Promise.all(['/', '/drip'].map((path) => request(origin + path, { timeoutMs: 1000 }))),
    ).toMatchObject([
      { kind: 'uncertain', cause: 'timeout' },
      { kind: 'answered', status: 200, interrupted: 'timeout' },
    ]);
  });

  it.each(['POST', 'PUT'])(
    'takes a %s cut on a reused connection as uncertain, and does not repeat it',
    async (method) => {
      let requests = 0;
      const server = await listen((_, response) => (++requests === 1 ? response.end() : response.destroy()));
      const request = allowing(server.origin);
      await request(server.origin, { method });
      await new Promise((resolve) => setTimeout(resolve, 20));
      expect(await request(server.origin, { method })).toEqual({
        kind: 'uncertain',
        cause: 'connection_lost',
      });
      expect([requests, server.connections()]).toEqual([2, 1]);
    },
  );

  it('knows that nothing was sent if the connection never came up', async () => {
    const plain = `https://127.0.0.1:${(await listen()).port}`;
    expect(await allowing(plain)(plain)).toEqual({ kind: 'not_sent', cause: 'tls' });

    const silent = createTcpServer((socket) => onTestFinished(() => void socket.destroy())).listen(
      0,
      '127.0.0.1',
    );
    await once(silent, 'listening');
    onTestFinished(() => void silent.close());
    const origin = `https://127.0.0.1:${(silent.address() as AddressInfo).port}`;
    expect(await allowing(origin)(origin, { timeoutMs: 100 })).toEqual({
      kind: 'not_sent',
      cause: 'connect_timeout',
    });
  });

  it('does not send what it has reported as not sent, when the connection comes up late', async () => {
    const paths: unknown[] = [];
    const { origin } = await listen((request, response) => response.end(String(paths.push(request.url))));
    const request = allowing(origin);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const late = request(`${origin}/late`, { timeoutMs: 1 });
    vi.advanceTimersByTime(1).useRealTimers();
    expect(await late).toEqual({ kind: 'not_sent', cause: 'connect_timeout' });
    await request(`${origin}/next`);
    await request(`${origin}/last`);
    expect(paths).toEqual(['/next', '/last']);
  });
});
