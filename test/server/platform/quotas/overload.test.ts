import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { BatchWriter, maxQueueLength } from '../../../../src/store/writer/batch-writer.js';
import { tally, times, verdict } from '../../api/proposals/payments.js';
import { startPaymentsApi } from '../../../support/payments-api.js';
import { startTestService } from '../../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true, note.read: true, grid.create: true } }
  clerk: { kind: service, grants: { note.create: true, note.read: true } }
  person: { kind: human, grants: { note.create: true, audit.read: true } }
entities:
  note:
    fields: { size: { type: integer, min: 0 } }
    checks: { large: { assert: size < 100, effect: confirm, approvers: [person] } }
  grid:
    fields: { cells: { type: list, items: integer, max_length: 300 } }
    checks: { slow: { assert: 'cells.all(a, cells.all(b, a <= b))' } }
`;
const burst = 20;
const service = await startTestService({
  contract,
  env: {
    COUNTERSIGN_QUOTA_DENIALS_BURST: String(burst),
    COUNTERSIGN_QUOTA_DENIALS_PER_SECOND: '1',
    COUNTERSIGN_QUOTA_IN_FLIGHT: '300',
    COUNTERSIGN_QUOTA_IN_FLIGHT_BYTES: '1000000',
  },
});
afterAll(() => service.close());

const patiently = { timeout: 30_000, interval: 20 };
const person = (name: string) => service.token(name, 'person', { client_id: 'console' });
const note = (token: string, size = 1) => service.propose(token, 'note.create', { size });
const metrics = async () => (await service.call(null, 'GET', '/metrics')).text;
const queued = (count: number) =>
  vi.waitFor(async () => {
    expect(await metrics()).toContain(`\ncountersign_queue_length ${count}\n`);
  }, patiently);
const mcpNote = (token: string) =>
  service.call(
    token,
    'POST',
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'note_create', arguments: { size: 1 } } },
    { accept: 'application/json, text/event-stream' },
  );
const importNotes = (token: string, count: number, size = 1) =>
  service.call(token, 'POST', '/v1/imports/note', {
    rows: Array.from({ length: count }, () => ({ id: randomUUID(), input: { size } })),
  });

/** Keeps a transaction open until the returned function is called. */
async function holding(sql: string) {
  const client = new pg.Client(service.databaseUrl);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ; ${sql}`);
  return () => client.query('ROLLBACK');
}
const holdingTheLog = () => holding('SELECT FROM log_head FOR UPDATE');

/** Requests in flight together overdraw the budget, here by more than a minute's worth. */
async function overdraw(send: () => Promise<unknown>) {
  const release = await holdingTheLog();
  const replies = times(burst + 80, send);
  await queued(burst + 80);
  await release();
  await replies;
}

function expectThrottled(reply) {
  expect(verdict(reply)).toBe('429 over_quota');
  expect(reply.headers.get('retry-after')).toMatch(/^[1-9]\d*$/);
}

describe('a caller over its quota', () => {
  it('is refused over HTTP and MCP under any token, leaves a bounded trace, and blocks nobody else', async () => {
    await overdraw(() => note(service.agent('mallory'), -1));
    const entries = () => service.sql('SELECT size FROM log_head');
    const before = await entries();
    for (let n = 0; n < 10; n++)
      expectThrottled(await note(service.agent('mallory', { act: { sub: `a${n}` } })));
    expectThrottled(await mcpNote(service.agent('mallory')));
    expect(await entries()).toEqual(before);
    expect(await metrics()).toContain('countersign_throttled_total{quota="denials",kind="agent"} 11');
    expect(service.logs().match(/over its quota/g)).toHaveLength(1);

    expect((await note(person('mallory'))).status).toBe(200);
    expect((await note(service.agent('alice'))).status).toBe(200);
  });

  it('may not approve', async () => {
    const held = await note(service.agent('bob'), 100);
    const approve = (name: string) =>
      service.call(person(name), 'POST', `/v1/proposals/${held.body.id}/approve`);
    await overdraw(() => service.propose(person('pat'), 'note.create', { size: 1 }, { dry_run: true }));
    expectThrottled(await approve('pat'));
    expect((await approve('sam')).body.outcome).toBe('allowed');
  });

  it('may not import, and a request is admitted or refused whole', async () => {
    const clerk = service.token('erp', 'clerk');
    expect((await importNotes(clerk, 200, -1)).body.results).toHaveLength(200);
    expectThrottled(await importNotes(clerk, 1));
  });

  it('is refused beyond its share of the queue, until that is answered', async () => {
    const clerk = service.token('busy', 'clerk');
    const release = await holdingTheLog();
    const waiting = [importNotes(clerk, 1), ...Array.from({ length: 300 - 256 }, () => note(clerk))];
    await queued(waiting.length);
    expectThrottled(await note(clerk));
    expectThrottled(await importNotes(clerk, 1));
    const other = note(service.agent('carol'));
    await queued(waiting.length + 1);
    await release();
    for (const { status } of await Promise.all([...waiting, other])) expect(status).toBe(200);
    expect((await note(clerk)).status).toBe(200);
  });

  it('causes no more fetches', async () => {
    const api = await startPaymentsApi();
    const env = {
      ...api.env,
      COUNTERSIGN_QUOTA_FETCHES_BURST: '1',
      COUNTERSIGN_QUOTA_FETCHES_PER_SECOND: '1',
    };
    const refunds = await startTestService({ contract: await api.contract(), env });
    onTestFinished(async () => {
      await refunds.close();
      await api.close();
    });
    const refund = () =>
      refunds.propose(refunds.agent('eve'), 'refund', { charge_id: 'ch_1', amount: '1.00' });
    let decided = 0;
    let reply;
    while ((reply = await refund()).status === 403 && decided < 100) decided++;
    expectThrottled(reply);
    expect(reply.body.detail).toContain('fetches');
    expect(api.requests).toHaveLength(decided);
  });
});

describe('the queue', () => {
  it("refuses a caller's bytes beyond its share", async () => {
    const body = '{"action":"note.create","input":{"size":1}}'.padEnd(400_000);
    const send = () => service.call(service.agent('large'), 'POST', '/v1/proposals', body);
    const release = await holdingTheLog();
    const waiting = times(2, send);
    await queued(2);
    expectThrottled(await send());
    await release();
    expect(tally(await waiting)).toEqual({ 200: 2 });
  });

  it.each([
    ['length', maxQueueLength, 0],
    ['bytes', 65, 1024 * 1024],
  ])('answers 503 beyond its %s, and then recovers', async (_, count, sizeBytes) => {
    const token = service.agent('dave');
    const submit = vi.spyOn(BatchWriter.prototype, 'submit');
    await note(token);
    const writer = submit.mock.contexts[0] as BatchWriter;
    submit.mockRestore();
    const release = await holdingTheLog();
    // The service's own requests have no quota, so they stand in for many callers.
    const waiting = times(count, () =>
      writer.submit({ request: { kind: 'expire', id: randomUUID() }, traceId: null, sizeBytes }),
    );
    const refused = await note(token);
    await release();
    expect(verdict(refused)).toBe('503 overloaded');
    expect(refused.headers.get('retry-after')).toBe('1');
    expect((await waiting).filter(({ kind }) => kind === 'failed')).toEqual([]);
    expect((await note(token)).status).toBe(200);
  });

  it('counts a chunked body at its real size', async () => {
    const release = await holdingTheLog();
    const replies = times(20, () =>
      fetch(`${service.url}/v1/proposals`, {
        method: 'POST',
        headers: { authorization: `Bearer ${service.agent('erin')}`, 'content-type': 'application/json' },
        body: new Blob(['{"action":"note.create","input":{"size":1}}']).stream(),
        duplex: 'half',
      }),
    );
    await queued(20);
    await release();
    expect((await replies).map(({ status }) => status)).toEqual(Array(20).fill(200));
  });

  it('lets others go before the rest of a caller whose proposals are slow to decide', async () => {
    const slowCount = 40;
    const release = await holdingTheLog();
    const slow = times(slowCount, () =>
      service.propose(service.agent('slow'), 'grid.create', { cells: Array(300).fill(1) }),
    );
    await queued(slowCount);
    const quick = note(service.agent('quick'));
    await queued(slowCount + 1);
    await release();
    expect(tally(await slow)).toEqual({ 200: slowCount });
    const later = await service.sql(
      'SELECT FROM changes WHERE position > (SELECT position FROM changes WHERE decision = $1)',
      [(await quick).body.id],
    );
    expect(later.length).toBeGreaterThan(0);
  });
});

describe('slow reads', () => {
  async function proposeEveryWay() {
    const token = service.agent(randomUUID());
    const keyed = () =>
      service.call(
        token,
        'POST',
        '/v1/proposals',
        { action: 'note.create', input: { size: 1 } },
        { 'idempotency-key': 'k' },
      );
    const first = await keyed();
    expect(first.status).toBe(200);
    expect((await keyed()).body.id).toBe(first.body.id);
    expect((await note(token, -1)).status).toBe(403);
    expect((await mcpNote(token)).text).toContain('"outcome":"allowed"');
    expect((await importNotes(service.token('loader', 'clerk'), 1)).text).toContain('created');
    const held = await note(token, 100);
    expect((await service.call(person('sam'), 'POST', `/v1/proposals/${held.body.id}/approve`)).status).toBe(
      200,
    );
  }

  it('run three at a time for auditors, and stall no proposal when they fill their pools', async () => {
    // Proposals do not touch this table, so only the queries of auditors and background work wait.
    const release = await holding('LOCK denial_tallies');
    const auditors = ['ada', 'ben'].map(person);
    const reads = times(20, (n) =>
      service.call(auditors[n % 2], 'GET', n % 2 ? '/v1/denials/export?rule=min' : '/v1/denials?rule=min'),
    );
    const stalled = async () =>
      (
        await service.sql(`SELECT FROM pg_stat_activity WHERE datname = current_database()
          AND wait_event = 'relation' AND query NOT ILIKE '%INSERT%'`)
      ).length;
    await vi.waitFor(async () => {
      expect(await stalled()).toBeGreaterThanOrEqual(3);
    }, patiently);
    await proposeEveryWay();
    expect((await service.call(service.agent('alice'), 'GET', '/v1/records/note')).status).toBe(200);
    expect(await stalled()).toBeLessThanOrEqual(3 + 1);
    await release();
    for (const { status } of await reads) expect([200, 503]).toContain(status);
  });

  it('stall no proposal when every connection for lists and audits is taken', async () => {
    const connect = vi.spyOn(pg.Pool.prototype, 'query');
    await service.call(service.agent('alice'), 'GET', '/v1/records/note');
    await service.call(person('auditor'), 'GET', '/v1/denials');
    const pools = new Set(
      connect.mock.contexts.filter((_, n) => {
        const query: unknown = connect.mock.calls[n][0];
        return /FROM (records|denials)\b/.test(typeof query === 'string' ? query : query.text);
      }) as pg.Pool[],
    );
    connect.mockRestore();
    expect(pools.size).toBe(2);
    const taken = await Promise.all([...pools].map((pool) => times(pool.options.max, () => pool.connect())));
    onTestFinished(() => {
      for (const client of taken.flat()) client.release();
    });
    await proposeEveryWay();
  });

  it('stall no proposal by holding a snapshot and a read lock on every table, as pg_dump does', async () => {
    const tables = await service.sql<{ name: string }>(
      'SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = current_schema()',
    );
    await holding(`LOCK ${tables.map(({ name }) => name).join()} IN ACCESS SHARE MODE; SELECT FROM log_head`);
    await proposeEveryWay();
  });
});
