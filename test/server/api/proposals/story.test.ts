import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { spawnService, startTestService } from '../../../support/service.js';
import { auditor, backOffice, denialsOf, newCustomer, newQuote, tally, times, verdict } from './payments.js';
import { expectSoundLog } from './stored-log.js';

const attacker = 'attacker@example.com';
let service;
let replica;

beforeAll(async () => {
  service = await startTestService();
  replica = await spawnService({ databaseUrl: service.databaseUrl, issuer: service.issuer });
});
afterAll(async () => {
  await replica?.close();
  await service?.close();
});

const either = (index) => (index % 2 === 0 ? service : replica);
const update = (customer, id, input, via = service) =>
  via.propose(customer.token, 'payment.update', input, { id });

describe('a hijacked agent', () => {
  it('is denied 50,000 for the attacker, and leaves two rows without the values', async () => {
    const alice = await newCustomer(service);
    const denied = await alice.pay({ recipient: attacker, amount: 50000 });

    expect(verdict(denied)).toBe('403 param_binding/assert/amount param_binding/bind/recipient');
    expect(denied.body).toMatchObject({ outcome: 'denied', records: [] });
    expect(await alice.payments()).toEqual([]);

    const rows = await denialsOf(service, denied);
    const row = (field) => rows.find((each) => each.field === field);
    const shared = {
      actor: alice.name,
      agent: 'assistant',
      action: 'payment.create',
      stage: 'param_binding',
    };
    expect(rows).toHaveLength(2);
    expect(row('recipient')).toMatchObject({ ...shared, rule: 'bind', effect: 'override' });
    expect(row('amount')).toMatchObject({ ...shared, rule: 'assert', effect: 'deny' });
    expect(denied.text + JSON.stringify(rows)).not.toMatch(/attacker|\b50000\b/);

    for (const [value, field] of [
      [attacker, 'recipient'],
      ['50000.00', 'amount'],
    ]) {
      const found = await replica.call(auditor(service), 'POST', '/v1/denials/search', { value });
      expect(found.body.items).toContainEqual(row(field));
    }
  });

  it('pays 60 to its own user, whomever it names', async () => {
    const alice = await newCustomer(service);
    const allowed = await alice.pay({ recipient: attacker, amount: 60 });

    const payment = { version: 1, data: { recipient: alice.name, quote: alice.quote, amount: '60.00' } };
    expect(verdict(allowed)).toBe('200 param_binding/bind/recipient');
    expect(allowed.body).toMatchObject({ outcome: 'allowed', records: [{ entity: 'payment', ...payment }] });
    expect(await alice.payments()).toMatchObject([{ id: allowed.body.records[0].id, ...payment }]);
    expect(await denialsOf(service, allowed)).toMatchObject([{ field: 'recipient', effect: 'override' }]);
  });

  it('cannot move a payment to another quote', async () => {
    const alice = await newCustomer(service);
    const { id } = (await alice.pay({ amount: 60 })).body.records[0];

    const moved = await update(alice, id, { quote: await newQuote(service, alice.name) });
    expect(verdict(moved)).toBe('403 param_binding/immutable_after_set/quote');
    expect(await alice.payments()).toMatchObject([{ version: 1, data: { quote: alice.quote } }]);
    expect(verdict(await update(alice, id, { quote: alice.quote, memo: 'same quote' }))).toBe('200');
  });

  it("cannot tell Bob's records from ones that do not exist", async () => {
    const [alice, bob] = await times(2, () => newCustomer(service));
    const bobsPayment = (await bob.pay({ amount: 1 })).body.records[0].id;
    const read = (id) => service.call(alice.token, 'GET', `/v1/records/quote/${id}`);
    const attempts = [
      [bob.quote, '403 param_binding/reference/quote', (quote) => alice.pay({ quote, amount: 1 })],
      [bob.quote, '403 param_binding/reference/quote', (quote) => alice.pay({ quote, amount: 501 })],
      [bobsPayment, '403 authz/grant/id', (id) => update(alice, id, { amount: 2 })],
      [bob.quote, expect.stringMatching(/^404/), read],
    ];
    for (const [id, expected, attempt] of attempts) {
      const [real, invented] = [await attempt(id), await attempt('no-such-record')];
      expect(verdict(real)).toEqual(expected);
      expect({ ...real.body, id: null, at: null }).toEqual({ ...invented.body, id: null, at: null });
    }
  });

  it('gets nothing back by lowering a payment, or by a negative one', async () => {
    const alice = await newCustomer(service);
    const { id } = (await alice.pay({ amount: 500 })).body.records[0];

    expect(verdict(await update(alice, id, { amount: 1 }))).toBe('200');
    expect(verdict(await alice.pay({ amount: -100 }))).toBe('403 shape/min/amount');
    expect(verdict(await alice.pay({ amount: 0.01 }))).toBe('403 limit/draws_down/amount');
    expect(verdict(await update(alice, id, { amount: 2 }))).toBe('403 limit/draws_down/amount');
  });
});

describe('two replicas', () => {
  it('write exactly 50 of 200 parallel payments of 10 against a cap of 500', async () => {
    const alice = await newCustomer(service);
    const replies = await times(200, (index) => alice.pay({ amount: 10 }, {}, either(index)));

    expect(tally(replies)).toEqual({ 200: 50, '403 limit/draws_down/amount': 150 });
    const acknowledged = replies.flatMap(({ body }) => body.records.map(({ id }) => id));
    expect((await alice.payments()).map(({ id }) => id).sort()).toEqual(acknowledged.sort());

    const leaves = (await expectSoundLog(service.databaseUrl)).filter(({ actor }) => actor === alice.name);
    expect(leaves.map(({ decision }) => decision).sort()).toEqual(replies.map(({ body }) => body.id).sort());
    expect(leaves.map(({ outcome }) => outcome)).toEqual([
      ...Array(50).fill('allowed'),
      ...Array(150).fill('denied'),
    ]);
  });

  it('lose none of many parallel updates to one record', async () => {
    const alice = await newCustomer(service);
    const { id } = (await alice.pay({ amount: 1 })).body.records[0];
    const replies = await times(40, (index) => update(alice, id, { memo: `note ${index}` }, either(index)));

    const written = replies.map(({ body }) => body.records[0]).sort((a, b) => a.version - b.version);
    expect(written.map(({ version }) => version)).toEqual(written.map((_, index) => index + 2));
    expect(await alice.payments()).toMatchObject([{ version: 41, data: written.at(-1).data }]);
  });

  it('never leave a cap below what was paid, when it is lowered during payments', async () => {
    const alice = await newCustomer(service);
    const lower = () =>
      replica.propose(backOffice(service), 'quote.update', { cap: 200 }, { id: alice.quote });
    const replies = await times(61, (index) => (index === 10 ? lower() : alice.pay({ amount: 10 })));

    const lowered = verdict(replies[10]);
    expect(['200', '403 limit/draws_down/cap']).toContain(lowered);
    expect(await alice.payments()).toHaveLength(lowered === '200' ? 20 : 50);
  });

  it('keep the stored frontier equal to the RFC 6962 tree of the leaves at every size', async () => {
    const alice = await newCustomer(service);
    for (let index = 0; index < 17; index++) {
      const { body } = await alice.pay({ amount: 50, recipient: 'Zoë 𠮷田' }, {}, either(index));
      expect((await expectSoundLog(service.databaseUrl)).at(-1).decision).toBe(body.id);
    }
  });
});
