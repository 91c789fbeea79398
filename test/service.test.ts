import { once } from 'node:events';
import { connect } from 'node:net';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { startTestService } from './support/service.js';

async function start() {
  const service = await startTestService();
  onTestFinished(service.close);
  return service;
}

async function open(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  let received = '';
  socket.on('data', (bytes) => (received += String(bytes)));
  await once(socket, 'connect');
  return { socket, answer: once(socket, 'close').then(() => received) };
}

it('on shutdown drops idle connections, fails readiness, and commits and answers what is under way', async () => {
  const service = await start();
  const blocker = new pg.Client(service.databaseUrl);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE log_head IN EXCLUSIVE MODE');

  const [unused, idle, late] = await Promise.all([open(service.url), open(service.url), open(service.url)]);
  late.socket.write('GET /readyz HTTP/1.1\r\nhost: test\r\n');
  idle.socket.write('GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n');
  await once(idle.socket, 'data');
  const proposed = service.propose(service.token('office', ['backoffice']), 'quote.create', {
    customer: 'a',
    cap: 1,
  });
  const waiting =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  await expect.poll(() => service.sql(waiting), { timeout: 5_000 }).toHaveLength(1);

  const stopped = service.stop();
  await Promise.all([unused.answer, idle.answer]);
  late.socket.write('\r\n');
  expect(await late.answer).toMatch(/^HTTP\/1.1 503 .*"code":"shutting_down"/s);

  await blocker.end();
  const reply = await proposed;
  await stopped;
  expect([reply.status, reply.headers.get('connection')]).toEqual([200, 'close']);
  expect(await service.sql('SELECT id FROM records')).toEqual([{ id: reply.body.records[0]?.id }]);
  expect(service.logs()).not.toContain('did not finish in time');
});

it('leaves no connection behind when it cannot start', async () => {
  const first = await start();
  await first.stop();
  const env = { COUNTERSIGN_MASTER_KEY: Buffer.alloc(32, 'other').toString('base64') };
  await expect(startTestService({ databaseUrl: first.databaseUrl, env })).rejects.toThrow(/key/i);
  const connections =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'";
  await expect.poll(() => first.sql(connections), { timeout: 3_000 }).toHaveLength(1);
});
