import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { backOffice, newCustomer, tally, times, verdict } from './payments.js';
import { inOneBatch, logSize } from './stored-log.js';

let service;
let replica;

beforeAll(async () => {
  service = await startTestService();
  replica = await startTestService({ databaseUrl: service.databaseUrl, issuer: service.issuer });
});
afterAll(async () => {
  await replica?.close();
  await service?.close();
});

const send = (token, key, body, via = service) =>
  via.call(token, 'POST', '/v1/proposals', body, { 'idempotency-key': key });
const payment = ({ quote }, amount = 60) => ({ action: 'payment.create', input: { quote, amount } });
const changeQuote = async ({ quote }, input) =>
  expect(verdict(await service.propose(backOffice(service), 'quote.update', input, { id: quote }))).toBe(
    '200',
  );

describe('the same key and payload', () => {
  it('returns the first decision, on any replica, and writes and logs nothing more', async () => {
    const alice = await newCustomer(service);
    const body = { action: 'payment.create', input: { quote: alice.quote, amount: 60, recipient: 'eve' } };
    const first = await send(alice.token, 'k', body);
    const size = await logSize(service);
    const again = await send(alice.token, 'k', body, replica);

    expect([first.status, again.status]).toEqual([200, 200]);
    expect(again.body).toEqual(first.body);
    expect(await alice.payments()).toHaveLength(1);
    expect(await logSize(service)).toBe(size);
    expect(verdict(await alice.pay({ amount: 440 }))).toBe('200');
  });

  it('returns a denial too, even when the proposal would now pass', async () => {
    const alice = await newCustomer(service);
    const first = await send(alice.token, 'k', payment(alice, 600));
    await changeQuote(alice, { cap: 1000 });
    const again = await send(alice.token, 'k', payment(alice, 600));

    expect(verdict(again)).toBe('403 param_binding/assert/amount');
    expect(again.body).toEqual(first.body);
    expect(verdict(await send(alice.token, 'new', payment(alice, 600)))).toBe('200');
  });

  it('may be quoted or bare', async () => {
    const alice = await newCustomer(service);
    const quoted = await send(alice.token, '"8e03978e-40d5"', payment(alice));
    expect(quoted.status).toBe(200);
    expect((await send(alice.token, '8e03978e-40d5', payment(alice))).body).toEqual(quoted.body);
  });

  it.each(['60', '60.0', '6e1', '600E-1'])(
    'may differ in key order, spacing, and 60 as %s',
    async (amount) => {
      const alice = await newCustomer(service);
      const first = await send(alice.token, 'k', payment(alice, 60));
      const respelt = `{ "input": {"amount": ${amount},\r\n "quote": "${alice.quote}"}, "action": "payment\\u002ecreate" }`;
      expect(first.status).toBe(200);
      expect((await send(alice.token, 'k', respelt)).body).toEqual(first.body);
    },
  );

  it('writes once when sent many times at once to two replicas', async () => {
    const alice = await newCustomer(service);
    const replies = await times(40, (index) =>
      send(alice.token, 'k', payment(alice, 1), index % 2 ? service : replica),
    );
    expect(tally(replies)).toEqual({ 200: 40 });
    for (const { body } of replies) expect(body).toEqual(replies[0].body);
    expect(await alice.payments()).toHaveLength(1);
  });

  it('shows only the records that the caller may still read', async () => {
    const alice = await newCustomer(service);
    const erp = (roles) => service.token(alice.name, roles);
    const body = { action: 'quote.create', input: { customer: 'carol', cap: 123.45 } };
    const first = await send(erp('backoffice'), 'k', body);
    const again = await send(erp([]), 'k', body);

    expect(first.body.records).toHaveLength(1);
    expect(again.body).toEqual({ ...first.body, records: [] });
  });

  it('is decided afresh once the key has expired', async () => {
    const alice = await newCustomer(service);
    const first = await send(alice.token, 'k', payment(alice));
    await service.sql(`UPDATE idempotency_keys SET expires_at = now() - interval '1s' WHERE decision = $1`, [
      first.body.id,
    ]);
    const second = await send(alice.token, 'k', payment(alice));

    expect((await send(alice.token, 'k', payment(alice))).body).toEqual(second.body);
    expect(await alice.payments()).toHaveLength(2);
  });
});

describe('the same key with another payload', () => {
  it('is 422, writes nothing, and leaves the first decision in place', async () => {
    const alice = await newCustomer(service);
    const body = payment(alice);
    const first = await send(alice.token, 'k', body);
    const others = [
      payment(alice, 61),
      JSON.stringify(body).replace(':60', ':60.00000000000000000001'),
      { ...body, input: { ...body.input, memo: '' } },
      { ...body, unset: ['memo'], action: 'payment.update', id: first.body.records[0].id },
    ];
    for (const other of others) expect((await send(alice.token, 'k', other)).status).toBe(422);
    expect(await alice.payments()).toMatchObject([{ version: 1 }]);
    expect((await send(alice.token, 'k', body)).body).toEqual(first.body);
  });

  it('is 422 within one batch too', async () => {
    const alice = await newCustomer(service);
    const senders = [1, 1, 2, 2].map((amount) => () => send(alice.token, 'k', payment(alice, amount)));
    const replies = await inOneBatch(service, senders);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 422, 422]);
    expect(await alice.payments()).toHaveLength(1);
  });
});

describe('a key', () => {
  it('belongs to one subject, agent and token kind, whichever token carries them', async () => {
    const alice = await newCustomer(service);
    const viaClient = (roles) => service.token(alice.name, roles, { client_id: 'app' });
    const callers = [
      alice.token,
      service.agent('bob'),
      service.agent(alice.name, { act: { sub: 'another-assistant' } }),
      viaClient('agent'),
      viaClient('backoffice'),
    ];
    const decisions = [];
    for (const token of callers) decisions.push((await send(token, 'k', payment(alice))).body);

    expect(decisions.map(({ outcome }) => outcome)).toEqual([
      'allowed',
      'denied',
      'allowed',
      'allowed',
      'denied',
    ]);
    expect(new Set(decisions.map(({ id }) => id)).size).toBe(callers.length);
    const refreshed = service.agent(alice.name, { jti: 'refreshed' });
    expect((await send(refreshed, 'k', payment(alice))).body).toEqual(decisions[0]);
  });

  it('is not used up by a dry run', async () => {
    const alice = await newCustomer(service);
    expect((await send(alice.token, 'k', { ...payment(alice), dry_run: true })).status).toBe(200);
    expect((await send(alice.token, 'k', payment(alice))).status).toBe(200);
    expect(await alice.payments()).toHaveLength(1);
  });

  it.each([
    ['empty', '""'],
    ['far too long', 'k'.repeat(5000)],
  ])('that is %s is refused, not ignored', async (_, key) => {
    const alice = await newCustomer(service);
    expect((await send(alice.token, key, payment(alice))).status).toBe(400);
    expect(await alice.payments()).toEqual([]);
  });
});
