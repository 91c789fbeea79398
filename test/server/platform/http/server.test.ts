import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { maxBodyBytes, maxHeaderBytes } from '../../../../src/server/platform/limits.js';
import { startTestService, type Reply, type ReplyBody, type TestService } from '../../../support/service.js';

const secret = 'hunter2';
let service: TestService;
let token: string;

beforeAll(async () => {
  service = await startTestService();
  token = service.token('office', ['backoffice']);
});
afterAll(() => service.close());

const get = (path: string, headers?: Record<string, string>) =>
  service.call(token, 'GET', path, undefined, headers);
const post = (body: unknown, headers?: Record<string, string>) =>
  service.call(token, 'POST', '/v1/proposals', body, headers);
const quote = (cap: string) => `{"action":"quote.create","input":{"customer":"zoë","cap":${cap}}}`;

function expectProblem(reply: Reply<ReplyBody>, status: number, code: string) {
  expect(reply.body).toMatchObject({ type: 'about:blank', status, code });
  expect(reply.status).toBe(status);
  expect(reply.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  expect(reply.headers.get('cache-control')).toBe('no-store');
  expect(reply.text + service.logs()).not.toContain(secret);
  expect(service.logs()).not.toContain(token);
}

describe('an error is a problem document that quotes nothing', () => {
  it.each([
    ['an unknown route', 404, 'route_not_found', () => get(`/${secret}?q=${secret}`)],
    [
      'an unknown route with a bad body',
      404,
      'route_not_found',
      () => service.call(token, 'POST', '/x', secret),
    ],
    ['an empty path parameter', 404, 'route_not_found', () => get('/v1/records/quote/')],
    ['bad percent-encoding', 400, 'invalid_url', () => get(`/v1/records/quote/${secret}%ff`)],
    ['a long path parameter', 414, 'path_too_long', () => get(`/v1/records/quote/${secret.repeat(100)}`)],
    [
      'long headers',
      431,
      'headers_too_large',
      () => get('/healthz', { x: secret.padEnd(maxHeaderBytes, 'x') }),
    ],
    ['an unknown parameter', 400, 'invalid_query', () => get(`/v1/records/quote?${secret}=1`)],
    ['broken JSON', 400, 'invalid_json', () => post(`{"a":${secret}}`)],
    ['an empty body', 400, 'invalid_json', () => post('')],
    ['Latin-1', 400, 'invalid_json', () => post(Buffer.from(quote('1'), 'latin1'))],
    ['a duplicate key', 400, 'duplicate_key', () => post(`{"${secret}":1,"${secret}":1}`)],
    ['deep nesting', 400, 'too_deep', () => post('['.repeat(100_000))],
    ['a large body', 413, 'body_too_large', () => post(quote('1').padEnd(maxBodyBytes + 1))],
    [
      'a compressed body',
      415,
      'unsupported_media_type',
      () => post(gzipSync('{}'), { 'content-encoding': 'gzip' }),
    ],
  ])('%s', async (_name, status, code, send) => {
    expectProblem(await send(), status, code);
  });

  it.each(['text/plain', 'application/x-www-form-urlencoded', 'text/plain; a=application/b+json', secret])(
    'a body of type %s',
    async (type) => {
      expectProblem(await post(quote('1'), { 'content-type': type }), 415, 'unsupported_media_type');
    },
  );

  it('a wrong method, with the right ones', async () => {
    const reply = await service.call(token, 'DELETE', `/v1/records/quote/${secret}?a=b`);
    expectProblem(reply, 405, 'method_not_allowed');
    expect(reply.headers.get('allow')).toBe('GET, HEAD');
  });

  it('bytes that are not HTTP', async () => {
    const socket = connect(Number(new URL(service.url).port), '127.0.0.1');
    socket.write(`${secret}\r\n\r\n`);
    const answer = String((await once(socket, 'data'))[0]);
    socket.destroy();
    expect(answer).toMatch(/^HTTP\/1.1 400 .*application\/problem\+json.*"code":"malformed_request"/s);
    expect(answer).not.toContain(secret);
  });

  it('a database error, which is logged by its code', async () => {
    await service.sql(`ALTER TABLE records RENAME TO ${secret}`);
    const reply = await get('/v1/records/quote');
    await service.sql(`ALTER TABLE ${secret} RENAME TO records`);
    expectProblem(reply, 500, 'internal_error');
    expect(service.logs()).toMatch(/"route":"\/v1\/records\/:entity".*"frames":\["at /);
    expect(reply.text + service.logs()).not.toContain('does not exist');
  });
});

describe('what is accepted', () => {
  it.each(['application/json; charset=UTF-8', 'Application/JSON', 'application/vnd.api+json;charset=utf8'])(
    'a body of type %s',
    async (type) => {
      expect((await post(quote('1'), { 'content-type': type })).status).toBe(200);
    },
  );

  it('a byte-order mark, the largest body and a number that no double holds', async () => {
    const body = Buffer.alloc(maxBodyBytes, ' ');
    body.write(`\uFEFF${quote('9007199254740993.01')}`);
    const reply = await post(body);
    expect(reply.body.records[0]?.data).toEqual({ customer: 'zoë', cap: '9007199254740993.01' });
    expect(reply.headers.get('cache-control')).toBe('no-store');
    expect(reply.headers.get('x-content-type-options')).toBe('nosniff');
  });

  it.each(['語'.repeat(256), '/%?#'.repeat(64)])('a path parameter of 256 characters (%#)', async (id) => {
    expect((await service.propose(token, 'quote.create', { customer: 'a', cap: 1 }, { id })).status).toBe(
      200,
    );
    expect((await get(`/v1/records/quote/${encodeURIComponent(id)}`)).body.id).toBe(id);
  });

  it('a path parameter of 256 characters that each take two UTF-16 units', async () => {
    expect((await get(`/v1/records/quote/${encodeURIComponent('😀'.repeat(256))}`)).status).toBe(404);
  });
});
