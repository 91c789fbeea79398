import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { loadContract } from '../../../../src/cli/contract-folder.js';
import { maxBodyBytes } from '../../../../src/server/platform/limits.js';
import { Bridge } from '../../../../src/cli/commands/mcp/bridge.js';
import { tokenSource } from '../../../../src/cli/commands/mcp/token-source.js';
import { startService, type Service } from '../../../../src/service.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { createTestDatabase } from '../../../support/database.js';
import { mainScript } from '../../../support/mcp-clients.js';
import { testMasterKey } from '../../../support/service.js';

const contract = `
roles: { agent: { kind: agent, grants: { note.create: true, note.read: true } } }
entities: { note: { fields: { count: { type: integer } } } }
`;
const create = (args: string) =>
  `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"note_create","arguments":${args}},"id":7}`;

let data: string;
let service: Service;
let url: URL;
const local = () => ({ sub: 'alice', role: ['agent'], data });

beforeAll(async () => {
  data = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  await writeFile(join(data, 'contract.yaml'), contract);
  const settings = readSettings({
    DATABASE_URL: (await createTestDatabase()).url,
    COUNTERSIGN_MASTER_KEY: testMasterKey,
    COUNTERSIGN_LOG_LEVEL: 'silent',
  });
  service = await startService({
    contract: await loadContract(data),
    dataDir: data,
    host: '127.0.0.1',
    port: 0,
    settings,
  });
  url = new URL('/mcp', service.url);
});
afterAll(async () => {
  await service.close();
  await rm(data, { recursive: true });
});

async function relay(chunks: (string | Buffer)[], token = tokenSource(url, local(), {})) {
  const sent: unknown[] = [];
  const bridge = new Bridge({
    url,
    token,
    send: (line) => sent.push(JSON.parse(line)),
    warn: () => undefined,
  });
  await bridge.run(Readable.from(chunks.map((chunk) => Buffer.from(chunk))));
  return sent;
}

describe('countersign mcp', () => {
  it('signs a local token, alters no number and prints only protocol', async () => {
    const args = ['mcp', '--url', url.href, '--sub', 'alice', '--role', 'agent', '--data', data];
    const child = spawn(process.execPath, [mainScript, ...args], { env: {} });
    child.stdin.end(
      `{"jsonrpc":"2.0","method":"notifications/initialized"}\r\n\r\n${create('{"count":9007199254740993}')}\r\n`,
    );
    const [output, exit] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    expect(exit).toEqual([0, null]);
    expect(JSON.parse(output)).toMatchObject({ id: 7, result: { isError: false } });
    expect(output).toContain('"data":{"count":9007199254740993}');
  });

  it('joins a line that arrives in pieces', async () => {
    const line = create('{"count":1}');
    expect(
      await relay([line.slice(0, 9), `${line.slice(9)}\n${line.slice(0, 9)}`, line.slice(9)]),
    ).toMatchObject([{ result: { isError: false } }, { result: { isError: false } }]);
  });

  it.each([
    ['a duplicate key', create('{"count":1,"count":2}'), 7, 'repeated'],
    ['another encoding', Buffer.from(create('{"é":1}'), 'latin1'), 7, 'UTF-8'],
    ['a long line', create(`{"x":"${'x'.repeat(maxBodyBytes)}"}`), 7, 'at most'],
    ['what is not JSON', 'hello', null, 'JSON-RPC'],
  ])('answers %s with an error', async (_, line, id, cause) => {
    expect(await relay([line])).toMatchObject([
      { id, error: { message: expect.stringContaining(cause) as string } },
    ]);
  });

  it('relays the answer to a batch of one', async () => {
    expect((await relay([`[${create('{"count":1}')}]`])).flat()).toMatchObject([
      { id: 7, result: { isError: false } },
    ]);
  });

  it('does not answer a cancelled request', async () => {
    const cancel = '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}';
    expect(await relay([`${create('{"count":1}')}\n${cancel}\n`])).toEqual([]);
  });

  it('reads a token file anew for each request', async () => {
    const tokenFile = join(data, 'token');
    const token = tokenSource(url, { tokenFile, data }, {});
    await writeFile(tokenFile, 'a.b.c');
    expect(JSON.stringify(await relay([create('{"count":1}')], token))).toContain('answered 401');
    await writeFile(tokenFile, `\uFEFF${await tokenSource(url, local(), {})()}\r\n`);
    expect(await relay([create('{"count":1}')], token)).toMatchObject([{ result: { isError: false } }]);
  });

  it('renews a local token before it expires', async () => {
    const token = tokenSource(url, local(), {});
    const { exp = 0 } = decodeJwt(await token());
    vi.useFakeTimers({ toFake: ['Date'], now: exp * 1000 - 1000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(decodeJwt(await token()).exp).toBeGreaterThan(exp + 60);
  });

  it('says what is missing for a token', async () => {
    expect(() => tokenSource(url, { data }, {})).toThrow('COUNTERSIGN_TOKEN');
    expect(() => tokenSource(url, { data, sub: 'alice' }, {})).toThrow('--role');
    expect(() => tokenSource(new URL('https://countersign.example'), local(), {})).toThrow('loopback');
    await expect(tokenSource(url, { ...local(), data: join(data, 'none') }, {})()).rejects.toThrow('--data');
  });
});
