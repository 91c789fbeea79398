// Peers are installed on demand, outside the package's dependencies and outside Git.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';

const installTimeoutMs = 300_000;
const cache = join(import.meta.dirname, '../../node_modules/.cache/countersign-bench');

export const runProgram = promisify(execFile);

export class Unavailable extends Error {}

async function install(packages, command, argsFor) {
  const folder = join(cache, packages.join('+').replaceAll(/[^\w.+-]/g, '_'));
  const marker = join(folder, '.installed');
  if (existsSync(marker)) return folder;
  console.error(`Installing ${packages.join(' and ')} with ${command}`);
  await rm(folder, { recursive: true, force: true });
  await mkdir(cache, { recursive: true });
  await runProgram(command, [...argsFor(folder), ...packages], { timeout: installTimeoutMs }).catch(
    (error) => {
      const cause =
        error.code === 'ENOENT'
          ? `${command} is not on PATH`
          : error.stderr?.trim().split('\n')[0] || error.message;
      throw new Unavailable(`${packages.join(' and ')} could not be installed: ${cause}`);
    },
  );
  await writeFile(marker, '');
  return folder;
}

/** Resolves to a function that gives the path of a module among these packages. */
export async function installFromNpm(...packages) {
  const folder = await install(packages, 'npm', (prefix) => [
    'install',
    '--prefix',
    prefix,
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ]);
  return createRequire(join(folder, 'package.json')).resolve;
}

/** Resolves to the folder of its programs. */
export async function installFromCondaForge(spec) {
  const folder = await install([spec], 'micromamba', (prefix) => [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
  ]);
  return join(folder, 'bin');
}

/** The report's line for a peer that cannot be had. Any other failure is thrown on. */
export function skipNote(name, error) {
  if (!(error instanceof Unavailable)) throw error;
  const note = `Skipped ${name}: ${error.message}`;
  console.error(note);
  return note;
}
