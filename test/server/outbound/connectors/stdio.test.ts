import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, vi } from 'vitest';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import { listMcpTools } from '../../../../src/server/outbound/connectors/mcp-tools.js';
import { senderFor } from './sender.js';

const standIn = [process.execPath, fileURLToPath(new URL('stdio-server.js', import.meta.url))];
const node = (script: string) => [process.execPath, '--input-type=module', '-e', script];
const envFor = (command: string[]) => ({ COUNTERSIGN_CONNECTOR_OTHER_COMMAND: JSON.stringify(command) });

function start({ command = standIn, env = {}, timeout = '20s' } = {}) {
  const op = { tool: 'act', input: { do: 'string', n: { type: 'decimal', optional: true } } };
  const send = senderFor({ type: 'mcp', timeout, operations: { op } }, { ...envFor(command), ...env });
  async function ask(act: string) {
    const delivery = await send({ do: act });
    return JSON.parse(stringifyJson(delivery.kind === 'succeeded' ? delivery.body : delivery));
  }
  return { send, ask };
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // An orphan stays listed until it is reaped, which a container's first process may never do.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

describe('an MCP server over stdio', () => {
  it('keeps numbers exact, serves calls side by side from one process, and has its pings answered', async () => {
    const { send, ask } = start();
    const numbers = ['9007199254740993', '0.123456789012345678', '7'];
    const replies = await Promise.all(numbers.map((n) => send({ do: 'echo', n })));
    expect(replies.map((reply) => reply.kind === 'succeeded' && stringifyJson(reply.body))).toEqual(
      numbers.map((n) => `{"n":${n}}`),
    );
    expect((await ask('describe')).pid).toBe((await ask('describe')).pid);
    expect(await ask('ping')).toEqual({ pong: true });
  });

  it.each([
    ['ROOT, API_TOKEN', { ROOT: '/srv/files', API_TOKEN: '[secret]' }],
    ['{"DB": "postgres://app:hunter22@db/x"}', { DB: 'postgres://app:[secret]@db/x' }],
  ])('gets only the variables in %s, and cannot echo a credential', async (named, expected) => {
    const env = { ROOT: '/srv/files', API_TOKEN: 'tok-12345678', OTHER: 'x', PATH: '/bin' };
    const { ask } = start({ env: { ...env, COUNTERSIGN_CONNECTOR_OTHER_ENV: named } });
    expect((await ask('describe')).env).toEqual({ PATH: '/bin', ...expected });
  });

  it('cannot echo a credential from its command', async () => {
    const { ask } = start({
      command: [...standIn, '--root', '/srv/files', '--api-key', 'key-1234', '--token=tok-5678'],
    });
    expect((await ask('describe')).args).toEqual([
      '--root',
      '/srv/files',
      '--api-key',
      '[secret]',
      '--token=[secret]',
    ]);
  });

  it('goes on after an answer that is too large or ambiguous', async () => {
    const { ask } = start();
    const { pid } = await ask('describe');
    expect(await ask('flood')).toEqual({ kind: 'uncertain', cause: 'too_large' });
    expect(await ask('repeat')).toEqual({ kind: 'uncertain', cause: 'unreadable' });
    expect(await ask('describe')).toMatchObject({ pid });
  });

  it('is told to stop a call whose time is up', async () => {
    const { ask } = start({ timeout: '1s' });
    await vi.waitUntil(async () => (await ask('describe')).pid, { timeout: 15_000 });
    expect(await ask('hang')).toEqual({ kind: 'uncertain', cause: 'timeout' });
    expect((await ask('describe')).cancelled).toHaveLength(1);
  });

  it('may have acted before it died, takes its children with it, and is started again', async () => {
    const { ask, send } = start();
    const [{ pid }, child] = [await ask('describe'), await ask('spawn')];
    expect(await ask('crash')).toEqual({ kind: 'uncertain', cause: 'connection_lost' });
    expect([pid, undefined]).not.toContain((await ask('describe')).pid);
    await expect.poll(() => isRunning(child.pid)).toBe(false);
    expect(send.endings).toEqual(['exit code 3']);
  });

  it('stops with the service, and so do its children', async () => {
    const { ask, send } = start();
    const pids = [(await ask('describe')).pid, (await ask('spawn')).pid];
    expect(pids.map(isRunning)).toEqual([true, true]);
    await send.close();
    await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
    expect(await ask('describe')).toMatchObject({ kind: 'not_sent' });
  });

  it('is tried ever less often while it cannot start', async () => {
    const { ask, send } = start({ command: ['/no/such/program'], timeout: '1s' });
    for (let call = 0; call < 30; call++)
      expect(await ask('describe')).toMatchObject({ kind: 'not_sent', cause: 'process' });
    expect(new Set(send.endings)).toEqual(new Set(['ENOENT']));
    expect(send.endings.length).toBeLessThan(8);
  });

  it('may speak only the current revision', async () => {
    const { ask } = start({
      command: node(`
        import { Server } from '@modelcontextprotocol/server';
        import { serveStdio } from '@modelcontextprotocol/server/stdio';
        serveStdio(() => {
          const server = new Server({ name: 'new', version: '1' }, { capabilities: { tools: {} } });
          server.setRequestHandler('tools/call', () => ({ content: [{ type: 'text', text: 'Done.' }] }));
          return server;
        }, { legacy: 'reject' });`),
    });
    expect(await ask('any')).toEqual({ text: 'Done.' });
  });
});

describe('listing tools', () => {
  it('reads every page', async () => {
    expect(stringifyJson(await listMcpTools('other', envFor(standIn)))).toBe('[{"name":"a"},{"name":"b"}]');
  });

  it('says why it cannot', async () => {
    await expect(listMcpTools('other', {})).rejects.toThrow('COUNTERSIGN_CONNECTOR_OTHER_COMMAND');
    const failing = envFor(node('console.error("No such folder."); process.exit(2)'));
    await expect(listMcpTools('other', failing)).rejects.toThrow('exit code 2.\nNo such folder.');
  });
});
