/** What `test` and `attack` share: a contract with its test files, and how their mistakes are told. */
import { join } from 'node:path';
import { compileContract } from '../../core/compile.js';
import type { Contract, SourceFile } from '../../core/contract/contract.js';
import type { Diagnostic } from '../../core/contract/diagnostic.js';
import { formatDiagnostics } from '../../core/contract/format-diagnostics.js';
import { CountersignError } from '../../core/error.js';
import { readContractFiles, readTestFiles } from '../contract-folder.js';
import { visibleJson } from '../terminal.js';

export class Mistakes extends CountersignError {
  constructor(
    code: string,
    subject: string,
    readonly diagnostics: readonly Diagnostic[],
    files: readonly SourceFile[],
  ) {
    super(code, formatDiagnostics(diagnostics, files, { subject }));
  }
}

/** Paths include the folder, so that a terminal can open them. */
export async function loadTestFolder(dir: string): Promise<{ contract: Contract; files: SourceFile[] }> {
  const inFolder = ({ path, text }: SourceFile): SourceFile => ({ path: join(dir, path), text });
  const sources = (await readContractFiles(dir)).map(inFolder);
  const compiled = compileContract(sources);
  if ('diagnostics' in compiled)
    throw new Mistakes('invalid_contract', 'The contract has', compiled.diagnostics, sources);
  return { contract: compiled.contract, files: (await readTestFiles(dir)).map(inFolder) };
}

export function errorJson(error: CountersignError): string {
  const { code, message } = error;
  const diagnostics = error instanceof Mistakes ? error.diagnostics : undefined;
  return visibleJson({ passed: false, error: { code, message, diagnostics } });
}
