import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { approvalsCommand } from '../../../../src/cli/commands/approvals.js';
import { callsCommand } from '../../../../src/cli/commands/calls.js';
import type { CallLeaf, DecisionLeaf } from '../../../../src/core/log/leaf.js';
import type { CallStatus } from '../../../../src/store/calls/call-rows.js';
import { runCommand } from '../../../support/command.js';
import { createTestDatabase, query } from '../../../support/database.js';
import { startPaymentsApi, type Fault, type PaymentsApi } from '../../../support/payments-api.js';
import { startTestService, type TestService, type TestServiceOptions } from '../../../support/service.js';

const contractFor = (url: string) => `
connectors:
  safe:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    idempotent: true
    operations:
      refund:
        { method: POST, path: /refunds, body: form, input: { charge: string, amount: money }, output: { id: string, status: { type: string, untrusted: true } } }
  plain:
    type: http
    url: ${url}
    auth: { secret: psp_key }
    minor_units: true
    operations:
      refund:
        { method: POST, path: /refunds, body: form, input: { charge: string, amount: money, card: string }, output: { id: string } }
types:
  money: { type: currency, currency: USD, min: 0 }
roles:
  agent: { kind: agent, grants: { safe_refund: true, plain_refund: true } }
  finance: { kind: human, grants: { audit.read: true } }
  operator: { kind: human, grants: { calls.settle: true } }
actions:
  safe_refund:
    input: { amount: money }
    checks:
      large: { assert: amount <= 500, effect: confirm, approvers: [finance] }
    effects:
      - { call: safe.refund, with: { charge: "'ch_1'", amount: amount } }
  plain_refund:
    input: { amount: money, card: { type: string, sensitive: true } }
    effects:
      - { call: plain.refund, with: { charge: "'ch_1'", amount: amount, card: card } }
limits:
  daily: { sum: plain_refund.amount, per: actor.user_name, max: 100, window: 24h }
`;

let api: PaymentsApi;
let service: TestService;
let agent: string;
let operator: string;

beforeAll(async () => {
  api = await startPaymentsApi({
    charges: [{ id: 'ch_1', customer: 'c', amount: 9999900, description: '' }],
  });
  service = await startTestService({ contract: contractFor(api.url), env: api.env });
  operator = await service.token('operator-1', 'operator', { client_id: 'console' });
});
afterAll(async () => {
  await service.close();
  await api.close();
});
beforeEach(async () => {
  api.fault = undefined;
  api.requests.length = 0;
  agent = await service.agent(randomUUID());
});

function failInTurn(...faults: Fault[]) {
  api.fault = () => faults.shift();
}

async function ended(proposal: string, on = service): Promise<CallStatus> {
  const { body } = await on.call<{ calls: [CallStatus] }>(agent, 'GET', `/v1/proposals/${proposal}?wait=20`);
  return body.calls[0];
}

async function refund(action: 'safe' | 'plain', amount = '10', card = 'card-number') {
  const { body } = await service.propose(
    agent,
    `${action}_refund`,
    action === 'safe' ? { amount } : { amount, card },
  );
  return { proposal: body.id, ...(await ended(body.id)) };
}

async function leavesOf(proposal: string) {
  const rows = await service.sql<{ leaf: string }>(
    `SELECT leaf FROM log_entries WHERE decision = $1 ORDER BY position`,
    [proposal],
  );
  return rows.map(({ leaf }) => JSON.parse(leaf) as unknown) as [DecisionLeaf, ...CallLeaf[]];
}

async function another(options: TestServiceOptions) {
  const started = await startTestService({
    contract: contractFor(api.url),
    issuer: service.issuer,
    ...options,
    env: { ...api.env, ...options.env },
  });
  onTestFinished(() => started.close());
  return started;
}

test('an allowed call is sent once, shown on its proposal, logged with masks, and then erased', async () => {
  const send = () =>
    service.call(
      agent,
      'POST',
      '/v1/proposals',
      { action: 'safe_refund', input: { amount: 12.5 } },
      { 'idempotency-key': 'k' },
    );
  const { body } = await send();
  expect(body.calls).toEqual([{ id: expect.any(String), operation: 'safe.refund', state: 'queued' }]);
  const call = await ended(body.id);
  const made = api.refunds.filter(({ idempotencyKey }) => idempotencyKey === call.id);
  expect(made).toMatchObject([{ amount: 1250 }]);
  expect(call).toMatchObject({
    state: 'succeeded',
    response: { id: made[0]?.id },
    untrusted: { status: 'outside' },
  });
  expect((await send()).body).toMatchObject({ id: body.id, outcome: 'allowed', calls: [call] });

  const [decided, ...changes] = await leavesOf(body.id);
  expect(decided.calls).toEqual([
    { id: call.id, operation: 'safe.refund', hash: expect.stringMatching(/^\w{64}$/) },
  ]);
  expect(changes).toMatchObject([
    { type: 'call', state: 'succeeded', attempts: 1, response: [{ field: 'id' }, { field: 'status' }] },
  ]);
  expect(JSON.stringify(changes)).not.toContain(JSON.stringify(made[0]?.id));
  expect(await service.sql('SELECT args FROM calls WHERE id = $1', [call.id])).toEqual([{ args: null }]);
  expect((await service.call(null, 'GET', '/metrics')).text).toContain(
    'countersign_call_changes_total{operation="safe.refund",state="succeeded"} 1',
  );
});

test('a dry run names its calls, and like a denial queues nothing', async () => {
  const dry = await service.propose(agent, 'safe_refund', { amount: 1 }, { dry_run: true });
  const denied = await service.propose(agent, 'plain_refund', { amount: 101, card: 'x' });
  expect([dry.body.outcome, denied.body.outcome]).toEqual(['allowed', 'denied']);
  expect([dry.body.would_call, dry.body.calls]).toEqual([['safe.refund'], undefined]);
  expect(
    await service.sql('SELECT FROM calls WHERE decision = ANY ($1)', [[dry.body.id, denied.body.id]]),
  ).toEqual([]);
});

test('an idempotent call whose answer was lost is sent again under the same key', async () => {
  failInTurn({ cut: 'after' });
  const { id, state } = await refund('safe');
  expect(state).toBe('succeeded');
  expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([id, id]);
  expect(api.refunds.filter(({ idempotencyKey }) => idempotencyKey === id)).toHaveLength(1);
});

test('a refusal fails, unless an earlier attempt may have happened; an odd answer still succeeds', async () => {
  failInTurn({ status: 400 }, { status: 500 }, { status: 400 }, { body: { other: 1 } });
  expect((await refund('safe')).state).toBe('failed');
  expect((await refund('safe')).state).toBe('unknown');
  const odd = await refund('safe');
  expect([odd.state, odd.response]).toEqual(['succeeded', undefined]);
});

test('Retry-After is obeyed, and attempts run out into unknown', async () => {
  failInTurn({ status: 503, retryAfter: '600' }, { status: 429 });
  const { body } = await service.propose(agent, 'safe_refund', { amount: 1 });
  const id = (body.calls as CallStatus[])[0]?.id;
  await vi.waitFor(async () => {
    expect(await service.sql(`SELECT id FROM calls WHERE due_at > now() + '590s'`)).toEqual([{ id }]);
  }, 10_000);
  await service.sql('UPDATE calls SET attempts_left = 1, due_at = at WHERE id = $1', [id]);
  expect((await ended(body.id)).state).toBe('unknown');
  expect(api.requests).toHaveLength(2);
});

test('any other call in doubt is never repeated, stays spent, and is settled once by a person', async () => {
  failInTurn({ status: 429 }, { cut: 'after' });
  const { id, proposal, state } = await refund('plain', '100');
  expect([state, api.requests.length]).toEqual(['unknown', 2]);
  expect(JSON.stringify(await service.sql('SELECT * FROM calls')) + service.logs()).not.toContain(
    'card-number',
  );

  const path = `/v1/calls/${id}/settle`;
  expect((await service.call(agent, 'GET', '/v1/calls')).status).toBe(403);
  expect((await service.call(agent, 'POST', path, { state: 'failed' })).status).toBe(403);
  expect((await service.call(operator, 'POST', path, { state: 'queued' })).status).toBe(400);
  expect((await service.call(operator, 'POST', `/v1/calls/${randomUUID()}/resend`)).status).toBe(404);
  expect((await service.call(operator, 'GET', '/v1/calls')).body.items).toContainEqual(
    expect.objectContaining({
      id,
      proposal,
      arguments: { charge: 'ch_1', amount: '100.00', card: 'card-number' },
      untrusted: { card: 'agent' },
    }),
  );
  const replies = await Promise.all(
    [1, 2].map(() => service.call(operator, 'POST', path, { state: 'failed' })),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await leavesOf(proposal)).slice(1)).toMatchObject([
    { state: 'unknown', by: null },
    { state: 'failed', by: 'operator-1' },
  ]);
  expect((await service.propose(agent, 'plain_refund', { amount: 1, card: 'x' })).body.outcome).toBe(
    'denied',
  );
});

test('`countersign calls` lists an unknown call and sends it again', async () => {
  failInTurn({ cut: 'before' });
  const { id, proposal } = await refund('plain');
  const run = (...words: string[]) =>
    runCommand(callsCommand(), ...words, '--url', service.url, '--token', operator);
  expect(await run()).toMatch(new RegExp(`${id}  plain.refund[^]*amount +"10.00"`));
  await expect(run('resend', id, '--attempts', '0')).rejects.toThrow('sent again since you saw it');
  expect(await run('resend', id, '--attempts', '1')).toBe(`${id} is now queued.\n`);
  expect((await ended(proposal)).state).toBe('succeeded');
  expect(await run('show', id)).toMatch(/is succeeded\.\n {2}response: /);
  await expect(run('failed', id)).rejects.toThrow("This one's state is succeeded");
});

test("the log's hash of the arguments leaves out the sensitive ones", async () => {
  const hashOf = async (amount: string, card: string) =>
    (await leavesOf((await refund('plain', amount, card)).proposal))[0].calls?.[0]?.hash;
  const first = await hashOf('1', 'a');
  expect(await hashOf('1', 'b')).toBe(first);
  expect(await hashOf('2', 'a')).not.toBe(first);
});

test('a response does not show the agent a sensitive argument', async () => {
  failInTurn({ body: { id: 'made for card-number' } });
  expect(await refund('plain')).toMatchObject({ state: 'succeeded', response: { id: '[sensitive]' } });
});

test('approvers see the calls, which are sent only once they approve', async () => {
  const finance = await service.token('finance-1', 'finance', { client_id: 'console' });
  const { body } = await service.propose(agent, 'safe_refund', { amount: 600 });
  const shown = await runCommand(approvalsCommand(), '--url', service.url, '--token', finance);
  expect(shown).toMatch(/call safe.refund[^]*amount +"600.00"/);
  expect([body.calls, api.requests]).toEqual([undefined, []]);
  const waiting = ended(body.id);
  await service.call(finance, 'POST', `/v1/proposals/${body.id}/approve`);
  expect((await waiting).state).toBe('succeeded');
});

test('a call is sent as its own contract had it, by a service with a role and a schema of its own', async () => {
  const { url } = await createTestDatabase();
  const role = `role_${randomUUID().slice(0, 8)}`;
  await query(
    url,
    `CREATE ROLE ${role} LOGIN; CREATE SCHEMA second; GRANT USAGE ON SCHEMA second TO ${role}`,
  );
  const owner = new URL(url);
  owner.searchParams.set('options', '-csearch_path=second');
  const databaseUrl = Object.assign(new URL(owner), { username: role }).href;
  const env = { COUNTERSIGN_MIGRATION_URL: owner.href };
  const first = await another({ databaseUrl, env });
  failInTurn({ status: 429, retryAfter: '600' });
  const { body } = await first.propose(agent, 'safe_refund', { amount: 1 });
  await vi.waitFor(() => {
    expect(api.requests).toHaveLength(1);
  }, 10_000);

  // A neighbour in the same database has a queue of its own.
  const neighbour = await another({ databaseUrl: url });
  const own = await neighbour.propose(agent, 'safe_refund', { amount: 2 });
  expect((await ended(own.body.id, neighbour)).state).toBe('succeeded');

  await first.close();
  const second = await another({ databaseUrl, env, contract: contractFor(`${api.origin}/v2`) });
  await second.sql('UPDATE calls SET due_at = at');
  expect((await ended(body.id, second)).state).toBe('succeeded');
  expect(api.requests.map(({ path }) => path)).toEqual(Array(3).fill('/v1/refunds'));
}, 60_000);

test('delivery goes on after the database has dropped every connection during a call', async () => {
  api.fault = async () => {
    api.fault = undefined;
    await service.sql(
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
    );
    return undefined;
  };
  const { body } = await service.propose(agent, 'plain_refund', { amount: 1, card: 'x' });
  await vi.waitFor(async () => {
    expect((await ended(body.id)).state).toBe('succeeded');
  }, 20_000);
  expect((await refund('plain')).state).toBe('succeeded');
  expect(api.requests).toHaveLength(2);
}, 60_000);

test('a call in doubt for so long that its key may be forgotten is not repeated', async () => {
  failInTurn({ status: 503, retryAfter: '600' });
  const { body } = await service.propose(agent, 'safe_refund', { amount: 1 });
  await vi.waitFor(async () => {
    const aged = await service.sql(
      `UPDATE calls SET doubted_at = doubted_at - interval '13 hours', due_at = at
       WHERE decision = $1 AND doubted_at IS NOT NULL RETURNING id`,
      [body.id],
    );
    expect(aged).toHaveLength(1);
  }, 10_000);
  expect([(await ended(body.id)).state, api.requests.length]).toEqual(['unknown', 1]);
});

test('a service that is told to stop first records the call that it is sending', async () => {
  const stopping = await another({});
  const arrived = new Promise<void>((resolve) => {
    api.fault = () => {
      resolve();
      return { delayMs: 1500 };
    };
  });
  await stopping.propose(agent, 'plain_refund', { amount: 1, card: 'x' });
  await arrived;
  await stopping.stop();
  expect(await stopping.sql('SELECT state FROM calls')).toEqual([{ state: 'succeeded' }]);
});
