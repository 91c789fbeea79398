import { Command } from 'commander';
import { join } from 'node:path';
import { compileContract } from '../../core/compile.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { formatDiagnostics } from '../../core/contract/format-diagnostics.js';
import { counted } from '../../core/contract/wording.js';
import { CountersignError } from '../../core/error.js';
import { readContractFiles } from '../contract-folder.js';

export function checkCommand(): Command {
  return new Command('check')
    .description('Check a contract and report every error in it')
    .argument('<dir>', "the contract's folder")
    .option('--json', 'print the result as JSON')
    .action((dir: string, { json }: { json?: boolean }) => (json ? checkAsJson(dir) : check(dir)));
}

async function check(dir: string): Promise<void> {
  const files = await filesByFullPath(dir);
  const compiled = compileContract(files);
  if ('diagnostics' in compiled) {
    const color = process.stderr.isTTY && process.stderr.hasColors();
    process.stderr.write(`${formatDiagnostics(compiled.diagnostics, files, { color })}\n`);
    process.exitCode = 1;
    return;
  }
  const { id, roles, entities } = compiled.contract;
  const contents = `${counted(roles.size, 'role')} and ${counted(entities.size, 'entity', 'entities')}`;
  process.stdout.write(`The contract is valid: ${contents} in ${counted(files.length, 'file')}.\n${id}\n`);
}

async function checkAsJson(dir: string): Promise<void> {
  const result = await resultOf(dir);
  process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
  if (!result.valid) process.exitCode = 1;
}

async function resultOf(
  dir: string,
): Promise<{ valid: boolean; contract: string | null; diagnostics: readonly object[] }> {
  try {
    const compiled = compileContract(await filesByFullPath(dir));
    return 'contract' in compiled
      ? { valid: true, contract: compiled.contract.id, diagnostics: [] }
      : { valid: false, contract: null, diagnostics: compiled.diagnostics };
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    return { valid: false, contract: null, diagnostics: [{ code: error.code, message: error.message }] };
  }
}

/** With the folder in each path, an editor or terminal can open the place of an error. */
async function filesByFullPath(dir: string): Promise<SourceFile[]> {
  return (await readContractFiles(dir)).map(({ path, text }) => ({ path: join(dir, path), text }));
}
