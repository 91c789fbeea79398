import { Command, InvalidArgumentError } from 'commander';
import type { Attack } from '../../core/attack/attack.js';
import { formatAttack } from '../../core/attack/format-attack.js';
import { CountersignError } from '../../core/error.js';
import { visible, visibleJson } from '../terminal.js';
import { errorJson, loadTestFolder, Mistakes } from './test-folder.js';

interface AttackOptions {
  readonly seconds?: number;
  readonly steps?: number;
  readonly seed: number;
  readonly json?: boolean;
}

const defaultSeconds = 10;
const maxSeed = 2 ** 32 - 1;

export function attackCommand(): Command {
  return new Command('attack')
    .description("Play a hijacked agent on the test files' records, and try to break their invariants")
    .argument('<dir>', "the contract's folder")
    .option(
      '--seconds <n>',
      `stop after this long (default: ${defaultSeconds}, or no limit with --steps)`,
      readSeconds,
    )
    .option(
      '--steps <n>',
      'stop after this many steps, so that every machine gives the same result',
      wholeNumber(1, Number.MAX_SAFE_INTEGER),
    )
    .option('--seed <n>', 'another seed searches in another order', wholeNumber(0, maxSeed), 1)
    .option('--json', 'print the result as JSON')
    .action(run);
}

async function run(dir: string, options: AttackOptions): Promise<void> {
  const result = await attackFolder(dir, options).catch((error: unknown) => {
    if (options.json && error instanceof CountersignError) process.stdout.write(`${errorJson(error)}\n`);
    throw error;
  });
  process.stdout.write(`${options.json ? visibleJson(result) : formatAttack(result)}\n`);
  if (!result.passed) process.exitCode = 1;
}

async function attackFolder(dir: string, { seconds, steps, seed }: AttackOptions): Promise<Attack> {
  const { attack } = await import('../../core/attack/attack.js');
  const { contract, files } = await loadTestFolder(dir);
  const endMs = performance.now() + 1000 * (seconds ?? (steps === undefined ? defaultSeconds : Infinity));
  const result = attack(contract, files, {
    seed,
    steps: steps ?? Infinity,
    isOutOfTime: () => performance.now() >= endMs,
  });
  if ('diagnostics' in result)
    throw new Mistakes('invalid_tests', 'The tests have', result.diagnostics, files);
  if (result.agents.length > 0) return result;
  const cause =
    files.length === 0
      ? `${dir} has no *.test.yaml file. Add one with \`actors\`, \`given\` and \`invariants\``
      : 'no test file has, among its `actors`, an agent whose roles grant it an action';
  throw new CountersignError('no_agents', visible(`There is no agent to play: ${cause}.`));
}

function readSeconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds above 0, such as 30.');
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
