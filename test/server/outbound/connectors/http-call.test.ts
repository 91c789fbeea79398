import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { readRetryAfter } from '../../../../src/server/outbound/connectors/classify.js';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import { startPaymentsApi, type Fault } from '../../../support/payments-api.js';
import { senderFor } from './sender.js';

const api = await startPaymentsApi();
afterAll(() => api.close());
beforeEach(() => {
  api.fault = undefined;
  api.requests.length = 0;
});

const sender = (op: object, connector: object = {}, env: Record<string, string> = {}) =>
  senderFor(
    { type: 'http', url: api.url, auth: { secret: 'psp_key' }, operations: { op }, ...connector },
    { ...api.env, ...env },
  );
const refund = {
  method: 'POST',
  path: '/refunds',
  body: 'form',
  input: { charge: 'string', amount: 'integer' },
};
const refundArgs = { charge: 'ch_1', amount: '5' };

describe('a request', () => {
  const input = {
    count: 'integer',
    total: 'currency',
    note: 'string',
    lines: {
      type: 'list',
      items: { type: 'object', fields: { rate: { type: 'decimal' }, gift: 'boolean' } },
    },
    tags: { type: 'map', items: 'string' },
  };
  const args = {
    count: '9007199254740993',
    total: '90071992547409.9',
    note: '12 &a=b+"é',
    lines: [{ rate: '0.1', gift: true }],
    tags: { a: '1' },
  };

  it('carries exact numbers in JSON', async () => {
    await sender({ method: 'POST', path: '/x', input }, { headers: { 'Api-Version': 'v7' } })(args, 'key-1');
    expect(api.requests).toMatchObject([
      {
        body: '{"count":9007199254740993,"lines":[{"gift":true,"rate":0.1}],"note":"12 &a=b+\\"é","tags":{"a":"1"},"total":90071992547409.90}',
        headers: { 'content-type': 'application/json', 'idempotency-key': 'key-1', 'api-version': 'v7' },
      },
    ]);
  });

  it('nests with brackets in a form and in a query', async () => {
    await sender({ method: 'POST', path: '/x', body: 'form', input })(args);
    await sender({ method: 'GET', path: '/x', input })(args);
    const [form, query] = api.requests;
    expect(Object.fromEntries(new URLSearchParams(form?.body))).toEqual({
      count: args.count,
      total: '90071992547409.90',
      note: args.note,
      'lines[0][rate]': '0.1',
      'lines[0][gift]': 'true',
      'tags[a]': '1',
    });
    expect(query).toMatchObject({ path: `/v1/x?${form?.body}`, body: '' });
  });

  it('keeps input in its place', async () => {
    const send = sender({
      method: 'GET',
      path: '/charges/{id}/x',
      input: { id: 'string', tags: input.tags },
    });
    for (const id of ['', '.', '..', '../a', 'a\\b', '%2e%2e', '..;', '\ud800'])
      expect(await send({ id }), id).toEqual({ kind: 'refused', cause: 'invalid_request' });
    expect(await send({ id: 'a', tags: { 'a][b': '1' } })).toEqual({
      kind: 'refused',
      cause: 'invalid_request',
    });
    await send({ id: 'a?b#c @\r\n{id}' });
    expect(api.requests.map(({ path }) => path)).toEqual(['/v1/charges/a%3Fb%23c%20%40%0D%0A%7Bid%7D/x']);
  });

  it('presents the secret as declared', async () => {
    await sender(refund, { auth: { secret: 'psp_key', header: 'X-Api-Key' } })(refundArgs);
    await sender(refund, { auth: { secret: 'psp_key', scheme: 'basic' } })(refundArgs);
    expect(api.requests.map(({ headers }) => [headers['x-api-key'], headers.authorization])).toEqual([
      [api.key, undefined],
      [undefined, `Basic ${btoa(`${api.key}:`)}`],
    ]);
  });

  it('is not made if the secret belongs to another origin', async () => {
    const send = sender(refund, {}, { COUNTERSIGN_SECRET_PSP_KEY_ORIGIN: 'https://api.example.com' });
    expect(await send(refundArgs)).toEqual({ kind: 'refused', cause: 'secret' });
    expect(api.requests).toEqual([]);
  });
});

describe('an answer', () => {
  it.each<[Fault, object]>([
    [{ body: '<html>' }, { kind: 'succeeded', status: 200, body: undefined }],
    [{ body: '{"id":1,"id":2}' }, { kind: 'succeeded', status: 200, body: undefined }],
    [{ body: `1${'0'.repeat(2 ** 20)}` }, { kind: 'succeeded', status: 200, body: undefined }],
    [{ status: 204 }, { kind: 'succeeded', status: 204, body: undefined }],
    [{ status: 303 }, { kind: 'uncertain', status: 303, cause: 'redirect' }],
    [{ status: 307 }, { kind: 'refused', status: 307, cause: 'redirect' }],
    [
      { status: 402, echo: true },
      { kind: 'refused', status: 402, cause: 'status', text: expect.stringContaining('Bearer [secret]') },
    ],
    [{ status: 408 }, { kind: 'uncertain', status: 408, cause: 'status' }],
    [{ status: 424 }, { kind: 'uncertain', status: 424, cause: 'status' }],
    [{ status: 460 }, { kind: 'uncertain', status: 460, cause: 'status' }],
    [{ status: 409 }, { kind: 'uncertain', status: 409, cause: 'status' }],
    [
      { status: 429, retryAfter: '3' },
      { kind: 'not_sent', cause: 'rate_limited', retryAfterMs: 3000 },
    ],
    [
      { status: 503, retryAfter: '1' },
      { kind: 'uncertain', status: 503, cause: 'status', retryAfterMs: 1000 },
    ],
    [{ cut: 'after' }, { kind: 'uncertain', cause: 'connection_lost' }],
  ])('is classified: %#', async (fault, delivery) => {
    api.fault = () => fault;
    expect(await sender(refund)(refundArgs)).toMatchObject(delivery);
    expect(api.requests).toHaveLength(1);
  });

  it('keeps its numbers and loses the secret', async () => {
    api.fault = () => ({ body: `{"n":9007199254740993.10,"echo":"${api.key.replace('/', '\\/')}"}` });
    expect(stringifyJson(await sender(refund)(refundArgs))).toBe(
      '{"kind":"succeeded","status":200,"body":{"n":9007199254740993.10,"echo":"[secret]"}}',
    );
  });

  it('may name a date to try again', () => {
    const nowMs = Date.UTC(2026, 0, 1);
    const headers = [
      'Thu, 01 Jan 2026 00:01:00 GMT',
      'Wed, 31 Dec 2025 00:00:00 GMT',
      '-1',
      'soon',
      undefined,
    ];
    expect(headers.map((header) => readRetryAfter(header, nowMs))).toEqual([
      60_000,
      0,
      undefined,
      undefined,
      undefined,
    ]);
  });
});
