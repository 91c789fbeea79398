import { Command, InvalidArgumentError, Option } from 'commander';
import { cases } from './cases.js';

function positiveInteger(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number above 0.');
  return Number(text);
}

export function readOptions() {
  const caseNames = Object.keys(cases);
  return new Command('npm run bench --')
    .description('Measures Countersign beside a hand-written service, on one durable PostgreSQL.')
    .option('--rounds <n>', 'interleaved rounds', positiveInteger, 5)
    .option('--seconds <n>', 'length of each run, and of each warm-up', positiveInteger, 3)
    .option('--connections <n>', 'requests in flight', positiveInteger, 32)
    .addOption(new Option('--cases <names...>', 'paths to measure').choices(caseNames).default(caseNames))
    .option('--json', 'print the results and every run as JSON')
    .parse()
    .opts();
}
