import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { Command } from 'commander';
import { CountersignError } from '../../core/error.js';
import { shellWord } from './serve/welcome.js';
import { visible } from '../terminal.js';

const starter = new URL('../../../contracts/starter/', import.meta.url);
const schema = new URL('../../../schema/contract.schema.json', import.meta.url);
/** A copy beside the contract works in every checkout of it, wherever Countersign is installed. */
const schemaName = 'contract.schema.json';

export function initCommand(): Command {
  return new Command('init')
    .description('Write a small contract with tests, to start from')
    .argument('[dir]', 'the folder to write it in', 'contract')
    .action(init);
}

async function init(dir: string): Promise<void> {
  const files = new Map([[schemaName, await readFile(schema, 'utf8')]]);
  for (const name of await readdir(starter)) {
    const text = await readFile(new URL(name, starter), 'utf8');
    files.set(name, text.replace(/(?<=\$schema=)\S+/, `./${schemaName}`));
  }
  try {
    await writeNew(dir, files);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new CountersignError('unwritable', visible(`Cannot write in ${dir}: ${error.message}`));
  }
  const word = shellWord(normalize(dir).replace(/^-/, './-'));
  const lines = [
    ...[...files.keys()].sort().map((name) => `Wrote ${join(dir, name)}`),
    '',
    'Run its tests, see what a hijacked agent could still do, and serve it:',
    `  npx countersign test ${word}`,
    `  npx countersign exposure ${word}`,
    `  npx countersign serve --contracts ${word}`,
  ];
  process.stdout.write(`${lines.map(visible).join('\n')}\n`);
}

/** Every YAML file below a folder is part of its contract, so the folder must hold nothing else. */
async function writeNew(dir: string, files: ReadonlyMap<string, string>): Promise<void> {
  await mkdir(dir, { recursive: true });
  const taken = (await readdir(dir)).find((name) => !name.startsWith('.'));
  if (taken !== undefined) {
    const message = `${dir} already holds ${taken}, so nothing was written. Name a new or empty folder.`;
    throw new CountersignError('folder_not_empty', visible(message));
  }
  for (const [name, text] of files) await writeFile(join(dir, name), text, { flag: 'wx' });
}
