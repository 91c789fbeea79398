import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Command } from 'commander';
import { CountersignError } from '../../../core/error.js';
import { loadContract } from '../../contract-folder.js';
import { contractTypes } from './contract-types.js';

export function typesCommand(): Command {
  return new Command('types')
    .description('Generate TypeScript types from a contract, for countersign/client')
    .argument('<dir>', "the contract's folder")
    .option('--out <file>', 'write them to this file instead of printing them')
    .action(generate);
}

async function generate(dir: string, { out }: { out?: string }): Promise<void> {
  const text = contractTypes(await loadContract(dir));
  if (out === undefined) {
    process.stdout.write(text);
    return;
  }
  try {
    await mkdir(dirname(out), { recursive: true });
    await writeFile(out, text);
  } catch (cause) {
    throw new CountersignError('cannot_write', `Cannot write ${out}: ${(cause as Error).message}`, { cause });
  }
}
