import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { serve } from '../../../../examples/payments-api.js';
import { callsCommand } from '../../../../src/cli/commands/calls.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, type TestService } from '../../../support/service.js';

const left = 'assert: value <= inv.total - inv.refunded';
const refunding = (binding: string, effects: string, { from = 'get', more = '' } = {}) => `
    input:
      invoice: string
      amount: { type: currency, min: 0.01, param_binding: { ${binding} } }
    facts: { inv: { from: api.${from}, with: { id: invoice }, scope: true } }
    effects: [${effects}]
    ${more}`;
const call = (connector: string, id = 'inv.id', amount = 'amount') =>
  `{ call: ${connector}.refund, with: { id: ${id}, amount: ${amount} } }`;
const refund = `refund: { method: POST, path: '/{id}', input: { id: string, amount: currency } }`;
const drawing = `${left}, draws_down: inv.total`;

const contractFor = (url: string) => `
connectors:
  api:
    type: http
    url: ${url}
    idempotent: true
    operations:
      get: { method: GET, path: '/{id}', input: { id: string }, output: { id: string, total: currency, refunded: currency } }
      intent: { method: GET, path: '/{id}', input: { id: string }, output: { id: { type: string, from: intent }, total: currency, refunded: currency } }
      peek: { method: GET, path: '/{id}', input: { id: string }, output: { total: currency, refunded: currency } }
      ${refund}
      batch: { method: POST, path: /batch, input: { ids: { type: list, items: string, max_length: 200 } } }
  once:
    type: http
    url: ${url}
    operations:
      ${refund}
roles:
  agent:
    kind: agent
    grants: { drawn: true, plain: true, nameless: true, aliased: true, single: true, noted: true, twice: true, asked: true, credit: true, batch: true }
  finance: { kind: human, grants: { plain: true } }
  operator: { kind: human, grants: { calls.settle: true, agents.freeze: true } }
entities:
  note: { fields: { amount: currency } }
actions:
  drawn: ${refunding(drawing, call('api'))}
  plain: ${refunding(left, call('api'))}
  nameless: ${refunding(left, call('api', 'invoice'), { from: 'peek' })}
  aliased: ${refunding(left, call('api'), { from: 'intent' })}
  single: ${refunding(drawing, call('once'))}
  noted: ${refunding(drawing, `{ create: note, set: { amount: amount } }, ${call('api')}`)}
  twice: ${refunding(drawing, `${call('api')}, ${call('once', 'inv.id', '0.00')}`)}
  asked: ${refunding(left, call('api'), { more: 'checks: { large: { assert: amount < 1, effect: confirm, approvers: [finance] } }' })}
  batch:
    input: { ids: { type: list, items: string, max_length: 200 } }
    effects: [{ call: api.batch, with: { ids: ids } }]
  credit:
    input: { invoice: string, amount: { type: currency, min: 0, max: 100 } }
    effects: [${call('once', 'invoice')}]
limits:
  runaway: { count: credit, per: actor.user_name, max: 2, window: 1h, effect: freeze }
`;

type Fault = { status: number } | undefined;

/** Invoices of 100, whose ids are not case-sensitive. It never refuses too large a refund. */
const refunded = new Map<string, number>();
const keys = new Set<string>();
let onRefund: (invoice: string, amount: number) => Fault | Promise<Fault>;
let afterRead: () => unknown;
let server;
let service: TestService;
let replica: TestService;
let operator: string;
let user: string;
let invoice: string;

beforeAll(async () => {
  server = await serve(async ({ method, path, headers, body }) => {
    const id = path.slice(1).replace(/\?.*/, '').replace(/^pi_/, '').replaceAll('_', '').toLowerCase();
    if (method === 'GET') {
      const answer = { id, intent: `pi_${id}`, total: 100, refunded: refunded.get(id) ?? 0 };
      await afterRead();
      return { status: 200, body: answer };
    }
    const { amount } = JSON.parse(body);
    const fault = await onRefund(id, amount);
    if (!fault && !keys.has(headers['idempotency-key'])) {
      keys.add(headers['idempotency-key']);
      refunded.set(id, (refunded.get(id) ?? 0) + amount);
    }
    return { status: 201, body: {}, ...fault };
  }, 0);
  const url = `http://127.0.0.1:${server.address().port}`;
  const options = { contract: contractFor(url), env: { COUNTERSIGN_EGRESS: url } };
  // With so slow a check, only a commit or a retry's own timer can start a call.
  const callTiming = { checkMs: 600_000 };
  service = await startTestService({ ...options, callTiming });
  replica = await startTestService({
    ...options,
    callTiming,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
  });
  operator = await service.token('olga', 'operator', { client_id: 'console' });
});
afterAll(async () => {
  await replica.close();
  await service.close();
  server.closeAllConnections();
  server.close();
});
beforeEach(() => {
  onRefund = afterRead = () => undefined;
  [user, invoice] = [randomUUID(), randomUUID()];
});

async function propose(
  action: string,
  amount: number,
  { on = service, by = user, of = invoice, ...rest } = {},
) {
  const { body } = await on.propose(on.agent(by), action, { invoice: of, amount }, rest);
  const ended = async () =>
    (await on.call(on.agent(by), 'GET', `/v1/proposals/${body.id}?wait=20`)).body.calls;
  const verdict = body.outcome === 'denied' ? body.findings.map(({ rule }) => rule).join() : body.outcome;
  return {
    id: body.id,
    call: body.calls?.[0].id,
    verdict,
    states: async () => (await ended())?.map(({ state }) => state),
  };
}
const wouldBe = async (amount: number) => (await propose('drawn', amount, { dry_run: true })).verdict;
const operate = (id: string, verb: string, body?: object) =>
  service.call(operator, 'POST', `/v1/calls/${id}/${verb}`, body);
const listed = async (state: string) =>
  (await service.call(operator, 'GET', `/v1/calls?state=${state}`)).body.items.filter(
    ({ actor }) => actor === user,
  );
const cli = (...words: string[]) =>
  runCommand(callsCommand(), ...words, '--url', service.url, '--token', operator);
const callLeaves = async (id: string) =>
  (await service.sql('SELECT leaf FROM log_entries WHERE decision = $1 ORDER BY position', [id]))
    .map(({ leaf }) => JSON.parse(leaf))
    .filter(({ type }) => type === 'call');

function gate() {
  let open;
  const opened = new Promise<undefined>((resolve) => (open = resolve));
  return { open, opened };
}

describe('a fact', () => {
  test.each([
    ['drawn', 'drawn'],
    ['plain', 'plain'],
    ['plain', 'single'],
    ['nameless', 'nameless'],
  ])(
    'lets through just the refunds that fit, from many users on two replicas: %s and %s',
    async (...actions) => {
      refunded.set(invoice, 40);
      onRefund = () => sleep(30);
      const made = await Promise.all(
        [0, 1, 2, 3, 4, 5].map((n) =>
          propose(actions[n % 2], 20, {
            on: n < 3 ? service : replica,
            by: `${user}-${n}`,
            of: invoice + '_'.repeat(n),
          }),
        ),
      );
      for (const { states } of made) await states();
      expect(made.map(({ verdict }) => verdict.split(',')[0]).sort()).toEqual([
        ...Array(3).fill('allowed'),
        ...Array(3).fill('assert'),
      ]);
      expect(refunded.get(invoice)).toBe(100);
    },
  );

  test.each([
    ['plain', 'aliased'],
    ['aliased', 'plain'],
  ])('waits for a call about the same payment under another id: %s, then %s', async (one, other) => {
    const idFor = (action) => (action === 'aliased' ? `pi_${invoice}` : invoice);
    onRefund = () => sleep(200);
    expect((await propose(one, 100, { of: idFor(one) })).verdict).toBe('allowed');
    expect((await propose(other, 100, { of: idFor(other), on: replica })).verdict).toBe('assert');
    expect(refunded.get(invoice)).toBe(100);
  });

  test('is fetched again if a call began and ended while it was on its way', async () => {
    const [read, late] = [gate(), gate()];
    afterRead = () => {
      afterRead = () => undefined;
      read.open();
      return late.opened;
    };
    const second = propose('plain', 60, { on: replica });
    await read.opened;
    expect(await (await propose('plain', 60)).states()).toEqual(['succeeded']);
    late.open();
    expect((await second).verdict).toBe('assert');
  });

  test('waits for a call that is being retried, and for one of an action that reads no fact', async () => {
    let attempts = 0;
    onRefund = () => (++attempts < 4 ? { status: 429 } : undefined);
    await propose('credit', 60, { of: invoice.toUpperCase() });
    expect((await propose('plain', 60)).verdict).toBe('assert');
  });

  test.each([3, 150])('waits for a call that names it among %i things', async (length) => {
    onRefund = async () => {
      await sleep(200);
      refunded.set(invoice, 100);
    };
    const ids = [...Array.from({ length: length - 1 }, (_, n) => `other-${n}`), invoice];
    expect((await service.propose(service.agent(user), 'batch', { ids })).body.outcome).toBe('allowed');
    expect((await propose('plain', 1)).verdict).toBe('assert');
  });

  test('is not relied on while a call is unknown, by a proposal or an approval', async () => {
    const held = await propose('asked', 60);
    const finance = service.token('fay', 'finance', { client_id: 'console' });
    const approve = () => service.call(finance, 'POST', `/v1/proposals/${held.id}/approve`);
    onRefund = () => ({ status: 500 });
    const first = await propose('single', 60);
    expect(await first.states()).toEqual(['unknown']);
    onRefund = () => undefined;

    expect((await propose('plain', 60)).verdict).toBe('call_under_way');
    expect(await approve()).toMatchObject({ status: 409, body: { code: 'call_under_way' } });
    expect((await propose('plain', 60, { of: randomUUID() })).verdict).toBe('allowed');
    await operate(first.call, 'settle', { state: 'failed' });
    expect((await approve()).body.outcome).toBe('allowed');
  });
});

test("a connector that hangs holds up neither another's calls, nor proposals about other things", async () => {
  const hang = gate();
  let hanging = 0;
  onRefund = (id) => (id === invoice ? undefined : (hanging++, hang.opened));
  const stuck = await Promise.all(
    Array.from({ length: 20 }, () => propose('plain', 1, { of: randomUUID() })),
  );
  await expect.poll(() => hanging, { timeout: 5000 }).toBe(16);
  expect(await (await propose('single', 1)).states()).toEqual(['succeeded']);
  expect(hanging).toBe(16);
  hang.open();
  for (const { states } of stuck) expect(await states()).toEqual(['succeeded']);
});

describe('draws', () => {
  test('are given back once, and logged, if the action only calls and all its calls failed', async () => {
    expect(await (await propose('drawn', 10)).states()).toEqual(['succeeded']);
    refunded.delete(invoice);
    onRefund = () => ({ status: 422 });
    const failed = await propose('twice', 70);
    expect(await failed.states()).toEqual(['failed', 'failed']);
    expect((await callLeaves(failed.id)).map(({ given_back }) => given_back)).toEqual([undefined, true]);
    expect((await operate(failed.call, 'give-back')).body.code).toBe('nothing_to_give_back');
    expect([await wouldBe(90), await wouldBe(90.01)]).toEqual(['allowed', 'draws_down']);
  });

  test.each([
    ['noted', ['failed']],
    ['twice', ['failed', 'succeeded']],
  ])('stay spent until a person gives them back: %s', async (action, states) => {
    onRefund = (_, amount) => (amount > 0 ? { status: 422 } : undefined);
    const made = await propose(action, 70);
    expect(await made.states()).toEqual(states);
    expect(await wouldBe(31)).toBe('draws_down');
    expect(await listed('failed')).toMatchObject([{ id: made.call, draws: [{ amount: '70' }] }]);
    expect((await service.call(service.agent(user), 'POST', `/v1/calls/${made.call}/give-back`)).status).toBe(
      403,
    );

    expect(await cli('--state', 'failed')).toContain('drew 70 on');
    expect(await cli('give-back', made.call)).toBe(`The draws of ${made.call} are given back.\n`);
    expect((await operate(made.call, 'give-back')).status).toBe(409);
    expect((await callLeaves(made.id)).filter(({ given_back }) => given_back)).toMatchObject([
      { by: 'olga' },
    ]);
    expect([await wouldBe(100), await listed('failed')]).toEqual(['allowed', []]);
  });

  test('stay spent while a call is unknown', async () => {
    onRefund = (_, amount) => ({ status: amount > 0 ? 422 : 500 });
    const made = await propose('twice', 70);
    expect(await made.states()).toEqual(['failed', 'unknown']);
    expect((await operate(made.call, 'give-back')).status).toBe(409);
    expect(await wouldBe(31)).toBe('draws_down');
    await operate((await listed('unknown'))[0].id, 'settle', { state: 'failed' });
    expect(await wouldBe(100)).toBe('allowed');
  });
});

describe('a freeze', () => {
  /** The call's first attempt ends, with `status`, only once the freeze stands. */
  async function frozenDuringAttempt(freeze: () => Promise<unknown>, status = 429) {
    const [arrived, frozen] = [gate(), gate()];
    onRefund = async (id) => {
      // Calls that the last test's freeze held may arrive only now.
      if (id !== invoice) return undefined;
      onRefund = () => undefined;
      arrived.open();
      await frozen.opened;
      return { status };
    };
    const made = await propose('drawn', 70);
    await arrived.opened;
    expect((await operate(made.call, 'cancel')).body.code).toBe('call_not_waiting');
    await freeze();
    frozen.open();
    const due = () =>
      service.sql('SELECT FROM calls WHERE id = $1 AND lease IS NULL AND due_at < now()', [made.call]);
    await expect.poll(due, { timeout: 5000 }).toHaveLength(1);
    return made;
  }
  const byHand = (target: object) => () => service.call(operator, 'POST', '/v1/freezes', target);
  async function liftAll() {
    for (const { id } of (await service.call(operator, 'GET', '/v1/freezes')).body.items)
      await replica.call(operator, 'DELETE', `/v1/freezes/${id}`);
  }

  test.each([
    ['of all', () => byHand({ all: true })()],
    ['of a user', () => byHand({ actor: user })()],
    ['of an agent', () => byHand({ agent: 'assistant' })()],
    ['by a limit', () => Promise.all([1, 2, 3].map(() => propose('credit', 1, { of: randomUUID() })))],
  ])("%s holds the agent's retries, and no person's call, until it is lifted", async (_, freeze) => {
    const made = await frozenDuringAttempt(freeze);
    // The same connector's lane runs for this, and passes the held call by.
    const finance = service.token(user, 'finance', { client_id: 'console' });
    const own = await service.propose(finance, 'plain', { invoice: randomUUID(), amount: 1 });
    const { body } = await service.call(finance, 'GET', `/v1/proposals/${own.body.id}?wait=20`);
    expect(body.calls).toMatchObject([{ state: 'succeeded' }]);
    expect(await listed('queued')).toContainEqual(
      expect.objectContaining({ id: made.call, held: true, attempts: 1, agent: 'assistant' }),
    );
    expect(refunded.has(invoice)).toBe(false);
    await liftAll();
    expect([await made.states(), refunded.get(invoice)]).toEqual([['succeeded'], 70]);
  });

  test.each([
    [429, 'failed', 'allowed'],
    [503, 'unknown', 'draws_down'],
  ])('leaves a call to be cancelled, which after a %i is then %s', async (status, state, verdict) => {
    const made = await frozenDuringAttempt(byHand({ actor: user }), status);
    expect(await cli('--held')).toContain(`${made.call}  api.refund, held by a freeze`);
    expect(await cli('cancel', '--held')).toBe(`${made.call} is now ${state}.\n`);
    expect(await callLeaves(made.id)).toMatchObject([{ state, cause: 'cancelled', by: 'olga' }]);
    await liftAll();
    expect([await wouldBe(100), refunded.has(invoice)]).toEqual([verdict, false]);
  });
});
