import { isUtf8 } from 'node:buffer';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { maxContractBytes, maxContractFiles } from '../core/contract/bounds.js';
import { compileContract, compileStoredContract, isTestFile } from '../core/compile.js';
import type { Contract, SourceFile } from '../core/contract/contract.js';
import { formatDiagnostics, printable } from '../core/contract/format-diagnostics.js';
import { counted } from '../core/contract/wording.js';
import { CountersignError } from '../core/error.js';

const causes: Partial<Record<string, string>> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'a contract is a folder, so name the folder that holds this file',
  EACCES: 'permission was denied',
  ELOOP: 'its symbolic links form a loop',
};

/** The contract in a folder. If it has errors, the thrown message shows them all. */
export async function loadContract(dir: string): Promise<Contract> {
  const files = await readContractFiles(dir);
  const compiled = compileContract(files);
  if ('contract' in compiled) return compiled.contract;
  throw new CountersignError('invalid_contract', formatDiagnostics(compiled.diagnostics, files));
}

/** For a folder that may hold a contract which an earlier version activated. See `compileStoredContract`. */
export async function loadStoredContract(dir: string): Promise<Contract> {
  const compiled = compileStoredContract(await readContractFiles(dir));
  return 'contract' in compiled ? compiled.contract : loadContract(dir);
}

/** The folder's YAML files, without its tests. Links are followed, and dot files and dot folders skipped. */
export async function readContractFiles(dir: string): Promise<SourceFile[]> {
  const files = await readYamlFiles(dir, (path) => !isTestFile(path));
  if (files.length > 0) return files;
  throw refusal('empty_contract', `${dir} holds no contract: it has no *.yaml or *.yml file besides tests.`);
}

/** The folder's tests, found in the same way and held to the same bounds. */
export function readTestFiles(dir: string): Promise<SourceFile[]> {
  return readYamlFiles(dir, isTestFile);
}

async function readYamlFiles(dir: string, isWanted: (path: string) => boolean): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  let totalBytes = 0;
  try {
    for await (const { path, bytes } of yamlFiles(dir, '', new Set())) {
      if (!isWanted(path)) continue;
      totalBytes += bytes;
      if (files.length === maxContractFiles || totalBytes > maxContractBytes) {
        const bounds = `${counted(maxContractFiles, 'file')} and ${counted(maxContractBytes, 'byte')}`;
        throw refusal(
          'contract_too_large',
          `A contract has at most ${bounds}; ${dir} passes that at ${path}.`,
        );
      }
      files.push({ path, text: await readUtf8(join(dir, path)) });
    }
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const { path = dir, code = '' } = error as NodeJS.ErrnoException;
    throw refusal('contract_unreadable', `Cannot read ${path}: ${causes[code] ?? error.message}.`);
  }
  return files;
}

async function* yamlFiles(
  root: string,
  prefix: string,
  seen: Set<string>,
): AsyncGenerator<{ path: string; bytes: number }> {
  const folder = join(root, prefix);
  const real = await realpath(folder);
  if (seen.has(real)) return;
  seen.add(real);

  for (const name of (await readdir(folder)).sort()) {
    if (name.startsWith('.')) continue;
    const path = prefix + name;
    const stats = await stat(join(root, path));
    if (stats.isDirectory()) yield* yamlFiles(root, `${path}/`, seen);
    else if (stats.isFile() && /\.ya?ml$/i.test(name)) yield { path, bytes: stats.size };
  }
}

async function readUtf8(path: string): Promise<string> {
  const bytes = await readFile(path);
  if (isUtf8(bytes)) return bytes.toString();
  throw refusal(
    'invalid_encoding',
    `${path} is not UTF-8 text. Save it with the encoding UTF-8, not UTF-16 or ANSI.`,
  );
}

function refusal(code: string, message: string): CountersignError {
  return new CountersignError(code, printable(message));
}
