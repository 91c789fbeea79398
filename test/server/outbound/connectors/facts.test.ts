import { randomUUID } from 'node:crypto';
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startPaymentsApi, type Charge, type Fault } from '../../../support/payments-api.js';
import { startTestService } from '../../../support/service.js';

const api = await startPaymentsApi();
const service = await startTestService({ contract: await api.contract(), env: api.env });
afterAll(async () => {
  await service.close();
  await api.close();
});
beforeEach(() => {
  api.fault = undefined;
});

const person = (name: string, role: string) => service.token(name, role, { client_id: 'console' });

/** A new customer with one charge. */
function customer(amount = 10000, more: Partial<Charge> = {}) {
  const name = randomUUID();
  const charge = { id: `ch_${name}`, customer: name, amount, description: 'Books', ...more };
  api.charges.set(charge.id, charge);
  const token = service.agent(name);
  return {
    name,
    charge,
    token,
    refund: (amount: string, as = token) => service.propose(as, 'refund', { charge_id: charge.id, amount }),
    fetches: () => api.requests.filter(({ path }) => path.endsWith(charge.id)).length,
  };
}

const factDenial = {
  outcome: 'denied',
  findings: [{ stage: 'param_binding', rule: 'fact', field: 'charge' }],
};

describe('a fact', () => {
  it('lets only one of two parallel refunds of a charge pass', async () => {
    const { refund, fetches } = customer();
    api.fault = async ({ method }) => {
      if (method === 'GET') await vi.waitUntil(() => fetches() === 2, { timeout: 8000 });
      return undefined;
    };
    const replies = await Promise.all([refund('60'), refund('60')]);
    expect(replies.map(({ body }) => body.outcome).sort()).toEqual(['allowed', 'denied']);
    api.fault = undefined;
    expect((await refund('40.01')).body.outcome).toBe('denied');
    expect((await refund('40')).body.outcome).toBe('allowed');
  });

  it.each<[Fault, string]>([
    [{ status: 500 }, '"cause":"status","status":500'],
    [{ cut: 'before' }, '"cause":"connection_lost"'],
    [{ body: '<html>' }, '"cause":"unreadable"'],
    [{ body: { id: 'ch_1' } }, '"cause":"output_mismatch"'],
  ])("denies after %o as it does for another's charge, and tells only the log why", async (fault, logged) => {
    const { refund } = customer();
    const foreign = await refund('1', service.agent(randomUUID()));
    api.fault = () => fault;
    const { body } = await refund('1');
    expect(body).toMatchObject(factDenial);
    expect(body.findings).toEqual(foreign.body.findings);
    expect(service.logs()).toContain(`"operation":"psp.get_charge",${logged}`);
  });

  it('is not fetched without a grant, or while the agent is frozen', async () => {
    const { name, refund, fetches } = customer();
    expect((await refund('1', person(name, 'auditor'))).body.outcome).toBe('denied');
    await service.call(person('olga', 'operator'), 'POST', '/v1/freezes', { actor: name });
    expect((await refund('1')).body.outcome).toBe('denied');
    expect(fetches()).toBe(0);
  });

  it('is fetched while others decide, and a freeze that lands meanwhile counts', async () => {
    const [slow, quick] = [customer(), customer()];
    let release = () => {};
    const held = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    api.fault = ({ path }) => (path.endsWith(slow.charge.id) ? held : undefined);
    const waiting = slow.refund('1');
    await vi.waitUntil(() => slow.fetches() === 1, { timeout: 8000 });
    expect((await quick.refund('1')).body.outcome).toBe('allowed');
    await service.call(person('olga', 'operator'), 'POST', '/v1/freezes', { actor: slow.name });
    release();
    expect((await waiting).body).toMatchObject({ outcome: 'denied', findings: [{ rule: 'frozen' }] });
  });

  it.each([
    [90000, 'allowed'],
    [10000, 'denied'],
  ])('is fetched again on approval: a charge now at %s is %s', async (amount, outcome) => {
    const { refund, charge, fetches } = customer(90000);
    const { id } = (await refund('600')).body;
    expect(fetches()).toBe(1);
    charge.amount = amount;
    const finance = person('fiona', 'finance');
    const { body } = await service.call(finance, 'POST', `/v1/proposals/${id}/approve`, {});
    expect([body.outcome, fetches()]).toEqual([outcome, 2]);
  });
});

describe('the refunds contract, against an API that counts in cents', () => {
  const ended = async (token: string, id: string) =>
    (await service.call(token, 'GET', `/v1/proposals/${id}?wait=10`)).body.calls[0];

  it('refunds no more than is left, and sends cents', async () => {
    const { refund, charge, token } = customer(10000, { amount_refunded: 2500 });
    for (const amount of ['400', '75.01']) expect((await refund(amount)).body.outcome).toBe('denied');
    expect(await ended(token, (await refund('75')).body.id)).toMatchObject({ state: 'succeeded' });
    expect(api.refunds.filter((made) => made.charge === charge.id)).toMatchObject([{ amount: 7500 }]);
  });

  it('does not read yen as cents', async () => {
    expect((await customer(10000, { currency: 'jpy' }).refund('1')).body).toMatchObject(factDenial);
  });

  it.each([
    ['failed', 'failed'],
    ['pending', 'succeeded'],
  ])('takes a 200 for a refund that is %s as a call that %s', async (refundStatus, state) => {
    const { refund, token } = customer(10000, { refundStatus });
    expect(await ended(token, (await refund('100')).body.id)).toMatchObject({ state });
  });
});

describe('connectors that the operator puts at one address', () => {
  it('are one system, so a fact from one waits for a call to the other', async () => {
    const contract = `
types: { usd: { type: currency, currency: USD, min: 0 } }
connectors:
  books:
    type: http
    auth: { secret: books_key }
    minor_units: true
    operations:
      left: { method: GET, path: /charges/ch_shared, output: { amount: usd, amount_refunded: usd } }
  till:
    type: http
    auth: { secret: till_key }
    minor_units: true
    operations:
      refund: { method: POST, path: /refunds, body: form, input: { charge: string, amount: usd } }
roles: { agent: { kind: agent, grants: { refund: true } } }
actions:
  refund:
    input: { amount: { type: usd, param_binding: { assert: value <= charge.amount - charge.amount_refunded } } }
    facts: { charge: { from: books.left } }
    effects: [{ call: till.refund, with: { charge: "'ch_shared'", amount: amount } }]`;
    const env = {
      COUNTERSIGN_CONNECTOR_BOOKS_URL: api.url,
      COUNTERSIGN_CONNECTOR_TILL_URL: api.url,
      COUNTERSIGN_SECRET_BOOKS_KEY: api.key,
      COUNTERSIGN_SECRET_TILL_KEY: api.key,
    };
    const shared = await startTestService({ contract, env, issuer: service.issuer });
    onTestFinished(() => shared.close());
    api.charges.set('ch_shared', { id: 'ch_shared', customer: 'ann', amount: 5000, description: '' });
    api.fault = ({ method }) => (method === 'POST' ? { delayMs: 200 } : undefined);
    const replies = await Promise.all(
      [1, 2].map(() => shared.propose(shared.agent('ann'), 'refund', { amount: '50' })),
    );
    expect(replies.map(({ body }) => body.outcome).sort()).toEqual(['allowed', 'denied']);
  });
});

describe('a secret', () => {
  it('that is echoed reaches no reply, log line or table, and no token goes the other way', async () => {
    const { refund, token, charge } = customer(90000);
    api.fault = () => ({ echo: true });
    const [allowed, held] = [await refund('1'), await refund('600')];
    const delivered = await vi.waitFor(
      async () => {
        const { text } = await service.call(token, 'GET', `/v1/proposals/${allowed.body.id}`);
        expect(text).toContain('Bearer [secret]');
        return text;
      },
      { timeout: 15_000 },
    );
    expect(api.refunds.filter((made) => made.charge === charge.id)).toMatchObject([{ amount: 100 }]);
    api.fault = () => ({ echo: true, status: 401 });
    const denied = await refund('1');

    const tables = await service.sql<{ name: string }>(
      `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
       WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
    );
    const rows = await Promise.all(tables.map(({ name }) => service.sql(`SELECT t::text FROM ${name} t`)));
    const seen = [
      allowed.text,
      held.text,
      denied.text,
      delivered,
      service.logs(),
      JSON.stringify(rows),
    ].join();
    expect(seen).toContain(charge.id);
    for (const form of [api.key, Buffer.from(api.key).toString('hex')])
      expect(seen.includes(form)).toBe(false);
    expect(JSON.stringify(api.requests).includes(token)).toBe(false);
  });
});

it('warns of an origin and a secret that the operator has not given, and calls nothing', async () => {
  expect(service.logs()).not.toContain('COUNTERSIGN_');
  const bare = await startTestService({ contract: await api.contract(), issuer: service.issuer });
  onTestFinished(() => bare.close());
  expect(bare.logs().match(/COUNTERSIGN_\w+/g)).toEqual([
    'COUNTERSIGN_EGRESS',
    'COUNTERSIGN_SECRET_PSP_KEY',
    'COUNTERSIGN_SECRET_PSP_KEY_ORIGIN',
  ]);
  const { token, charge, fetches } = customer();
  expect((await bare.propose(token, 'refund', { charge_id: charge.id, amount: 1 })).body).toMatchObject(
    factDenial,
  );
  expect(fetches()).toBe(0);
});
