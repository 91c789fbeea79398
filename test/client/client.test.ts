import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentTools, Countersign } from '../../src/client/index.js';
import { startTestService, type TestService } from '../support/service.js';

const contract = `
roles:
  office: { kind: service, grants: { item.create: true, item.read: true, item.update: true } }
  boss: { kind: human, grants: { item.read: true } }
entities:
  item:
    fields:
      tag: string
      count: { type: integer, max: 99999999999999999999, optional: true }
      price: { type: decimal, optional: true }
    checks:
      held: { assert: tag != 'held', message: Ask first., effect: confirm, approvers: [boss] }
`;

let service: TestService;
beforeAll(async () => {
  service = await startTestService({ contract });
});
afterAll(() => service.close());

const connect = (options = {}) =>
  new Countersign({ url: service.url, token: service.token('erp', 'office'), ...options });
const busy = (seconds) =>
  Response.json(
    { code: 'overloaded', detail: 'Busy.' },
    { status: 503, headers: { 'retry-after': seconds } },
  );

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test('large integers and decimals keep every digit, and text that looks like one stays text', async () => {
  const data = { tag: '\\" 9007199254740993', count: 9007199254740993n, price: '1234567890123456.78' };
  await connect().propose('item.create', data, { id: '..' });
  expect((await connect().read('item', '..'))?.data).toEqual(data);
  expect(await connect().read('item', 'missing')).toBeUndefined();
});

test.each([0.1 + 0.2, 2 ** 53, NaN])('%d is not sent', async (price) => {
  await expect(connect().propose('item.create', { tag: 'x', price })).rejects.toMatchObject({
    code: 'inexact_number',
  });
});

test('a proposal whose answers are lost is written once, with a fresh token each time', async () => {
  let tokens = 0;
  const client = connect({
    token: () => service.token('erp', 'office', { jti: String(++tokens) }),
    fetch: async (url, init) => {
      const response = await fetch(url, init);
      if (tokens === 1) throw new TypeError('fetch failed');
      return tokens === 2 ? new Response('<h1>Bad Gateway</h1>', { status: 502 }) : response;
    },
  });
  expect((await client.propose('item.create', { tag: 'once' })).outcome).toBe('allowed');
  expect(tokens).toBe(3);
  expect(await all(connect().list('item', { tag: 'once' }))).toHaveLength(1);
});

test('after giving up, the key in the error makes another try safe', async () => {
  const silent = async (url, { signal, ...init }) => {
    await fetch(url, init);
    await expect.poll(() => signal.aborted).toBe(true);
    throw signal.reason;
  };
  const input = { tag: 'lost' };
  const error = await connect({ retries: 0, timeoutMs: 10, fetch: silent })
    .propose('item.create', input)
    .catch((thrown) => thrown);
  expect(error.code).toBe('unreachable');
  await connect().propose('item.create', input, { idempotencyKey: error.idempotencyKey });
  expect(await all(connect().list('item', input))).toHaveLength(1);
});

test('Retry-After is waited out, unless the caller aborts or it is too long', async () => {
  let attempts = 0;
  const client = connect({ fetch: async () => busy(++attempts === 1 ? '30' : '3600') });
  await expect(client.actions({ signal: AbortSignal.timeout(400) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
  expect(attempts).toBe(1);
  await expect(client.actions()).rejects.toMatchObject({ code: 'overloaded', status: 503 });
  expect(attempts).toBe(2);
});

test('a denial is a value, and a problem is an error', async () => {
  expect((await connect().propose('item.delete', {}, { id: 'x' })).outcome).toBe('denied');
  await expect(connect({ token: 'wrong' }).actions()).rejects.toMatchObject({ status: 401 });
  await expect(all(connect().list('item', { tag: undefined }))).rejects.toMatchObject({
    code: 'invalid_filter',
  });
});

test('lists follow their pages', async () => {
  const ids = ['a', 'b', 'c'];
  for (const id of ids) await connect().propose('item.create', { tag: 'paged' }, { id });
  expect((await all(connect().list('item', { tag: 'paged' }, { pageSize: 2 }))).map(({ id }) => id)).toEqual(
    ids,
  );
});

test('a rejection ends the wait', async () => {
  const { id } = await connect().propose('item.create', { tag: 'held' });
  const waiting = connect().waitForCalls(id);
  await connect({ token: service.token('boss', 'boss', { client_id: 'console' }) }).reject(id);
  expect(await waiting).toMatchObject({ outcome: 'denied', findings: [{ rule: 'rejected' }] });
});

test('a tool has a plain JSON schema, and takes the id and unset beside the fields', async () => {
  const update = (await agentTools(connect())).find(({ name }) => name === 'item_update');
  expect(JSON.parse(JSON.stringify(update.inputSchema))).toMatchObject({
    required: ['id'],
    properties: { price: { anyOf: [{ type: 'string' }, { type: 'null' }] } },
  });
  await connect().propose('item.create', { tag: 'tool', count: 1 }, { id: 't' });
  const { records } = JSON.parse(await update.execute({ id: 't', price: '2.5', unset: ['count'] }));
  expect(records[0].data).toEqual({ tag: 'tool', price: '2.5' });
});
