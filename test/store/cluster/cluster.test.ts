import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../../src/store/cluster/cluster.js';
import { Server } from '../../../src/store/cluster/server.js';
import { query } from '../../support/database.js';

const privateParent = mkdtempSync(join(tmpdir(), 'countersign-cluster-'));
const dataDir = join(privateParent, `my "données" $HOME データ ${'long'.repeat(40)}`);
const lockFile = join(dataDir, 'postgres/postmaster.pid');

afterAll(() => rmSync(privateParent, { recursive: true }));

async function start() {
  const cluster = await startCluster(dataDir);
  onTestFinished(() => cluster.stop());
  return cluster;
}

const serverPid = () => parseInt(readFileSync(lockFile, 'utf8'));
const modeOf = (path) => statSync(path).mode & 0o777;

test('services that start at once share one cluster, and the last one out stops it', async () => {
  const [first, second] = await Promise.all([start(), start()]);
  await query(first.url, 'CREATE TABLE shared AS SELECT 1 AS one');
  await first.stop();
  expect(await query(second.url, 'TABLE shared')).toEqual([{ one: 1 }]);
  await second.stop();
  expect(existsSync(lockFile)).toBe(false);
});

test('it is durable, private, and keeps values out of its log', async () => {
  const { url } = await start();
  expect(
    await query(
      url,
      `SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS addresses,
              current_setting('server_encoding') AS encoding`,
    ),
  ).toEqual([{ fsync: 'on', addresses: '', encoding: 'UTF8' }]);
  const socketDir = new URL(url).searchParams.get('host');
  expect([privateParent, dataDir, socketDir].map(modeOf)).toEqual([0o700, 0o700, 0o700]);

  await expect(query(url, "SELECT 'raw value'::int")).rejects.toThrow('raw value');
  expect(readFileSync(join(dataDir, 'postgres.log'), 'utf8')).not.toContain('raw value');
});

test('a service may arrive while the last one is leaving', async () => {
  let cluster = await start();
  for (let round = 0; round < 3; round++) {
    [, cluster] = await Promise.all([cluster.stop(), start()]);
    expect(await query(cluster.url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  }
});

test('the cluster of a killed service is adopted, and then stopped', async () => {
  const script = `
    const { startCluster } = await import('./dist/store/cluster/cluster.js');
    await startCluster(process.argv[1]);
    console.log('started');`;
  const service = spawn(process.execPath, ['--input-type=module', '-e', script, dataDir]);
  await once(service.stdout, 'data');
  const pid = serverPid();
  service.kill('SIGKILL');
  await once(service, 'exit');

  const cluster = await start();
  expect(serverPid()).toBe(pid);
  await cluster.stop();
  expect(existsSync(lockFile)).toBe(false);
});

test('a server that is killed comes back with what it had committed', async () => {
  const { url } = await start();
  await query(url, 'CREATE TABLE kept AS SELECT 1 AS one');
  const pid = serverPid();
  process.kill(pid, 'SIGKILL');
  await expect.poll(serverPid, { timeout: 30_000 }).not.toBe(pid);
  await expect.poll(() => query(url, 'TABLE kept'), { timeout: 30_000 }).toEqual([{ one: 1 }]);
});

test('a folder from a version that is not installed names that version', async () => {
  const other = join(privateParent, 'other');
  mkdirSync(join(other, 'postgres'), { recursive: true });
  writeFileSync(join(other, 'postgres/PG_VERSION'), '99\n');
  await expect(startCluster(other)).rejects.toThrow('made by PostgreSQL 99');
});

test.each([
  ['could not write lock file "postmaster.pid": No space left on device', /disk is full[^\n]*remove nothing/],
  ['lock file "postmaster.pid" already exists', /If none does, remove \S*postmaster.pid/],
])('a start that fails with `%s` gives its remedy', (line, remedy) => {
  const other = mkdtempSync(join(privateParent, 'failed-'));
  mkdirSync(join(other, 'postgres'));
  writeFileSync(join(other, 'postgres.log'), `FATAL:  ${line}\n`);
  expect(new Server(other).failure('did not start').message).toMatch(remedy);
});

const socketDirOf = (url) => new URL(url).searchParams.get('host');

test('a server whose socket is cleaned away comes back by itself', async () => {
  const { url } = await start();
  rmSync(socketDirOf(url), { recursive: true });
  await expect.poll(() => query(url, 'TABLE kept'), { timeout: 30_000 }).toEqual([{ one: 1 }]);
});

/** Leaves a server running that no service uses. Returns its URL. */
function abandon() {
  const script = `
    const { startCluster } = await import('./dist/store/cluster/cluster.js');
    console.log((await startCluster(process.argv[1])).url);
    process.exit();`;
  return execFileSync(process.execPath, ['--input-type=module', '-e', script, dataDir], { encoding: 'utf8' });
}

test('so does one that lost it while no service was running', async () => {
  rmSync(socketDirOf(abandon()), { recursive: true });
  expect(await query((await start()).url, 'TABLE kept')).toEqual([{ one: 1 }]);
});

const logPath = join(dataDir, 'postgres.log');

// Left alone, PostgreSQL notices within a minute, and stops without a checkpoint.
test.each([
  ['deleted', () => rmSync(lockFile)],
  ['emptied', () => writeFileSync(lockFile, '')],
])('a server whose postmaster.pid is %s is stopped cleanly by the next start', async (_, damage) => {
  abandon();
  writeFileSync(logPath, '');
  damage();
  expect(await query((await start()).url, 'TABLE kept')).toEqual([{ one: 1 }]);
  expect(readFileSync(logPath, 'utf8')).toContain('fast shutdown request');
  expect(readFileSync(logPath, 'utf8')).not.toContain('automatic recovery');
});

test('so is one that loses it under a running service, which starts it again', async () => {
  const { url } = await start();
  writeFileSync(logPath, '');
  rmSync(lockFile);
  await expect.poll(serverPid, { timeout: 30_000 }).toBeGreaterThan(0);
  await expect.poll(() => query(url, 'TABLE kept'), { timeout: 30_000 }).toEqual([{ one: 1 }]);
  expect(readFileSync(logPath, 'utf8')).toContain('fast shutdown request');
});

test('the last service stops its server even without postmaster.pid', async () => {
  const cluster = await start();
  writeFileSync(logPath, '');
  rmSync(lockFile);
  await cluster.stop();
  await expect.poll(() => readFileSync(logPath, 'utf8'), { timeout: 30_000 }).toContain('is shut down');
});

test.each(['names a process that is no server', 'is empty'])(
  'a lock file that %s does not stop the start',
  async (kind) => {
    const cluster = await start();
    const [, ...rest] = readFileSync(lockFile, 'utf8').split('\n');
    await cluster.stop();
    const { uid, gid } = statSync(dirname(lockFile));
    const bystander = spawn('sleep', ['90'], { uid, gid, cwd: '/' });
    onTestFinished(() => void bystander.kill());
    mkdirSync(socketDirOf(cluster.url), { recursive: true, mode: 0o700 });
    for (const path of [lockFile, join(socketDirOf(cluster.url), '.s.PGSQL.5432.lock')]) {
      writeFileSync(path, kind === 'is empty' ? '' : [bystander.pid, ...rest].join('\n'));
      chownSync(path, uid, gid);
      utimesSync(path, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
    }
    expect(await query((await start()).url, 'TABLE kept')).toEqual([{ one: 1 }]);
    expect([bystander.exitCode, bystander.signalCode]).toEqual([null, null]);
  },
);
