import { randomUUID } from 'node:crypto';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestService } from '../../../support/service.js';
import { auditor, backOffice, denialsOf, newCustomer, tally, verdict } from './payments.js';
import { inOneBatch } from './stored-log.js';

let service;

beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service?.close());

describe('a dry run', () => {
  const dry = { dry_run: true };

  it('shows what would be written, but writes nothing and uses no budget', async () => {
    const alice = await newCustomer(service);
    const tried = await alice.pay({ amount: 500 }, dry);

    expect(verdict(tried)).toBe('200');
    expect(tried.body.records).toMatchObject([{ data: { recipient: alice.name, amount: '500.00' } }]);
    expect(await alice.payments()).toEqual([]);
    expect(await service.sql('SELECT FROM changes WHERE decision = $1', [tried.body.id])).toEqual([]);
    expect(verdict(await alice.pay({ amount: 500 }))).toBe('200');
    expect(verdict(await alice.pay({ amount: 1 }, dry))).toBe('403 limit/draws_down/amount');
  });

  it('leaves the target of an update as it was', async () => {
    const alice = await newCustomer(service);
    const { id } = (await alice.pay({ amount: 60 })).body.records[0];
    const tried = await service.propose(alice.token, 'payment.update', { amount: 70 }, { id, ...dry });

    expect(verdict(tried)).toBe('200');
    expect(await alice.payments()).toMatchObject([{ version: 1, data: { amount: '60.00' } }]);
  });

  it('is not seen by others in its batch', async () => {
    const alice = await newCustomer(service);
    const senders = Array(5).fill(() => alice.pay({ amount: 500 }, dry));
    expect(tally(await inOneBatch(service, senders))).toEqual({ 200: 5 });
  });

  it('has its denials logged, so that probing leaves a trace', async () => {
    const alice = await newCustomer(service);
    const tried = await alice.pay({ amount: 501 }, dry);
    expect(await denialsOf(service, tried)).toMatchObject([{ rule: 'assert', dry_run: true }]);
  });
});

describe('GET /v1/proposals/{id}', () => {
  const get = (token, id) => service.call(token, 'GET', `/v1/proposals/${id}`);

  it.each([60, 600])('shows the proposer the decision on a payment of %d', async (amount) => {
    const alice = await newCustomer(service);
    const { body } = await alice.pay({ amount, recipient: 'eve' });
    const shown = await get(alice.token, body.id);
    expect(shown.status).toBe(200);
    expect(shown.body).toEqual(body);
  });

  it('shows an auditor the decision, without records that it may not read', async () => {
    const { body } = await (await newCustomer(service)).pay({ amount: 60 });
    expect((await get(auditor(service), body.id)).body).toEqual({ ...body, records: [] });
  });

  it('answers anyone else as if there were no such decision', async () => {
    const alice = await newCustomer(service);
    const { id } = (await alice.pay({ amount: 60 })).body;
    const strangers = [
      service.agent('bob'),
      backOffice(service),
      service.agent(alice.name, { act: { sub: 'another-assistant' } }),
      service.token('auditor', ['auditor', 'agent'], { client_id: 'console', act: { sub: 'assistant' } }),
    ];
    for (const token of strangers) {
      const [real, invented] = [await get(token, id), await get(token, randomUUID())];
      expect(real.status).toBe(404);
      expect(real.body).toEqual(invented.body);
    }
    expect((await get(null, id)).status).toBe(401);
  });

  it.each(['1', 'not-a-uuid', '%00', "'%20OR%201=1"])('answers 404 to the id %s', async (id) => {
    expect((await get(auditor(service), id)).status).toBe(404);
  });
});

describe('GET /v1/actions', () => {
  const actionsOf = async (token) => (await service.call(token, 'GET', '/v1/actions')).body.items;
  const namesOf = async (token) => (await actionsOf(token)).map(({ action }) => action).sort();

  it("lists what the token's own kind of role may propose", async () => {
    const agentsActions = ['payment.create', 'payment.update'];
    expect(await namesOf(service.agent('alice'))).toEqual(agentsActions);
    expect(await namesOf(service.agent('alice', { roles: ['agent', 'backoffice'] }))).toEqual(agentsActions);
    expect(await namesOf(backOffice(service))).toEqual(['quote.create', 'quote.update']);
    expect(await namesOf(auditor(service))).toEqual([]);
    expect((await service.call(null, 'GET', '/v1/actions')).status).toBe(401);
  });

  it('gives a JSON Schema without bound fields, which agrees with the service', async () => {
    const alice = await newCustomer(service);
    const schema = (await actionsOf(alice.token)).find(
      ({ action }) => action === 'payment.create',
    ).input_schema;
    expect(Object.keys(schema.properties).sort()).toEqual(['amount', 'memo', 'quote']);

    const fits = new Ajv2020({ allowUnionTypes: true }).compile(schema);
    const inputs = [{ amount: 1 }, { amount: 1.5, memo: 'hi' }, {}, { amount: -1 }, { amount: 1, other: 1 }];
    const outcomes = [true, true, false, false, false];
    expect(inputs.map((input) => fits({ quote: alice.quote, ...input }))).toEqual(outcomes);
    const replies = await Promise.all(inputs.map((input) => alice.pay(input)));
    expect(replies.map(({ status }) => status === 200)).toEqual(outcomes);
  });
});
