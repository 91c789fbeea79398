import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, inject, it } from 'vitest';
import { WriteProbe } from '../../../../src/store/postgres/write-probe.js';
import { createTestDatabase, query } from '../../../support/database.js';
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

it('is not ready on a read-only database, before any write has failed', async () => {
  const name = new URL(database.url).pathname.slice(1);
  const alter = (change) => query(inject('clusterUrl'), `ALTER DATABASE ${name} ${change}`);
  await alter('SET default_transaction_read_only = on');
  try {
    for (const socket of sockets) socket.destroy();
    await expect
      .poll(async () => (await probe('/readyz')).body.detail, { timeout: 10_000 })
      .toContain('read-only');
  } finally {
    await alter('RESET ALL');
  }
});

it('is not ready while writes find no room, and is again with no write to show it', async () => {
  await query(
    database.url,
    `CREATE FUNCTION public.full() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
     CREATE TRIGGER no_room BEFORE INSERT ON log_rows EXECUTE FUNCTION public.full()`,
  );
  try {
    const afterProposal = async () => {
      await service.propose(service.agent('alice'), 'payment.create', {});
      return (await probe('/readyz')).body.detail;
    };
    await expect.poll(afterProposal, { timeout: 10_000 }).toContain('full');
  } finally {
    await query(database.url, 'DROP FUNCTION public.full CASCADE');
  }
});

it('asks for new room on the disk, and takes a limit on temporary files for no fault', async () => {
  const probeWith = async (settings) => {
    const notices = [];
    const pool = new pg.Pool({
      connectionString: database.url,
      options: `-c search_path=countersign ${settings}`,
    });
    pool.on('connect', (client) => client.on('notice', ({ message }) => notices.push(message)));
    await new WriteProbe(pool).check().finally(() => pool.end());
    return notices.join();
  };
  expect(await probeWith('-c log_temp_files=0 -c client_min_messages=log')).toContain('temporary file');
  expect(await probeWith('-c temp_file_limit=0')).toBe('');
});
