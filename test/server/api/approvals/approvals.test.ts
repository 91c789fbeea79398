import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { approvalsCommand } from '../../../../src/cli/commands/approvals.js';
import { runCommand } from '../../../support/command.js';
import { startTestService } from '../../../support/service.js';
import { contract, denialsOf, found, newCustomer, person, review } from './office.js';

let service, replica, finance, operator;

const startReplica = () =>
  startTestService({ contract, databaseUrl: service.databaseUrl, issuer: service.issuer });
const inboxOf = async (token) => (await service.call(token, 'GET', '/v1/approvals?limit=500')).body.items;
const inInbox = async (token, id) => (await inboxOf(token)).find((item) => item.id === id);

beforeAll(async () => {
  service = await startTestService({ contract });
  replica = await startReplica();
  finance = person(service, 'fay', 'finance');
  operator = person(service, 'olga', 'operator');
});
afterAll(async () => {
  await replica.close();
  await service.close();
});

describe('a held proposal', () => {
  it('is answered 202, writes nothing and is no denial', async () => {
    const alice = await newCustomer(service);
    const { status, body } = await alice.pay(2000);
    expect(status).toBe(202);
    expect(body).toMatchObject({ outcome: 'pending', records: [] });
    expect(body.awaiting).toEqual([{ rule: 'large', message: 'It is large.', approvers: ['finance'] }]);
    expect(Date.parse(body.expires_at) - Date.parse(body.at)).toBe(3_600_000);
    expect((await alice.read(body.id)).body).toEqual(body);
    expect(await alice.payments()).toEqual([]);
    expect(await denialsOf(service, `decision=${body.id}`)).toEqual([]);
    expect((await service.call(null, 'GET', '/metrics')).text).toContain('outcome="pending"');
  });

  it('is not held if something denies it, or by a dry run', async () => {
    const alice = await newCustomer(service, 3000);
    expect((await alice.pay(4000)).status).toBe(403);
    const dry = await alice.pay(2000, {}, { dry_run: true });
    expect(dry.body).toMatchObject({ outcome: 'pending', dry_run: true });
    expect(await inInbox(finance, dry.body.id)).toBeUndefined();
    expect((await review(service, finance, dry.body.id)).status).toBe(404);
  });

  it('gives its present state to a retry', async () => {
    const alice = await newCustomer(service);
    const proposal = { action: 'payment.create', input: { quote: alice.quote, amount: 2000 } };
    const send = () =>
      service.call(alice.token, 'POST', '/v1/proposals', proposal, { 'idempotency-key': 'k' });
    const { id } = (await send()).body;
    expect(await send()).toMatchObject({ status: 202, body: { id, awaiting: [{ rule: 'large' }] } });
    await review(replica, finance, id);
    expect(await send()).toMatchObject({
      status: 200,
      body: { id, records: [{ data: { amount: '2000.00' } }] },
    });
    expect(await alice.payments()).toHaveLength(1);
  });

  it('is unreadable in the database, and erased when it ends', async () => {
    const alice = await newCustomer(service);
    const memo = 'zq-a-memo-that-is-held';
    const id = await alice.hold(2000, { memo });
    const tables = await service.sql('SELECT tablename FROM pg_tables WHERE schemaname = current_schema()');
    for (const { tablename } of tables) {
      const dump = JSON.stringify(await service.sql(`SELECT each::text FROM "${tablename}" each`));
      expect(dump).not.toContain(memo);
      expect(dump).not.toContain(Buffer.from(memo).toString('hex'));
    }
    expect(service.logs()).not.toContain(memo);
    const stored = () => service.sql('SELECT 1 FROM held WHERE id = $1', [id]);
    expect(await stored()).toHaveLength(1);
    await review(service, finance, id, 'reject');
    expect(await stored()).toEqual([]);
  });
});

describe('the inbox', () => {
  it('shows who asked, why, and the unmasked values after binding', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000, { account: 'XX99-0001' });
    const item = await inInbox(finance, id);
    expect(item).toMatchObject({
      actor: alice.name,
      user: alice.name,
      agent: 'assistant',
      action: 'payment.create',
    });
    expect(item).toMatchObject({
      awaiting: [{ rule: 'large' }],
      approvals: [],
      input: { amount: '2000.00' },
    });
    const after = { recipient: alice.name, quote: alice.quote, account: 'DE01-0001', amount: '2000.00' };
    expect(item.writes).toEqual([
      {
        operation: 'create',
        entity: 'payment',
        id: expect.any(String),
        before: null,
        after,
        supplied: ['amount', 'quote'],
      },
    ]);
    expect(JSON.stringify(item)).not.toContain('XX99');
  });

  it('shows an update before and after', async () => {
    const alice = await newCustomer(service);
    const [{ id }] = (await alice.pay(10)).body.records;
    const held = await service.propose(alice.token, 'payment.update', { amount: 2000 }, { id });
    expect((await inInbox(finance, held.body.id)).writes).toMatchObject([
      { id, before: { amount: '10.00' }, after: { amount: '2000.00' }, supplied: ['amount'] },
    ]);
  });

  it('is only for people, and holds only what each may approve', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    for (const token of [alice.token, service.token('fay', 'finance')]) {
      expect((await service.call(token, 'GET', '/v1/approvals')).status).toBe(403);
    }
    for (const token of [person(service, alice.name, ['finance', 'customer']), operator]) {
      expect(await inInbox(token, id)).toBeUndefined();
    }
  });

  it('is paged, and one user cannot put more than 100 in it', async () => {
    const alice = await newCustomer(service);
    await alice.changeQuote({ watched: true });
    const replies = await Promise.all(Array.from({ length: 105 }, (_, n) => alice.pay(1, { memo: `${n}` })));
    const held = replies.filter(({ status }) => status === 202).map(({ body }) => body.id);
    expect(held).toHaveLength(100);
    expect(replies.filter(({ status }) => status === 403)).toHaveLength(5);

    const listed = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await service.call(
        operator,
        'GET',
        `/v1/approvals?limit=30${cursor && `&cursor=${cursor}`}`,
      );
      listed.push(...body.items.filter(({ user }) => user === alice.name).map(({ id }) => id));
      cursor = body.next_cursor;
    }
    expect(listed).toEqual(held.toSorted());
    await review(service, operator, held[0], 'reject');
    expect((await alice.pay(1)).status).toBe(202);
  });
});

describe('approving', () => {
  it('commits once, however many approve at the same moment', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        review(n % 2 ? service : replica, person(service, `f${n}`, 'finance'), id),
      ),
    );
    for (const reply of replies)
      expect(reply).toMatchObject({ status: 200, body: { id, outcome: 'allowed' } });
    expect(await alice.payments()).toHaveLength(1);
    expect((await review(service, finance, id, 'reject')).body.outcome).toBe('allowed');
    expect((await review(service, person(service, 'eve', 'customer'), id)).status).toBe(404);
  });

  it('takes no body or an empty one, and never other arguments', async () => {
    const alice = await newCustomer(service);
    const approve = async (body) =>
      (await service.call(finance, 'POST', `/v1/proposals/${await alice.hold(2000)}/approve`, body)).status;
    for (const body of [undefined, '', {}]) expect(await approve(body)).toBe(200);
    expect(await approve({ input: { amount: 4000 } })).toBe(400);
    for (const id of ['x', randomUUID()]) expect((await review(service, finance, id)).status).toBe(404);
  });

  it('is refused and logged for an agent, a service, the user and another role', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const delegated = service.token('fay', 'finance', { client_id: 'console', act: { sub: 'assistant' } });
    const asUser = person(service, alice.name, 'finance');
    for (const token of [alice.token, delegated, service.token('fay', 'finance'), asUser, operator]) {
      for (const verdict of ['approve', 'reject']) {
        const refusal = await review(service, token, id, verdict);
        expect(refusal.status).toBe(403);
        expect(await denialsOf(service, `decision=${refusal.body.id}`)).toEqual(['authz grant deny']);
      }
    }
    expect((await alice.read(id)).body.outcome).toBe('pending');
  });

  it('needs an approval for each rule', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(6000);
    expect(await review(service, finance, id)).toMatchObject({
      status: 202,
      body: { awaiting: [{ rule: 'huge' }] },
    });
    expect((await review(service, finance, id)).body.outcome).not.toBe('allowed');
    expect(await inInbox(finance, id)).toBeUndefined();
    const herself = person(service, alice.name, 'customer');
    expect((await inInbox(herself, id)).approvals).toMatchObject([{ rule: 'large', by: 'fay' }]);
    expect((await review(service, herself, id)).status).toBe(200);
  });

  it.each([
    [
      'a bound value has changed',
      (alice) => alice.changeQuote({ account: 'DE02-0001' }),
      'approval stale deny',
    ],
    ['a further rule holds it', (alice) => alice.changeQuote({ watched: true }), 'approval stale deny'],
    ['the cap was lowered', (alice) => alice.changeQuote({ cap: 1999 }), 'limit draws_down deny'],
    [
      'the window has filled',
      (alice) => Promise.all(Array.from({ length: 9 }, () => alice.pay(1000))),
      'limit daily_spend deny',
    ],
    [
      'the agent was frozen',
      ({ name }) => service.call(operator, 'POST', '/v1/freezes', { actor: name }),
      'authz frozen deny',
    ],
  ])('denies if %s meanwhile', async (_, meanwhile, finding) => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    await meanwhile(alice);
    const reply = await review(replica, finance, id);
    expect(reply.status).toBe(403);
    expect(found(reply)).toContain(finding);
    expect(await denialsOf(service, `decision=${id}`)).toContain(finding);
    expect((await alice.read(id)).body.outcome).toBe('denied');
  });

  it('is not stale because the running total has moved', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    await alice.pay(10);
    expect((await review(service, finance, id)).status).toBe(200);
  });
});

describe('the end without approval', () => {
  it('by rejection is a denial row, and final', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    expect(found(await review(service, finance, id, 'reject'))).toEqual(['approval rejected deny']);
    expect(found(await review(service, finance, id))).toEqual(['approval rejected deny']);
    expect(await denialsOf(service, `decision=${id}`)).toEqual(['approval rejected deny']);
  });

  it('by expiry is one denial row, whether or not anyone looks', async () => {
    const alice = await newCustomer(service);
    const [waited, approved, forgotten] = await Promise.all(
      ['a', 'b', 'c'].map((memo) => alice.hold(77, { memo })),
    );
    expect(found(await alice.read(waited, '?wait=30'))).toEqual(['approval expired deny']);
    await sleep(100);
    expect(await inInbox(finance, forgotten)).toBeUndefined();
    expect(found(await review(service, finance, approved))).toEqual(['approval expired deny']);
    await expect
      .poll(() => denialsOf(service, `actor=${alice.name}`), { timeout: 15_000 })
      .toEqual(Array(3).fill('approval expired deny'));
  });
});

describe('reading and waiting', () => {
  it('is for the proposer, approvers and auditors', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const strangers = [
      service.agent('bob'),
      person(service, 'eve', 'customer'),
      service.token('fay', 'finance'),
    ];
    const statuses = () =>
      Promise.all(
        [alice.token, finance, operator, ...strangers].map(
          async (token) => (await service.call(token, 'GET', `/v1/proposals/${id}`)).status,
        ),
      );
    expect(await statuses()).toEqual([200, 200, 200, 404, 404, 404]);
    await review(service, finance, id);
    expect(await statuses()).toEqual([200, 200, 200, 404, 404, 404]);
  });

  it('ends when another replica approves', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const waits = [id, id.toUpperCase()].map((spelling) => alice.read(spelling, '?wait=60'));
    await sleep(100);
    await review(replica, finance, id);
    for (const { body } of await Promise.all(waits)) expect(body.records).toHaveLength(1);
  });

  it('ends when its time is up or the service stops', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const stopping = await startReplica();
    const waiting = stopping.call(alice.token, 'GET', `/v1/proposals/${id}?wait=60`);
    expect((await alice.read(id, '?wait=1')).body.outcome).toBe('pending');
    await stopping.close();
    expect((await waiting).body.outcome).toBe('pending');
  });

  it('is bounded for each caller, and a disconnect frees its place', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const leaving = new AbortController();
    const options = { headers: { authorization: `Bearer ${alice.token}` }, signal: leaving.signal };
    const waits = Array.from({ length: 101 }, () =>
      fetch(`${service.url}/v1/proposals/${id}?wait=60`, options),
    );
    expect((await Promise.race(waits)).status).toBe(429);
    leaving.abort();
    await expect.poll(async () => (await alice.read(id, '?wait=0.05')).status).toBe(200);
  });

  it.each(['wait=61', 'wait=-1', 'wait=soon', 'wait=1&wait=2', 'wiat=1'])('refuses ?%s', async (query) => {
    const reply = await service.call(finance, 'GET', `/v1/proposals/${randomUUID()}?${query}`);
    expect(reply.body.code).toBe('invalid_query');
  });
});

it('countersign approvals lists, approves and rejects', async () => {
  const cli = (...args) => runCommand(approvalsCommand(), ...args, '--url', service.url, '--token', finance);
  const alice = await newCustomer(service);
  const [first, second] = [await alice.hold(2345, { memo: 'a\u001b[2J\nb' }), await alice.hold(2000)];
  const listing = await cli();
  expect(listing).toContain(first);
  expect(listing).toMatch(/amount +"2345.00" +proposer/);
  expect(listing).not.toContain('\u001b');
  expect(await cli('approve', first)).toContain('allowed');
  expect(await cli('reject', second)).toContain('rejected');
  await expect(cli('approve', second)).rejects.toThrow('rejected');
  await expect(cli('reject', first)).rejects.toThrow('allowed');
});
