import { afterAll, beforeAll, expect, test } from 'vitest';
import { openKeyring } from '../../../src/store/keys/keyring.js';
import { openDatabase, type Database } from '../../../src/store/postgres/database.js';
import { RequestStore } from '../../../src/store/requests/request-store.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';
import { startTestService, testMasterKey, type TestService } from '../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true } }
  approver: { kind: human, grants: { payment.read: true } }
entities:
  payment:
    fields:
      amount: { type: currency, min: 0 }
      payee: { type: string, param_binding: { bind: actor.user_name } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: approver } }
`;

let service: TestService;
let database: Database;
let requests: RequestStore;

beforeAll(async () => {
  service = await startTestService({ contract });
  database = await openDatabase({ url: service.databaseUrl });
  requests = new RequestStore(database, await openKeyring(database, Buffer.from(testMasterKey, 'base64')));
});

afterAll(async () => {
  await database.close();
  await service.close();
});

async function pay(input: object, rest?: object) {
  return (await service.propose(await service.agent('alice'), 'payment.create', input, rest)).body.id;
}

async function review(id: string, verdict: string) {
  const carol = await service.token('carol', 'approver', { azp: 'console' });
  await service.call(carol, 'POST', `/v1/proposals/${id}/${verdict}`, {});
}

/** Who asked, and for what, in each of the decision's kept requests. */
async function keptOf(decision: string) {
  const entries = await service.sql('SELECT position FROM log_entries WHERE decision = $1', [decision]);
  const kept = await requests.at(entries.map(({ position }) => Number(position)));
  return [...kept]
    .sort(([a], [b]) => a - b)
    .map(([, { identity, proposal }]) => [identity.userName, proposal && stringifyJson(proposal.input)]);
}

test('keeps an allowed request, without the value that a binding replaced', async () => {
  const id = await pay({ amount: '12.34', payee: 'mallory' });
  expect(await keptOf(id)).toEqual([['alice', '{"amount":"12.34"}']]);
  expect(JSON.stringify(await service.sql('SELECT * FROM kept_requests'))).not.toContain('alice');
});

test('keeps neither a denied request nor a dry run', async () => {
  expect(await keptOf(await pay({ amount: -1 }))).toEqual([]);
  expect(await keptOf(await pay({ amount: 1 }, { dry_run: true }))).toEqual([]);
});

test('keeps a held request with its approval, and takes a rejected one back', async () => {
  const [approved, rejected] = [await pay({ amount: 200 }), await pay({ amount: 300 })];
  expect(await keptOf(rejected)).toEqual([['alice', '{"amount":300}']]);
  await review(approved, 'approve');
  await review(rejected, 'reject');
  expect(await keptOf(approved)).toEqual([
    ['alice', '{"amount":200}'],
    ['carol', undefined],
  ]);
  expect(await keptOf(rejected)).toEqual([]);
});

test('erases only what is older than it is told', async () => {
  const old = await pay({ amount: 1 });
  await service.sql(`UPDATE kept_requests SET at = at - interval '31 days'`);
  const recent = await pay({ amount: 2 });
  await requests.eraseOlderThan(30 * 86_400_000);
  expect(await keptOf(old)).toEqual([]);
  expect(await keptOf(recent)).toHaveLength(1);
});
