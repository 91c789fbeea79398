import { afterAll, beforeAll, expect, inject, it, onTestFinished } from 'vitest';
import { query } from '../../../support/database.js';
import { startTestService } from '../../../support/service.js';
import { newCustomer, times, verdict } from './payments.js';
import { expectSoundLog, holdLogHead, inOneBatch, logSize } from './stored-log.js';

let service;

beforeAll(async () => {
  service = await startTestService();
});
afterAll(() => service?.close());

const statusesOf = (replies) => replies.map(({ status }) => status);

async function setReachable(reachable) {
  const name = new URL(service.databaseUrl).pathname.slice(1);
  await query(inject('clusterUrl'), `ALTER DATABASE ${name} ALLOW_CONNECTIONS ${reachable}`);
  if (reachable) return;
  const endSessions = 'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1';
  await query(inject('clusterUrl'), endSessions, [name]);
}

it('answers 503 while the database is down, and resumes by itself', async () => {
  const alice = await newCustomer(service);
  const size = await logSize(service);
  await setReachable(false);
  onTestFinished(() => setReachable(true));

  const replies = await Promise.all([
    alice.pay({ amount: 10 }),
    alice.pay({ amount: 10 }, { dry_run: true }),
    alice.pay({ amount: 50000 }),
    service.call(alice.token, 'GET', '/v1/records/payment'),
    service.call(null, 'GET', '/readyz'),
  ]);
  expect(statusesOf(replies)).toEqual([503, 503, 503, 503, 503]);
  expect(replies[0].headers.get('retry-after')).toMatch(/^\d+$/);
  expect(replies[0].body).not.toHaveProperty('outcome');
  expect((await service.call(null, 'GET', '/healthz')).status).toBe(200);

  await setReachable(true);
  expect(await logSize(service)).toBe(size);
  expect(verdict(await alice.pay({ amount: 500 }))).toBe('200');
});

it('answers 503, and keeps no part of the decision, if the commit itself fails', async () => {
  const alice = await newCustomer(service);
  await service.sql(`
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
    CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON log_rows INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION fail()`);
  const body = { action: 'payment.create', input: { quote: alice.quote, amount: 500 } };
  const pay = () => service.call(alice.token, 'POST', '/v1/proposals', body, { 'idempotency-key': 'k' });
  const failed = await times(5, pay);
  await service.sql('DROP FUNCTION fail CASCADE');

  expect(statusesOf(failed)).toEqual([503, 503, 503, 503, 503]);
  expect(await alice.payments()).toEqual([]);
  expect(verdict(await pay())).toBe('200');
  expect(await alice.payments()).toHaveLength(1);
  await expectSoundLog(service.databaseUrl);
});

it('fails only the proposal whose row the database refuses', async () => {
  const alice = await newCustomer(service);
  await service.sql(`ALTER TABLE records ADD CHECK (data->>'memo' <> 'refused')`);
  const senders = ['a', 'b', 'refused', 'c', 'd'].map((memo) => () => alice.pay({ amount: 100, memo }));

  expect(statusesOf(await inOneBatch(service, senders))).toEqual([200, 200, 503, 200, 200]);
  expect(verdict(await alice.pay({ amount: 100 }))).toBe('200');
  await expectSoundLog(service.databaseUrl);
});

it('answers 503 rather than wait for ever for a lock that is never released', async () => {
  const alice = await newCustomer(service);
  const lock = await holdLogHead(service);
  const replies = await times(3, () => alice.pay({ amount: 10 })).finally(lock.release);

  expect(statusesOf(replies)).toEqual([503, 503, 503]);
  expect(verdict(await alice.pay({ amount: 500 }))).toBe('200');
});
