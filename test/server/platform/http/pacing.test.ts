import { once } from 'node:events';
import { connect } from 'node:net';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectionMs } from '../../../../src/server/platform/http/admission.js';
import { ProblemFilter } from '../../../../src/server/platform/http/problem-filter.js';
import { Quotas } from '../../../../src/server/platform/quotas/quotas.js';
import { Loads } from '../../../../src/server/platform/quotas/loads.js';
import { TimeShare } from '../../../../src/server/platform/quotas/time-share.js';
import { WorkerPool } from '../../../../src/server/platform/worker-pool.js';
import { WorkClock } from '../../../../src/store/work-clock.js';
import { connectionTo } from '../../../support/database.js';
import { startTestService } from '../../../support/service.js';
import { times } from '../../api/proposals/payments.js';

const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true, note.read: true } }
  staff: { kind: service, grants: { conversation.open: true, audit.read: true, note.create: true, note.read: true } }
entities:
  note:
    fields: { text: { type: string, max_length: 100 } }
`;
const service = await startTestService({ contract, env: { COUNTERSIGN_QUOTA_IN_FLIGHT: '300' } });
afterAll(() => service.close());

const patiently = { timeout: 20_000, interval: 10 };
const accountOf = vi.spyOn(Quotas.prototype, 'accountOf');
const staff = (name: string) => service.token(name, 'staff');
const note = (token: string) => service.propose(token, 'note.create', { text: 'a' });
const mcp = (token: string, body: unknown) =>
  service.call(token, 'POST', '/mcp', body, { accept: 'application/json, text/event-stream' });
const toolCall = (id: number, name: string, args = {}) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args },
});

async function shareOf(token: string): Promise<TimeShare> {
  await service.call(token, 'GET', '/v1/me');
  return accountOf.mock.results.at(-1).value.time;
}

const spies: { mockRestore(): void }[] = [];
const undone = <Spy extends { mockRestore(): void }>(spy: Spy) => (spies.push(spy), spy);
const restore = () => {
  for (const spy of spies.splice(0)) spy.mockRestore();
};
afterEach(restore);

/** Until `restore`, the share is in a debt that it never repays. */
function putInDebt(share: TimeShare) {
  let isOwn = false;
  undone(vi.spyOn(Loads.prototype, 'pressureOn')).mockImplementation((_sizeMs, load) =>
    isOwn || load > 4 ? 1 : 0,
  );
  isOwn = true;
  share.charge(1000, performance.now());
  isOwn = false;
  return undone(vi.spyOn(share, 'enqueue'));
}

beforeAll(() => times(5, () => note(service.agent('writer'))));

describe('a caller in debt', () => {
  it('waits on every route, while others are served, and is then answered', async () => {
    const token = staff('heavy');
    const waiting = putInDebt(await shareOf(token));
    let answered = 0;
    const replies = [
      note(token),
      service.call(token, 'GET', '/v1/records/note'),
      service.call(token, 'GET', '/v1/denials'),
      service.call(token, 'POST', '/v1/screen', { source: 'user', text: 'a' }),
      mcp(token, toolCall(1, 'note_list')),
      service.call(token, 'POST', '/v1/proposals', '{'),
    ].map((reply) => reply.finally(() => (answered += 1)));
    await vi.waitFor(() => expect(waiting).toHaveBeenCalledTimes(replies.length), patiently);
    expect((await note(service.agent('alice'))).status).toBe(200);
    expect((await service.call(service.agent('alice'), 'GET', '/v1/records/note')).status).toBe(200);
    expect(answered).toBe(0);
    restore();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200, 200, 200, 200, 400]);
    expect((await service.call(null, 'GET', '/metrics')).text).toContain(
      'paced_seconds_total{kind="service"}',
    );
  });

  it('waits under every handle of its conversations', async () => {
    const token = service.agent('talker');
    const opened = await times(2, () => service.call(staff('chat'), 'POST', '/v1/conversations', { token }));
    const waiting = putInDebt(await shareOf(token));
    const replies = opened.map(({ body }) => note(body.handle));
    await vi.waitFor(() => expect(waiting).toHaveBeenCalledTimes(2), patiently);
    restore();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200]);
  });

  it('holds up what an orchestrator does for it, and not what it does for others', async () => {
    const open = (user: string) =>
      service.call(staff('relay'), 'POST', '/v1/conversations', { token: service.agent(user) });
    const post = ({ body }, orchestrator = 'relay') =>
      service.call(staff(orchestrator), 'POST', `/v1/conversations/${body.id}/messages`, {
        source: 'user',
        text: 'a',
      });
    const [heavy, light] = [await open('long-winded'), await open('brief')];
    const share = await shareOf(service.agent('long-winded'));
    putInDebt(share);
    const paced = undone(vi.spyOn(share, 'pace'));
    let answered = 0;
    const replies = [post(heavy), open('long-winded')].map((reply) => reply.finally(() => (answered += 1)));
    await vi.waitFor(() => expect(paced).toHaveBeenCalledTimes(2), patiently);
    expect([(await post(light)).status, (await post(heavy, 'stranger')).status]).toEqual([201, 404]);
    expect(answered).toBe(0);
    restore();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([201, 201]);
  });

  it('waits for a refusal too, and leaves nothing behind when it hangs up', async () => {
    const token = service.agent('leaver');
    const waiting = putInDebt(await shareOf(token));
    const account = accountOf.mock.results.at(-1).value;
    const socket = connect(Number(new URL(service.url).port), '127.0.0.1');
    socket.write(`GET /v1/me HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${token}\r\n\r\n`.repeat(310));
    await vi.waitFor(() => expect(waiting).toHaveBeenCalledTimes(310), patiently);
    expect(account.inFlight).toBe(300);
    await once(socket.destroy(), 'close');
    await vi.waitFor(() => expect(account.inFlight).toBe(0), patiently);
  });

  it('is everybody without a valid token, which delays no probe and no new token', async () => {
    await shareOf(service.agent('alice'));
    const waiting = putInDebt((accountOf.mock.contexts.at(-1) as Quotas).strangers);
    const replies = [
      service.call('forged', 'GET', '/v1/me'),
      service.call(null, 'POST', '/v1/proposals', { text: 'x'.repeat(500_000) }),
      service.call(null, 'GET', '/openapi.json'),
      service.call(null, 'GET', '/nowhere'),
      service.call(null, 'GET', '/v1/records/%zz'),
    ];
    await vi.waitFor(() => expect(waiting).toHaveBeenCalledTimes(replies.length), patiently);
    expect((await service.call(null, 'GET', '/healthz')).status).toBe(200);
    expect((await note(service.agent('newcomer'))).status).toBe(200);
    expect(waiting).toHaveBeenCalledTimes(replies.length);
    restore();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([401, 401, 200, 404, 400]);
  });
});

describe('a connection', () => {
  const open = () => connect(Number(new URL(service.url).port), '127.0.0.1');
  const request = (token: string) =>
    `GET /v1/me HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${token}\r\n\r\n`;
  const bills = ({ mock }) => mock.calls.filter(([ms]) => ms === connectionMs).length;

  it('is charged once, to the caller of its first request', async () => {
    const token = service.agent('reconnecter');
    const charge = undone(vi.spyOn(await shareOf(token), 'charge'));
    for (const count of [1, 2]) {
      const socket = open();
      for (let sent = 0; sent < 3; sent++) {
        socket.write(request(token));
        await once(socket, 'data');
      }
      socket.destroy();
      expect(bills(charge)).toBe(count);
    }
  });

  it('that is closed while its request waits is paid for, and nothing more is done for it', async () => {
    const token = service.agent('impatient');
    const share = await shareOf(token);
    const account = accountOf.mock.results.at(-1).value;
    const waiting = putInDebt(share);
    const charge = undone(vi.spyOn(share, 'charge'));
    const answered = undone(vi.spyOn(share, 'answered'));
    const refused = undone(vi.spyOn(ProblemFilter.prototype, 'catch'));
    for (const count of [1, 2, 3]) {
      const socket = open();
      socket.write(request(token));
      await vi.waitFor(() => expect(waiting).toHaveBeenCalledTimes(count), patiently);
      socket.destroy();
      await vi.waitFor(() => expect(account.inFlight).toBe(0), patiently);
    }
    expect([bills(charge), answered.mock.calls.length, refused.mock.calls.length]).toEqual([3, 0, 0]);
  });
});

describe('work', () => {
  const token = staff('worker');
  const agent = service.agent('model');
  const get = (path: string) => () => service.call(token, 'GET', path);
  const post = (path: string, body: object) => () => service.call(token, 'POST', path, body);

  // Code that resumes from a promise which several callers share loses its payer, and is then never paced.
  it.each([
    ['a list', token, get('/v1/records/note'), 1],
    ['the change feed', token, get('/v1/changes'), 1],
    ['an audit query', token, get('/v1/denials'), 1],
    ['an export', token, get('/v1/audit/entries?limit=3'), 1],
    ['a long text in a thread', token, post('/v1/screen', { source: 'user', text: 'word '.repeat(2000) }), 1],
    [
      'an MCP batch',
      agent,
      () =>
        mcp(
          agent,
          [1, 2, 3].map((id) => toolCall(id, 'note_list')),
        ),
      5,
    ],
  ])(
    'in the database or a thread is paced, and charged to its caller: %s',
    async (_, caller, send, atLeast) => {
      const share = await shareOf(caller);
      const lend = undone(vi.spyOn(WorkClock.prototype, 'lend'));
      const pace = undone(vi.spyOn(share, 'pace'));
      expect((await send()).status).toBe(200);
      expect(pace.mock.calls.length).toBeGreaterThanOrEqual(atLeast);
      expect(lend.mock.calls.some(([payer]) => payer === share)).toBe(true);
    },
  );

  it('of callers who ask at the same moment is kept apart', async () => {
    const tokens = ['a', 'b', 'c', 'd'].map((name) => service.agent(name));
    const paces = [];
    for (const each of tokens) paces.push(undone(vi.spyOn(await shareOf(each), 'pace')));
    await Promise.all(
      tokens.flatMap((each, at) => times(at + 1, () => service.call(each, 'GET', '/v1/records/note'))),
    );
    expect(paces.map(({ mock }) => mock.calls.length)).toEqual([1, 2, 3, 4]);
  });

  it('in a thread takes turns, so a backlog delays another caller by a task or two', async () => {
    const screen = (caller: string) =>
      service.call(caller, 'POST', '/v1/screen', { source: 'user', text: 'word '.repeat(2000) });
    const [first, second] = [await shareOf(staff('first')), await shareOf(staff('second'))];
    const run = undone(vi.spyOn(WorkerPool.prototype, 'run'));
    const lend = undone(vi.spyOn(WorkClock.prototype, 'lend'));
    let open = (): void => undefined;
    const gate = new Promise<void>((resolve) => (open = resolve));
    undone(vi.spyOn(first, 'pace')).mockReturnValue(gate);
    undone(vi.spyOn(second, 'pace')).mockReturnValue(gate);
    const backlog = times(5, () => screen(staff('first')));
    await vi.waitFor(() => expect(run).toHaveBeenCalledTimes(5), patiently);
    const late = screen(staff('second'));
    await vi.waitFor(() => expect(run).toHaveBeenCalledTimes(6), patiently);
    lend.mockClear();
    open();
    await Promise.all([backlog, late]);
    expect(lend.mock.calls.findIndex(([payer]) => payer === second)).toBe(1);
  });

  it('that is stuck in the database leaves a connection for the next caller', async () => {
    const blocker = new pg.Client(connectionTo(service.databaseUrl));
    await blocker.connect();
    onTestFinished(() => blocker.end());
    await blocker.query('BEGIN; LOCK denial_tallies');
    const stuckShare = await shareOf(staff('stuck'));
    const stuck = times(4, () => service.call(staff('stuck'), 'GET', '/v1/denials?rule=min'));
    await vi.waitFor(() => expect(stuckShare.loans).toBe(2), patiently);
    expect((await service.call(staff('other'), 'GET', '/v1/audit/entries?limit=3')).status).toBe(200);
    expect(stuckShare.loans).toBe(2);
    await blocker.query('ROLLBACK');
    expect((await stuck).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  });
});
