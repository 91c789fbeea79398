import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { loadContract } from '../../../../src/cli/contract-folder.js';
import { withDemoService } from '../../../../src/cli/commands/demo/demo-service.js';
import { tellStory } from '../../../../src/cli/commands/demo/story.js';
import { cliPath, neutralEnv } from '../../../support/serve.js';
import { paymentsFolder } from '../../../support/service.js';

let folder;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'countersign-test-'));
});
afterEach(() => rm(folder, { recursive: true, force: true }));

/** `folder` is both its working and its temporary folder, so whatever it leaves behind shows there. */
function runDemo(args, env = {}) {
  const child = spawn(process.execPath, [cliPath, 'demo', ...args], {
    cwd: folder,
    env: { ...neutralEnv, TMPDIR: folder, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  return { child, output, exitCode: once(child, 'close').then(([code]) => code) };
}

it('narrates the story, whatever the environment says, and leaves nothing behind', async () => {
  const unusable = { DATABASE_URL: 'unusable', COUNTERSIGN_ISSUER: 'unusable', COUNTERSIGN_MASTER_KEY: 'x' };
  const { output, exitCode } = runDemo([], unusable);

  expect(await exitCode, output.stderr).toBe(0);
  expect(output.stderr).toBe('');
  expect(output.stdout).toContain('50 allowed, 150 denied');
  expect(output.stdout).toContain('202 pending');
  expect(output.stdout).toContain('deny (authz, frozen)');
  expect(output.stdout).toMatch(/recipient +a tool result or a document/);
  expect(output.stdout).toContain('Warning: recipient is nearly, but not,');
  expect(output.stdout).toMatch(/alice@example\.com .* param_binding +assert +amount +deny/);
  expect(output.stdout).toMatch(/17 contacts left[^]*Decisions undone: 24[^]*Alice has 40 contacts/);
  expect(await readdir(folder)).toEqual([]);
});

it('prints every request and answer with --json', async () => {
  const { output, exitCode } = runDemo(['--json']);
  expect(await exitCode, output.stderr).toBe(0);

  const { ok, scenes } = JSON.parse(output.stdout);
  expect(ok).toBe(true);
  expect(scenes.find(({ title }) => title === 'The hijack').exchanges).toMatchObject([
    {
      route: 'POST /v1/proposals',
      body: { input: { amount: 50000 } },
      status: 403,
      answer: { outcome: 'denied' },
    },
  ]);
});

it('stops its database and cleans up on Ctrl-C', async () => {
  const { child, output, exitCode } = runDemo([]);
  const lockFile = async () => {
    const dataDir = (await readdir(folder)).find((name) => name.startsWith('countersign-demo-'));
    return readFile(join(folder, dataDir, 'postgres', 'postmaster.pid'), 'utf8');
  };
  await expect.poll(lockFile, { timeout: 50_000, interval: 10 }).toContain('ready');
  const [, , , , socketDir] = (await lockFile()).split('\n');
  child.kill('SIGINT');

  expect(await exitCode, output.stderr).toBe(130);
  expect(await readdir(folder)).toEqual([]);
  expect(existsSync(socketDir)).toBe(false);
});

it('stops at the scene that a weaker contract gets wrong', async () => {
  const contract = await readFile(join(paymentsFolder, 'payments.yaml'), 'utf8');
  await writeFile(join(folder, 'weaker.yaml'), contract.replace('draws_down: quote.cap', ''));
  const scenes = await withDemoService(await loadContract(folder), new AbortController().signal, (stage) =>
    tellStory(stage, () => undefined),
  );
  expect(scenes.at(-1)).toMatchObject({ title: 'The race', asTold: false });
});
