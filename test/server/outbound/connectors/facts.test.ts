import { randomUUID } from 'node:crypto';
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startPaymentsApi, type Fault } from '../../../support/payments-api.js';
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
function customer(amount = '100.00') {
  const name = randomUUID();
  const charge = { id: `ch_${name}`, customer: name, amount, description: 'Books' };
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
    ['900.00', 'allowed'],
    ['100.00', 'denied'],
  ])('is fetched again on approval: a charge now at %s is %s', async (amount, outcome) => {
    const { refund, charge, fetches } = customer('900.00');
    const { id } = (await refund('600')).body;
    expect(fetches()).toBe(1);
    charge.amount = amount;
    const finance = person('fiona', 'finance');
    const { body } = await service.call(finance, 'POST', `/v1/proposals/${id}/approve`, {});
    expect([body.outcome, fetches()]).toEqual([outcome, 2]);
  });
});

describe('a secret', () => {
  it('that is echoed reaches no reply, log line or table, and no token goes the other way', async () => {
    const { refund, token, charge } = customer('900.00');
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
    expect(api.refunds.filter((made) => made.charge === charge.id)).toMatchObject([{ amount: '1.00' }]);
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
