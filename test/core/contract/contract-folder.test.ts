import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkCommand } from '../../../src/cli/commands/check.js';
import { loadContract, readContractFiles } from '../../../src/cli/contract-folder.js';

function folder(files) {
  const dir = mkdtempSync(join(tmpdir(), 'contract-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

async function checkAsJson(dir) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await checkCommand().parseAsync([dir, '--json'], { from: 'user' });
  const result = { exitCode: process.exitCode ?? 0, ...JSON.parse(write.mock.calls[0][0]) };
  write.mockRestore();
  process.exitCode = undefined;
  return result;
}

test('reads subfolders and links once, as a Kubernetes ConfigMap lays them out', async () => {
  const dir = folder({
    '..2026/a.yaml': 'a',
    'sub/b.yml': 'b',
    '.c.yaml': '',
    'd.test.yaml': '',
    'e.md': '',
  });
  symlinkSync('..2026', join(dir, '..data'));
  symlinkSync('..data/a.yaml', join(dir, 'a.yaml'));
  symlinkSync('..', join(dir, 'sub/loop'));
  expect(await readContractFiles(dir)).toEqual([
    { path: 'a.yaml', text: 'a' },
    { path: 'sub/b.yml', text: 'b' },
  ]);
});

test.each([
  [{}, '', 'empty_contract', 'no *.yaml'],
  [{}, 'gone', 'contract_unreadable', 'does not exist'],
  [{ 'a.yaml': '' }, 'a.yaml', 'contract_unreadable', 'a contract is a folder'],
  [{ 'a.yaml': Buffer.from('# é', 'latin1') }, '', 'invalid_encoding', 'a.yaml is not UTF-8'],
  [{ 'a.yaml': Buffer.from('\uFEFFroles:', 'utf16le') }, '', 'invalid_encoding', 'UTF-16'],
  [{ 'a.yaml': Buffer.alloc(3_000_000, '#') }, '', 'contract_too_large', '2,097,152 bytes'],
  [{ 'a.yaml': 'role: {}' }, '', 'invalid_contract', 'a.yaml:1:1'],
])('refusal %# names its cause', async (files, path, code, cause) => {
  await expect(loadContract(join(folder(files), path))).rejects.toMatchObject({
    code,
    message: expect.stringContaining(cause),
  });
});

test('check --json gives the id of a valid contract', async () => {
  const { id } = await loadContract('contracts/payments');
  expect(await checkAsJson('contracts/payments')).toEqual({
    exitCode: 0,
    valid: true,
    contract: id,
    diagnostics: [],
  });
});

test('check --json fails with the errors of a contract or of its folder', async () => {
  const dir = folder({ 'a.yaml': 'role: {}' });
  expect(await checkAsJson(dir)).toMatchObject({
    exitCode: 1,
    diagnostics: [{ code: 'unknown_key', file: join(dir, 'a.yaml'), line: 1, column: 1, text: 'role' }],
  });
  expect(await checkAsJson(join(dir, 'gone'))).toMatchObject({
    exitCode: 1,
    diagnostics: [{ code: 'contract_unreadable' }],
  });
});
