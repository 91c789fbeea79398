import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withClient } from '../../../src/store/postgres/connection.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { createTestDatabase, query } from '../../support/database.js';
import { startTestService } from '../../support/service.js';

const pgbouncer = [...process.env.PATH.split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find((path) => existsSync(path));
if (!pgbouncer) console.warn('The tests of poolers and of sslmode are skipped: pgbouncer is not installed.');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** In front of a new database, with a self-signed certificate for localhost that `settings` may put to use. */
async function startPooler(...settings) {
  const { host, user, database } = new pg.Client((await createTestDatabase()).url);
  const folder = mkdtempSync(join(tmpdir(), 'countersign-pooler-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert';
  execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
  const port = await freePort();
  writeFileSync(join(folder, 'users'), `"${user}" ""\n`);
  const lines = [
    '[databases]',
    `* = host=${host}`,
    '[pgbouncer]',
    'listen_addr=127.0.0.1',
    `listen_port=${port}`,
  ];
  lines.push('unix_socket_dir=', 'auth_type=trust', 'auth_file=users');
  lines.push('client_tls_key_file=key', 'client_tls_cert_file=cert', ...settings, '');
  writeFileSync(join(folder, 'ini'), lines.join('\n'));
  // Only the cluster's own account can reach its socket.
  const { uid, gid } = statSync(host);
  for (const name of ['', 'key', 'cert', 'users', 'ini']) chownSync(join(folder, name), uid, gid);
  const child = spawn(pgbouncer, ['ini'], { cwd: folder, uid, gid, stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await expect.poll(() => log, { timeout: 20_000 }).toContain('process up');
  return { url: `postgres://${user}@127.0.0.1:${port}/${database}`, certificate: join(folder, 'cert') };
}

describe.skipIf(!pgbouncer)('behind PgBouncer', () => {
  test('in session mode, with its defaults, the service writes and reads', async () => {
    const service = await startTestService({ databaseUrl: (await startPooler()).url });
    onTestFinished(() => service.close());
    const office = service.token('office', 'backoffice');
    const quote = () => service.propose(office, 'quote.create', { customer: 'alice', cap: 1 });
    const replies = await Promise.all(Array.from({ length: 20 }, quote));
    expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 200));
    expect((await service.call(office, 'GET', '/v1/records/quote')).body.items).toHaveLength(20);
    expect((await service.call(null, 'GET', '/readyz')).status).toBe(200);
  });

  test.each([
    ['pool_mode=transaction', 'default_pool_size=1'],
    ['pool_mode=transaction', 'server_round_robin=0'],
    ['pool_mode=transaction', 'server_round_robin=1'],
    ['pool_mode=statement', 'server_round_robin=0'],
  ])('%s with %s is refused by name, and no shared session is changed', async (...settings) => {
    const { url } = await startPooler(...settings);
    const pool = new pg.Pool({ connectionString: url });
    onTestFinished(() => pool.end());
    const timeouts = () =>
      Promise.all(
        [1, 2, 3].map(() => pool.query("SELECT current_setting('statement_timeout') AS ms, pg_sleep(0.1)")),
      );
    await timeouts();
    await expect(openDatabase({ url })).rejects.toThrow('pooler in transaction mode');
    expect((await timeouts()).map(({ rows }) => rows[0].ms)).toEqual(['0', '0', '0']);
  });

  test('options in the URL get a remedy', async () => {
    const { url } = await startPooler();
    await expect(query(url, 'SELECT')).rejects.toThrow('unsupported startup parameter');
    await expect(openDatabase({ url: `${url}?options=-cjit%3Doff` })).rejects.toThrow('COUNTERSIGN_SCHEMA');
  });
});

describe.skipIf(!pgbouncer)('sslmode', () => {
  const outcome = (url) =>
    withClient('DATABASE_URL', url, async (client) =>
      client.connection.stream.encrypted ? 'TLS' : 'plain',
    ).catch((error) => error.message);

  test('on a server that takes only TLS, with a certificate of its own', async () => {
    const { url, certificate } = await startPooler('client_tls_sslmode=require');
    const other = (await startPooler()).certificate;
    for (const [parameters, expected] of [
      ['', /^TLS$/],
      ['sslmode=allow', /^TLS$/],
      ['sslmode=prefer', /^TLS$/],
      ['sslmode=require', /^TLS$/],
      [`sslmode=verify-ca&sslrootcert=${certificate}`, /^TLS$/],
      [`sslmode=require&sslrootcert=${other}`, /Set sslrootcert/],
      [`sslmode=verify-full&sslrootcert=${certificate}`, /host name that is in the certificate/],
      ['sslmode=verify-full', /Set sslrootcert/],
      ['sslmode=verify-ca', /Set sslrootcert/],
      ['sslrootcert=system', /Set sslrootcert/],
      ['ssl=true', /Set sslrootcert/],
      ['sslmode=disable', /set sslmode=verify-full/],
      ['sslmode=requre', /must be disable, allow/],
    ])
      expect(await outcome(`${url}?${parameters}`), parameters).toMatch(expected);
    const named = url.replace('127.0.0.1', 'localhost');
    expect(await outcome(`${named}?sslmode=verify-full&sslrootcert=${certificate}`)).toBe('TLS');
  });

  test('on a server without TLS', async () => {
    const { url } = await startPooler();
    for (const parameters of ['', 'sslmode=disable', 'sslmode=allow', 'sslmode=prefer'])
      expect(await outcome(`${url}?${parameters}`)).toBe('plain');
    for (const mode of ['require', 'verify-ca', 'verify-full'])
      expect(await outcome(`${url}?sslmode=${mode}`)).toContain('set sslmode=disable');
  });
});
