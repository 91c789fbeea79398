import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { version } from '../../../src/server/platform/version.js';
import { cliPath, spawnServe } from '../../support/serve.js';
import { paymentsFolder } from '../../support/service.js';

const run = promisify(execFile);
let root: string;

beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'countersign-serve-'));
});
afterAll(() => rm(root, { recursive: true, force: true }));

function serve(dataDir: string, ...args: string[]) {
  const child = spawnServe(['--data', dataDir, '--port', '0', ...args]);
  onTestFinished(async () => void (await child.kill('SIGTERM')));
  return child;
}

async function clusterRuns(dataDir: string) {
  const files = await readdir(dataDir, { recursive: true }).catch(() => []);
  return files.some((file) => file.endsWith('postmaster.pid'));
}

describe('countersign', () => {
  it('prints its version', async () => {
    expect((await run(process.execPath, [cliPath, '--version'])).stdout).toBe(`${version}\n`);
  });
});

describe('countersign serve', () => {
  it('asks for a contract, prints commands that work, and keeps the contract for the next start', async () => {
    const dataDir = join(root, "zoë's data");
    const empty = serve(dataDir);
    expect(await empty.exited).toBe(1);
    expect(empty.stderr()).toContain('--contracts');
    expect(await clusterRuns(dataDir)).toBe(false);

    const first = serve(dataDir, '--contracts', paymentsFolder);
    expect(await first.listening()).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(await clusterRuns(dataDir)).toBe(true);
    const getToken = /TOKEN=.*/.exec(first.stdout())?.[0].replace('npx countersign', '"$0" "$1"') ?? '';
    const { stdout: token } = await run('sh', [
      '-c',
      `${getToken}; printf %s "$TOKEN"`,
      process.execPath,
      cliPath,
    ]);
    expect(await first.kill('SIGINT')).toBe(0);
    expect(await clusterRuns(dataDir)).toBe(false);

    const url = await serve(dataDir).listening();
    const actions = await fetch(`${url}/v1/actions`, { headers: { authorization: `Bearer ${token}` } });
    expect(await actions.text()).toContain('payment.create');
  });

  it('stops its database when it is told to stop while starting', async () => {
    const dataDir = join(root, 'interrupted');
    const child = serve(dataDir, '--contracts', paymentsFolder);
    await expect.poll(() => clusterRuns(dataDir), { interval: 10, timeout: 60_000 }).toBe(true);
    expect(await child.kill('SIGTERM')).toBe(0);
    expect(await clusterRuns(dataDir)).toBe(false);
  });

  it('never serves a contract with errors', async () => {
    const folder = await mkdtemp(join(root, 'contract-'));
    await writeFile(join(folder, 'broken.yaml'), 'entitees: {}\n');
    const child = serve(join(root, 'unused'), '--contracts', folder);
    expect(await child.exited).toBe(1);
    expect(child.stderr()).toContain('broken.yaml:1:1');
    expect(existsSync(join(root, 'unused'))).toBe(false);
  });

  it('names a port that is in use, before it starts a database', async () => {
    const other = createServer();
    await once(other.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void other.close());
    const port = String((other.address() as AddressInfo).port);
    const child = serve(join(root, 'unused'), '--contracts', paymentsFolder, '--port', port);
    expect(await child.exited).toBe(1);
    expect(child.stderr()).toMatch(new RegExp(`^Port ${port} on 127.0.0.1 is already in use.*--port.\n$`));
    expect(existsSync(join(root, 'unused'))).toBe(false);
  });

  it.each([
    ['--port', '70000'],
    ['--port', 'http'],
    ['--host', ''],
  ])('refuses %s %j', async (option, value) => {
    const child = serve(join(root, 'unused'), option, value);
    expect(await child.exited).toBe(1);
    expect(child.stderr()).toContain(option);
  });
});
