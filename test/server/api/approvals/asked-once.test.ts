import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { approvalsCommand } from '../../../../src/cli/commands/approvals.js';
import { eventsOf } from '../../../../src/server/outbound/webhooks/events.js';
import { runCommand } from '../../../support/command.js';
import { sandbox } from '../../../support/sandbox.js';
import { startTestService } from '../../../support/service.js';
import { contract, denialsOf, found, newCustomer, person, review } from './office.js';

let service, replica, finance;

beforeAll(async () => {
  service = await startTestService({ contract });
  replica = await startTestService({ contract, databaseUrl: service.databaseUrl, issuer: service.issuer });
  finance = person(service, 'fay', 'finance');
});
afterAll(async () => {
  await replica.close();
  await service.close();
});

const reject = (id, body) => service.call(finance, 'POST', `/v1/proposals/${id}/reject`, body);
const search = async (value, query = '') =>
  (await service.call(person(service, 'olga', 'operator'), 'POST', `/v1/denials/search${query}`, { value }))
    .body;

describe('the same proposal while one is held', () => {
  it('is that one, however it is spelt and whichever agent or replica it comes by', async () => {
    const alice = await newCustomer(service);
    const { quote } = alice;
    const otherAgent = service.token(alice.name, 'agent', { act: { sub: 'another' } });
    const replies = await Promise.all(
      [
        { quote, amount: 2000 },
        { amount: '2000.00', quote },
        { quote, amount: 2000, memo: null },
        { quote, amount: 2000, account: 'dropped' },
      ].flatMap((input) => [
        service.propose(alice.token, 'payment.create', input),
        replica.propose(otherAgent, 'payment.create', input),
      ]),
    );
    const { id } = replies[0].body;
    expect(replies.map(({ status, body }) => [status, body.id])).toEqual(Array(8).fill([202, id]));
    expect(await alice.hold(2000, { memo: 'another' })).not.toBe(id);
    await review(service, finance, id);
    for (const token of [alice.token, otherAgent])
      expect((await service.call(token, 'GET', `/v1/proposals/${id}`)).body.outcome).toBe('allowed');
    expect(await alice.hold(2000)).not.toBe(id);
  });

  it('logs each value that a binding overrides, under the held id, and asks nobody again', async () => {
    const alice = await newCustomer(service);
    const first = (await alice.pay(6000)).body;
    await review(service, finance, first.id);
    const again = await alice.pay(6000, { account: 'zq account of a thief' });
    expect(again).toMatchObject({
      status: 202,
      body: { id: first.id, expires_at: first.expires_at, awaiting: [{ rule: 'huge' }] },
    });
    expect(found(again)).toEqual(['param_binding bind override', 'approval huge confirm']);
    await alice.pay(6000);
    expect((await search('zq account of a thief')).items).toMatchObject([
      { decision: first.id, field: 'account', effect: 'override' },
    ]);

    const entries = await service.sql('SELECT leaf FROM log_entries WHERE leaf LIKE $1', [`%${first.id}%`]);
    expect(entries).toHaveLength(3);
    expect(JSON.stringify(entries)).not.toContain('of a thief');
    const events = entries.flatMap(({ leaf }) => eventsOf(JSON.parse(leaf), 0, ''));
    expect(events.map(({ type }) => type)).toEqual(['proposal.held']);
    const approved = await review(service, person(service, alice.name, 'customer'), first.id);
    expect(approved.body.records).toMatchObject([{ data: { account: 'DE01-0001' } }]);
  });

  it('keeps its own idempotency key, so that a retry after the approval pays nothing', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const proposal = { action: 'payment.create', input: { quote: alice.quote, amount: 2000 } };
    const send = () =>
      service.call(alice.token, 'POST', '/v1/proposals', proposal, { 'idempotency-key': 'k' });
    expect((await send()).body.id).toBe(id);
    await review(replica, finance, id);
    expect(await send()).toMatchObject({ status: 200, body: { id } });
  });

  it('is carried out as that one, and once, if no rule holds it any more', async () => {
    const alice = await newCustomer(service);
    await alice.changeQuote({ watched: true });
    const id = await alice.hold(5);
    await alice.changeQuote({ watched: false });
    expect(await alice.pay(5)).toMatchObject({ status: 200, body: { id } });
    expect((await review(service, person(service, 'olga', 'operator'), id)).status).toBe(200);
    expect(await alice.payments()).toHaveLength(1);
  });
});

describe('a rejection', () => {
  it('denies the same proposal, with its reason, which no table holds in the clear', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    const reason = 'zq wrong supplier';
    expect((await reject(id, { reason })).body.reason).toBe(reason);
    const again = await replica.propose(alice.token, 'payment.create', {
      quote: alice.quote,
      amount: '2000.0',
    });
    expect([again.status, found(again)]).toEqual([403, ['approval rejected deny']]);
    for (const { body } of [again, await alice.read(id), await alice.read(again.body.id)])
      expect(body).toMatchObject({ reason, findings: [{ message: expect.stringContaining(reason) }] });
    expect((await alice.pay(2001)).status).toBe(202);
    for (const table of ['log_entries', 'rejections'])
      expect(JSON.stringify(await service.sql(`SELECT * FROM ${table}`))).not.toContain('zq wrong');
  });

  it('takes only a short text for a reason', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    for (const body of [{ reason: 5 }, { reason: 'x'.repeat(501) }, { why: 'x' }, ['x']])
      expect((await reject(id, body)).status).toBe(400);
    const options = ['--url', service.url, '--token', finance, '--reason', 'Not today.'];
    expect(await runCommand(approvalsCommand(), 'reject', id, ...options)).toContain('Not today.');
  });

  it('is swept once the hold would have expired', async () => {
    const alice = await newCustomer(service);
    const id = await alice.hold(2000);
    await reject(id);
    const kept = () => service.sql('SELECT 1 FROM rejections WHERE id = $1', [id]);
    expect(await kept()).toHaveLength(1);
    await service.sql(`UPDATE rejections SET expires_at = now() WHERE id = $1`, [id]);
    await expect.poll(kept, { timeout: 15_000 }).toEqual([]);
  });

  it("lasts as long as the hold, and binds only that user's agents", () => {
    const world = sandbox(`
roles: { bot: { kind: agent, grants: { note.create: true } }, finance: { kind: human } }
entities:
  note:
    fields: { text: string }
    checks: { agreed: { assert: false, effect: confirm, approvers: [finance], expires: 1h } }
`);
    const note = (user, text = '7') => world.as(user, 'bot')('note.create', { text });
    world.person('fay', 'finance').reject(note('alice'));
    world.advance(3_600_000 - 1);
    expect([note('alice'), note('bob'), note('alice', '7.0')].map(({ outcome }) => outcome)).toEqual([
      'denied',
      'pending',
      'pending',
    ]);
    world.advance(1);
    expect(note('alice').outcome).toBe('pending');
  });
});

describe('a search of the denials', () => {
  it('finds the values of denied, rejected, stale and expired proposals, and adds no row', async () => {
    const alice = await newCustomer(service);
    const memo = `memo of ${alice.name}`;
    const expired = await alice.hold(77, { memo });
    await alice.read(expired, '?wait=30');
    const denied = (await alice.pay(-1, { memo })).body.id;
    const [rejected, stale] = [await alice.hold(2000, { memo }), await alice.hold(2001, { memo })];
    await alice.pay(1, { memo });
    await reject(rejected);
    await alice.changeQuote({ account: 'another' });
    await review(service, finance, stale);

    const first = await search(memo, '?limit=3');
    const rows = [...first.items, ...(await search(memo, `?cursor=${first.next_cursor}`)).items];
    expect(rows.map(({ decision, found_in }) => [decision, found_in])).toEqual(
      [stale, rejected, denied, expired].map((id) => [id, 'memo']),
    );
    expect((await search(memo, '?rule=rejected')).items).toMatchObject([{ decision: rejected }]);
    expect((await search(-1, `?actor=${alice.name}`)).items).toMatchObject([{ field: 'amount' }]);
    expect(await denialsOf(service, `actor=${alice.name}`)).toHaveLength(4);
  });
});
