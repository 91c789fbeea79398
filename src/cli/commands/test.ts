import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Command } from 'commander';
import { formatRun } from '../../core/testing/format-run.js';
import { junitOf, junitOfError } from '../../core/testing/junit.js';
import type { TestRun } from '../../core/testing/run-tests.js';
import { CountersignError } from '../../core/error.js';
import { visible, visibleJson } from '../terminal.js';
import { errorJson, loadTestFolder, Mistakes } from './test-folder.js';

interface TestOptions {
  readonly filter?: string;
  readonly junit?: string;
  readonly json?: boolean;
}

export function testCommand(): Command {
  return new Command('test')
    .description("Run the *.test.yaml files in a contract's folder, with no server")
    .argument('<dir>', "the contract's folder")
    .option('--filter <text>', 'run only the tests whose name contains this')
    .option('--junit <file>', 'also write the results as JUnit XML')
    .option('--json', 'print the result as JSON')
    .action(test);
}

async function test(dir: string, { filter, junit, json }: TestOptions): Promise<void> {
  const run = await runFolder(dir, filter).catch(async (error: unknown) => {
    if (!(error instanceof CountersignError)) throw error;
    if (json) process.stdout.write(`${errorJson(error)}\n`);
    if (junit !== undefined) await writeReport(junit, junitOfError(error.code, error.message));
    throw error;
  });
  process.stdout.write(`${json ? visibleJson(run) : formatRun(run)}\n`);
  if (!run.passed) process.exitCode = 1;
  if (junit !== undefined) await writeReport(junit, junitOf(run.tests));
}

async function runFolder(dir: string, filter: string | undefined): Promise<TestRun> {
  const { runTests } = await import('../../core/testing/run-tests.js');
  const { contract, files } = await loadTestFolder(dir);
  const run = runTests(contract, files, filter);
  if ('diagnostics' in run) throw new Mistakes('invalid_tests', 'The tests have', run.diagnostics, files);
  if (run.tests.length > 0) return run;
  const cause =
    files.length === 0 ? `${dir} has no *.test.yaml file` : `no test's name contains "${filter ?? ''}"`;
  throw new CountersignError('no_tests', visible(`There is no test to run: ${cause}.`));
}

async function writeReport(path: string, xml: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, xml);
  } catch (error) {
    throw new CountersignError('unwritable', visible(`Cannot write ${path}: ${(error as Error).message}`));
  }
}
