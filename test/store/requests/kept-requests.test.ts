import { afterAll, beforeAll, expect, test } from 'vitest';
import { openKeyring } from '../../../src/store/keys/keyring.js';
import { openDatabase, type Database } from '../../../src/store/postgres/database.js';
import { RequestStore } from '../../../src/store/requests/request-store.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';
import { startTestService, testMasterKey, type TestService } from '../../support/service.js';
import { inOneBatch } from '../writer/one-batch.js';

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

test('those of one batch share a row, and each can still be read, taken back or erased alone', async () => {
  const amounts = [1, 2, -1, 3, 200, 4, 5];
  const ids = await inOneBatch(amounts.map((amount) => () => pay({ amount })));
  const entries = await service.sql(
    'SELECT position::int FROM log_entries WHERE decision = ANY ($1) ORDER BY 1',
    [ids],
  );
  const positions = entries.map(({ position }) => position);
  const kept = async () =>
    (await Promise.all(ids.map(keptOf))).flat().map(([, input]) => JSON.parse(input).amount);
  expect(
    await service.sql('SELECT later FROM kept_requests WHERE position >= $1 ORDER BY position', [
      positions[0],
    ]),
  ).toEqual([{ later: [1, 3] }, { later: null }, { later: [1] }]);
  expect(await kept()).toEqual([1, 2, 3, 200, 4, 5]);

  await review(ids[4], 'reject');
  expect(await kept()).toEqual([1, 2, 3, 4, 5]);
  await Promise.all([0, 2, 3, 6].map((place) => requests.erase([positions[place]])));
  expect(await kept()).toEqual([2, 4]);
});

test('erases only what is older than it is told', async () => {
  const old = await pay({ amount: 1 });
  await service.sql(`UPDATE kept_requests SET at = at - interval '31 days'`);
  const recent = await pay({ amount: 2 });
  await requests.eraseOlderThan(30 * 86_400_000);
  expect(await keptOf(old)).toEqual([]);
  expect(await keptOf(recent)).toHaveLength(1);
});
