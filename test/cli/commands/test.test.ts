import { appendFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { initCommand } from '../../../src/cli/commands/init.js';
import { testCommand } from '../../../src/cli/commands/test.js';
import { runCommand } from '../../support/command.js';

let root;
let dir;
const test = (...args) => runCommand(testCommand(), dir, ...args);

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  dir = join(root, 'my shop');
  expect(await runCommand(initCommand(), dir)).toContain(`npx countersign test '${dir}'`);
});

afterEach(async () => {
  process.exitCode = undefined;
  await rm(root, { recursive: true });
});

it('starts with passing tests, and a schema where the editor is told to look', async () => {
  expect(JSON.parse(await test('--json'))).toMatchObject({ passed: true, unfired: [] });
  expect(process.exitCode).toBeUndefined();
  const [, path] = /\$schema=(\S+)/.exec(await readFile(join(dir, 'roles.yaml'), 'utf8'));
  expect(JSON.parse(await readFile(join(dir, path), 'utf8')).properties).toHaveProperty('roles');
});

it('never overwrites', async () => {
  await writeFile(join(dir, 'roles.yaml'), 'mine');
  await expect(runCommand(initCommand(), dir)).rejects.toThrow('nothing was written');
  await expect(runCommand(initCommand(), join(dir, 'roles.yaml'))).rejects.toThrow('Cannot write');
  expect(await readFile(join(dir, 'roles.yaml'), 'utf8')).toBe('mine');
});

it('exits with 1 on a failure, and keeps a name as text on the terminal and in XML', async () => {
  await appendFile(
    join(dir, 'refunds.test.yaml'),
    '  "a\\"/><b>&]]>\\e\\uFFFF": { steps: [{ propose: refund.create, expect: allowed }] }\n',
  );
  const junit = join(root, 'reports', 'junit.xml');
  const output = await test('--junit', junit);
  expect(process.exitCode).toBe(1);
  expect(output).toContain('1 of 6 tests failed.');
  expect(output).not.toContain('\x1b');
  const xml = await readFile(junit, 'utf8');
  expect(xml).toContain('<testsuites tests="6" failures="1" errors="0">');
  expect(xml).toContain('name="a&#34;/&#62;&#60;b&#62;&#38;]]&#62;\\u{1b}\\u{ffff}"');
});

it('replaces an earlier report when a mistake keeps the tests from running', async () => {
  const junit = join(root, 'junit.xml');
  await test('--junit', junit);
  await writeFile(join(dir, 'more.test.yaml'), '\uFEFF# Saved on Windows\r\ntests:\r\n  empty:\r\n');
  await expect(test('--junit', junit)).rejects.toThrow(/more\.test\.yaml:3:3.*The tests have 1 error/s);
  expect(await readFile(junit, 'utf8')).toContain('errors="1"');
});

it('refuses to pass with no test to run', async () => {
  await expect(test('--filter', 'nothing')).rejects.toThrow('no test\'s name contains "nothing"');
  await rm(join(dir, 'refunds.test.yaml'));
  await expect(test()).rejects.toThrow('has no *.test.yaml file');
});

it('runs the commands of docs/guides/testing.md', async () => {
  const page = await readFile(new URL('../../../docs/guides/testing.md', import.meta.url), 'utf8');
  const commands = page.match(/(?<=^countersign test ).*/gm);
  expect(commands).toHaveLength(2);
  for (const command of commands) {
    const words = command.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    const args = words.map((word) => (word.endsWith('.xml') ? join(root, word) : word));
    expect(await runCommand(testCommand(), ...args)).toContain('tests passed.');
  }
});
