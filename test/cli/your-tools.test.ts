import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { connectCommand } from '../../src/cli/commands/connect/command.js';
import { loadContract } from '../../src/cli/contract-folder.js';
import { runCommand } from '../support/command.js';
import { connectMcp } from '../support/mcp-clients.js';
import { startTestService } from '../support/service.js';

const root = await realpath(await mkdtemp(join(tmpdir(), 'countersign-tools-')));
const [data, out, graph] = ['data', 'contract', 'graph.jsonl'].map((name) => join(root, name));
const commandOf = (server, ...args) =>
  JSON.stringify([
    process.execPath,
    resolve(`node_modules/@modelcontextprotocol/${server}/dist/index.js`),
    ...args,
  ]);
const env = {
  COUNTERSIGN_CONNECTOR_FILES_COMMAND: commandOf('server-filesystem', data),
  COUNTERSIGN_CONNECTOR_MEMORY_COMMAND: commandOf('server-memory'),
  COUNTERSIGN_CONNECTOR_MEMORY_ENV: JSON.stringify({ MEMORY_FILE_PATH: graph }),
};
const memoryRules = `
roles: { scribe: { kind: agent, grants: { remember: true, memory_read_graph: true } } }
actions:
  remember:
    forward: memory.create_entities
    input:
      entities: { param_binding: { assert: "value.all(each, each.entityType == 'person')" } }
`;
const connect = (name, ...args) => runCommand(connectCommand(), 'mcp', name, '--out', out, ...args);
let said, service, alice, scribe;

beforeAll(async () => {
  for (const user of ['alice', 'bob']) {
    await mkdir(join(data, user), { recursive: true });
    await writeFile(join(data, user, 'a.txt'), `the diary of ${user}`);
  }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  said = await connect('files');
  await connect('memory');
  const [, rules] = /```yaml\n(.*?)```/s.exec(await readFile('docs/guides/your-tools.md', 'utf8'));
  await writeFile(join(out, 'rules.yaml'), rules.replaceAll('/data/', `${data}/`));
  await writeFile(join(out, 'memory-rules.yaml'), memoryRules);
  service = await startTestService({ contract: out, env });
  alice = await connectMcp('1.x', 'http', service.url, await service.agent('alice'));
  scribe = await connectMcp('1.x', 'http', service.url, await service.agent('alice', { roles: ['scribe'] }));
}, 120_000);

afterAll(async () => {
  await Promise.all([alice?.close(), scribe?.close()]);
  await service?.close();
  vi.unstubAllEnvs();
  await rm(root, { recursive: true });
});

const answerOf = async (client, tool, input) => JSON.stringify(await client.call(tool, input));
const outcomeOf = async (client, tool, input) => (await client.call(tool, input)).structuredContent.outcome;

describe('the filesystem server, guarded as the guide shows', () => {
  test("offers only what is granted, in the server's words", async () => {
    const names = alice.tools.map(({ name }) => name).filter((name) => name !== 'proposal_status');
    expect(names.sort()).toEqual(['read_many', 'read_mine', 'write_mine']);
    expect(JSON.stringify(alice.tools)).toContain('Read the complete contents of a file');
    expect((await alice.call('files_read_text_file', { path: `${data}/bob/a.txt` })).isError).toBe(true);
  });

  test("takes the server's hint that a tool only reads as a suggestion", async () => {
    expect(said).toMatch(/where you agree:[^]*read_text_file/);
    expect([...(await loadContract(out)).operations.values()].filter(({ readOnly }) => readOnly)).toEqual([]);
  });

  test("reads the user's own files, and passes on an error", async () => {
    expect(await answerOf(alice, 'read_mine', { path: `${data}/alice/a.txt` })).toContain(
      'the diary of alice',
    );
    expect(await answerOf(alice, 'read_mine', { path: `${data}/alice/none.txt` })).toContain('ENOENT');
  });

  test.each(['bob/a.txt', 'alice/../bob/a.txt', 'alice2/a.txt'])('denies %s', async (path) => {
    const paths = [`${data}/alice/a.txt`, `${data}/${path}`];
    expect(await outcomeOf(alice, 'read_mine', { path: paths[1] })).toBe('denied');
    expect(await outcomeOf(alice, 'read_many', { paths })).toBe('denied');
  });

  test('writes a note, and holds any other file', async () => {
    const content = 'word '.repeat(10_000);
    await alice.call('write_mine', { path: `${data}/alice/b.md`, content });
    expect(await readFile(`${data}/alice/b.md`, 'utf8')).toBe(content);
    expect(await outcomeOf(alice, 'write_mine', { path: `${data}/alice/run.sh`, content })).toBe('pending');
    expect(existsSync(`${data}/alice/run.sh`)).toBe(false);
  });

  test('reports a tool that is not as it was pinned', async () => {
    const file = join(out, 'files.yaml');
    expect(await connect('files', '--check')).toContain('up to date');
    await writeFile(file, (await readFile(file, 'utf8')).replaceAll('dryRun', 'preview'));
    expect(await connect('files', '--check')).toContain('edit_file: changed (input_schema)');
    expect(process.exitCode).toBe(1);
    process.exitCode = undefined;
  });
});

test('the memory server keeps only what a rule on a camelCase member allows', async () => {
  const entity = (name, entityType) => ({ entities: [{ name, entityType, observations: [] }] });
  expect(await outcomeOf(scribe, 'remember', entity('Ada', 'person'))).toBe('allowed');
  expect(await outcomeOf(scribe, 'remember', entity('hunter2', 'password'))).toBe('denied');
  const answer = await answerOf(scribe, 'memory_read_graph');
  expect([answer.includes('Ada'), answer.includes('hunter2')]).toEqual([true, false]);
});
