import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { createTestDatabase } from '../../../support/database.js';
import { startTestService, type TestService } from '../../../support/service.js';

const sockets = new Set<Socket>();
let database: Awaited<ReturnType<typeof createTestDatabase>>;
let service: TestService;
let relayPort: number;

/** Stands between the service and its database, so that a test can cut the line. */
const relay = createServer((near) => {
  const { host, port } = new pg.Client(database.url);
  const far = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${String(port)}`) : connect(port, host);
  for (const socket of [near, far]) {
    sockets.add(socket.on('error', () => undefined).on('close', () => sockets.delete(socket)));
  }
  near.pipe(far).pipe(near);
});

function cut() {
  relay.close();
  for (const socket of sockets) socket.destroy();
}

const probe = (path: string) => service.call(null, 'GET', path);

beforeAll(async () => {
  database = await createTestDatabase();
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  relayPort = (relay.address() as AddressInfo).port;
  const { user = '', password, database: name = '' } = new pg.Client(database.url);
  const login = [user, password ?? ''].map(encodeURIComponent).join(':');
  service = await startTestService({
    databaseUrl: `postgresql://${login}@127.0.0.1:${String(relayPort)}/${name}`,
  });
});

afterEach(async () => {
  if (!relay.listening) await once(relay.listen(relayPort, '127.0.0.1'), 'listening');
  for (const socket of sockets) socket.resume();
  await expect.poll(async () => (await probe('/readyz')).status, { timeout: 10_000 }).toBe(200);
});

afterAll(async () => {
  await service.close();
  cut();
});

it('is ready with the contract that decides', async () => {
  const { body } = await service.propose(service.agent('alice'), 'payment.create', {});
  expect((await probe('/readyz')).body).toEqual({ status: 'ready', contract: body.contract });
});

it('stays alive without its database, and answers 503 wherever it needs it', async () => {
  const office = service.token('office', ['backoffice']);
  const auditor = service.token('carol', ['auditor'], { client_id: 'console' });
  cut();
  const replies = [
    await probe('/readyz'),
    await service.propose(office, 'quote.create', { customer: 'alice', cap: 1 }),
    await service.call(office, 'GET', '/v1/records/quote'),
    await service.call(office, 'GET', '/v1/changes'),
    await service.call(auditor, 'GET', '/v1/denials'),
  ];
  expect(replies.map(({ status, headers }) => [status, headers.get('retry-after')])).toEqual(
    replies.map(() => [503, '1']),
  );
  expect((await probe('/healthz')).body).toEqual({ status: 'ok' });
  expect((await probe('/metrics')).text).toMatch(/^countersign_batch_failures_total [1-9]/m);
});

it('is not ready while its database is silent', async () => {
  for (const socket of sockets) socket.pause();
  expect((await probe('/readyz')).body).toMatchObject({ status: 503, code: 'database_unavailable' });
});
