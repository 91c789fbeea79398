import type { AddressInfo } from 'node:net';
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { serve } from '../../../../examples/payments-api.js';
import { readOutput } from '../../../../src/core/decision/calls/connector-output.js';
import { parseJson } from '../../../../src/core/values/parse.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import type { ReceivedRequest } from '../../../support/payments-api.js';
import { senderFor } from './sender.js';

type Answer = { status: number; body?: unknown };

const requests: ReceivedRequest[] = [];
let answer: (request: ReceivedRequest) => Answer;
const server = await serve((request: ReceivedRequest) => {
  requests.push(request);
  return answer(request);
}, 0);
const { port } = server.address() as AddressInfo;
const origin = `http://127.0.0.1:${port}`;
afterAll(() => server.close().closeAllConnections());
beforeEach(() => {
  requests.length = 0;
  answer = () => ({ status: 200, body: {} });
});

const located = { COUNTERSIGN_CONNECTOR_OTHER_URL: `${origin}/v1/` };
const sender = (op: object, connector: object = {}, env: Record<string, string> = located) =>
  senderFor({ type: 'http', operations: { op: { method: 'POST', path: '/x', ...op } }, ...connector }, env);
const texts = { type: 'list', items: 'string' };
const tags = { type: 'map', items: 'string' };

describe('an address that the operator sets', () => {
  it("outranks the contract's, and needs no listing even as a name on loopback", async () => {
    const env = { COUNTERSIGN_CONNECTOR_OTHER_URL: `http://localhost:${port}/v2` };
    expect(await sender({}, { url: `${origin}/v1` }, env)()).toMatchObject({ kind: 'succeeded' });
    expect(requests).toMatchObject([{ path: '/v2/x' }]);
  });

  it('opens nothing to another connector, and without one nothing is sent', async () => {
    const env = { COUNTERSIGN_CONNECTOR_THIRD_URL: origin };
    expect(await sender({}, { url: origin }, env)()).toEqual({ kind: 'refused', cause: 'egress' });
    expect(await sender({}, {}, env)()).toEqual({ kind: 'refused', cause: 'no_address' });
  });

  it("gets the secrets that bear its connector's name, and no others", async () => {
    const env = {
      ...located,
      COUNTERSIGN_CONNECTOR_OTHER_EU_URL: 'http://127.0.0.1:1',
      COUNTERSIGN_SECRET_OTHER_KEY: 'ours',
      COUNTERSIGN_SECRET_OTHER_EU_KEY: 'theirs',
    };
    expect(await sender({}, { auth: { secret: 'other_eu_key' } }, env)()).toMatchObject({ cause: 'secret' });
    await sender({}, { auth: { secret: 'other_key' } }, env)();
    expect(requests).toMatchObject([{ headers: { authorization: 'Bearer ours' } }]);
  });

  it.each([
    [{ A_URL: 'https://user:hidden@a.example' }, 'no user'],
    [{ A_URL: 'a.example/hidden' }, 'must be a URL'],
    [{ A_COMMAND: 'node hidden.js' }, 'JSON array'],
    [{ A_COMMAND: '[]' }, 'JSON array'],
    [{ A_COMMAND: '["a"]', A_URL: 'https://a.example' }, 'not both'],
    [{ A_COMMAND: '["a"]', A_ENV: 'hidden' }, 'is not set'],
    [{ A_COMMAND: '["a"]', A_ENV: 'KEY=hidden' }, 'JSON object'],
    [{ A_ENV: '{}' }, 'needs'],
    [{ A_CMD: '["hidden"]' }, 'not a setting'],
  ])('is refused as %o, without quoting it', (given, message) => {
    const env = Object.fromEntries(
      Object.entries(given).map(([end, text]) => [`COUNTERSIGN_CONNECTOR_${end}`, text]),
    );
    expect(() => readSettings(env)).toThrow(message);
    expect(() => readSettings(env)).not.toThrow('hidden');
  });
});

describe('a parameter', () => {
  const list = ['a', 'b&'];
  it.each([
    [{}, list, 'c=a&c=b%26'],
    [{ explode: false }, list, 'c=a%2Cb%26'],
    [{ style: 'spaceDelimited' }, list, 'c=a%20b%26'],
    [{ style: 'pipeDelimited' }, list, 'c=a%7Cb%26'],
    [{ name: 'c[]' }, list, 'c%5B%5D=a&c%5B%5D=b%26'],
    [{}, { R: '1' }, 'R=1'],
    [{ explode: false }, { R: '1' }, 'c=R%2C1'],
    [{ style: 'deepObject' }, { G: '2' }, 'c%5BG%5D=2'],
  ])('goes into the query of a POST as %o says', async (how, c, query) => {
    const input = { c: Array.isArray(c) ? texts : tags, note: 'string' };
    await sender({ input, parameters: { c: { in: 'query', ...how } } })({ c, note: 'n' });
    expect(requests).toMatchObject([{ path: `/v1/x?${query}`, body: '{"note":"n"}' }]);
  });

  it.each(['POST', 'DELETE'])('can be a header, the whole body of a %s, or not sent', async (method) => {
    const parameters = { user: { in: 'header', name: 'X-User' }, ids: { in: 'body' }, why: { in: 'none' } };
    const send = sender({ method, input: { user: 'string', ids: texts, why: 'string' }, parameters });
    await send({ user: 'alice', ids: ['a'], why: 'w' });
    expect(requests).toMatchObject([{ path: '/v1/x', headers: { 'x-user': 'alice' }, body: '["a"]' }]);
  });

  it.each([
    [{ in: 'header' }, 'string', 'a\r\nX-Admin: 1'],
    [{ in: 'header' }, 'string', 'bob '],
    [{ in: 'header' }, 'string', 'b\u016fb'],
    [{ in: 'query', explode: false }, texts, ['a,b']],
    [{ in: 'query' }, tags, { USER_ID: 'bob' }],
    [{ in: 'query' }, tags, { 'user.id': 'bob' }],
    [{ in: 'query' }, tags, { 'user_id[]': 'bob' }],
  ])('%o cannot leave its place: %#', async (how, type, c) => {
    const send = sender({
      input: { c: type, user_id: 'string' },
      parameters: { c: how, user_id: { in: 'query' } },
    });
    expect(await send({ c, user_id: 'alice' })).toEqual({ kind: 'refused', cause: 'invalid_request' });
    expect(requests).toEqual([]);
  });

  it.each([
    [{ c: { in: 'query' } }, 'has no input'],
    [{ a: { in: 'header', name: 'Authorization' } }, 'carries a credential'],
    [{ a: { in: 'header', name: 'Host' } }, 'belongs to the transport'],
    [{ a: { in: 'header', name: 'idempotency-key' } }, 'already sends'],
    [{ a: { name: 'b' } }, 'Two inputs'],
    [{ a: { in: 'body' } }, 'whole body'],
    [{ a: { style: 'form' } }, 'Only a query parameter'],
  ])('%j does not compile', (parameters, message) => {
    expect(() => sender({ input: { a: 'string', b: 'string' }, parameters })).toThrow(message);
  });
});

describe('minor units', () => {
  const members = { amount: { type: 'currency', precision: 3 }, currency: 'string' };
  const paying = (minor_units: unknown = true) =>
    sender({ input: members, output: members }, { minor_units });

  it.each([
    ['usd', '19.99', '1999', true],
    ['USD', '90071992547409.93', '9007199254740993', true],
    ['jpy', '500', '500', true],
    ['kwd', '1.234', '1234', true],
    ['isk', '5', '500', { ISK: 2 }],
  ])('make %s %s into %s, and back', async (currency, amount, count, setting) => {
    const send = paying(setting);
    await send({ amount, currency });
    const body = `{"amount":${count},"currency":"${currency}"}`;
    expect(requests).toMatchObject([{ body }]);
    expect(readOutput(send.operation, parseJson(body))).toEqual({ amount, currency });
  });

  it('are never rounded or guessed', async () => {
    const send = paying();
    for (const currency of ['jpy', 'dollars'])
      expect(await send({ amount: '1.5', currency })).toMatchObject({ kind: 'refused' });
    expect(readOutput(send.operation, parseJson('{"amount":1.5,"currency":"usd"}'))).toBeUndefined();
    expect(() => sender({ input: { amount: 'currency' } }, { minor_units: true })).toThrow('which currency');
  });
});

it.each([
  [{ ok: true, refund: { status: 'pending' } }, { kind: 'succeeded' }],
  [{ refund: { status: 'failed' } }, { kind: 'refused', cause: 'reported_failure' }],
  [{ ok: false }, { kind: 'refused', status: 200, text: '{"ok":false}' }],
  ['{"ok":', { kind: 'uncertain', cause: 'unreadable' }],
])('failed_when takes a 200 with %j as %o', async (body, delivery) => {
  answer = () => ({ status: 200, body });
  const send = sender({ failed_when: { ok: false, 'refund.status': ['failed', 'canceled'] } });
  expect(await send()).toMatchObject(delivery);
});

describe('OAuth client credentials', () => {
  const auth = { secret: 'other_client', scheme: 'oauth', token_url: `${origin}/token`, scope: 'a b' };
  const env = { ...located, COUNTERSIGN_EGRESS: origin, COUNTERSIGN_SECRET_OTHER_CLIENT: 'app:p+ss:word' };
  const issued = () => requests.filter(({ path }) => path === '/token');
  let withdrawn: string;
  beforeEach(() => {
    withdrawn = '';
    answer = ({ path, headers: { authorization } }) =>
      path === '/token'
        ? { status: 200, body: { access_token: `access-token-${issued().length}`, expires_in: 3600 } }
        : { status: authorization === withdrawn ? 401 : 200, body: { authorization } };
  });

  it('fetch one token for many calls, scrub it, and renew it before it expires', async () => {
    const send = sender({}, { auth }, env);
    for (const delivery of await Promise.all([send(), send()]))
      expect(delivery).toMatchObject({ body: { authorization: 'Bearer [secret]' } });
    await send();
    expect(issued()).toMatchObject([
      {
        body: 'grant_type=client_credentials&scope=a+b',
        headers: { authorization: `Basic ${btoa('app:p%2Bss%3Aword')}` },
      },
    ]);
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 3_550_000);
    onTestFinished(() => clock.mockRestore());
    await send();
    expect(requests.at(-1)?.headers.authorization).toBe('Bearer access-token-2');
  });

  it('replace a token that was withdrawn', async () => {
    const send = sender({}, { auth: { ...auth, client_auth: 'body' } }, env);
    await send();
    withdrawn = 'Bearer access-token-1';
    expect(await send()).toMatchObject({ kind: 'succeeded' });
    expect(new URLSearchParams(issued()[1]?.body).get('client_secret')).toBe('p+ss:word');
  });

  it.each([
    [401, 'refused'],
    [503, 'not_sent'],
    [200, 'not_sent'],
  ])('take a %i with no token as %s', async (status, kind) => {
    answer = () => ({ status, body: { error: 'p+ss:word' } });
    expect(await sender({}, { auth }, env)()).toEqual({ kind, cause: 'oauth' });
    expect(requests).toHaveLength(1);
  });

  it('go only where the operator allows both the secret and the request', async () => {
    const token_url = `http://localhost:${port}/token`;
    const elsewhere = sender(
      {},
      { auth: { ...auth, token_url } },
      { ...env, COUNTERSIGN_EGRESS: `${origin} http://localhost:${port}` },
    );
    expect(await elsewhere()).toEqual({ kind: 'refused', cause: 'secret' });
    expect(await sender({}, { auth }, { ...env, COUNTERSIGN_EGRESS: '' })()).toEqual({
      kind: 'refused',
      cause: 'egress',
    });
    expect(requests).toEqual([]);
  });
});
