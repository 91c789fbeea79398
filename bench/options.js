import { Command, InvalidArgumentError, Option } from 'commander';
import { cases } from './cases.js';
import { chartedCases } from './chart.js';
import { paths } from './paths.js';
import { suiteOfCase } from './suites.js';

function positiveInteger(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number above 0.');
  return Number(text);
}

const choice = (flags, description, choices, preset) =>
  new Option(flags, description).choices(choices).default(preset);

export function readOptions() {
  const caseNames = Object.keys(suiteOfCase);
  const peers = ['opa', 'cerbos'];
  const command = new Command('npm run bench --')
    .description(
      'Measures Countersign beside a hand-written service and its peers, on one durable PostgreSQL.',
    )
    .addOption(
      choice('--cases <names...>', 'what to measure', [...caseNames, 'paths', 'all'], Object.keys(cases)),
    )
    .addOption(choice('--peers <names...>', 'policy servers to compare', [...peers, 'none'], peers))
    .addOption(choice('--peer-transport <kind>', 'how the baseline reaches them', ['unix', 'tcp'], 'unix'))
    .option('--rounds <n>', 'interleaved rounds', positiveInteger, 5)
    .option('--seconds <n>', 'length of each run; a warm-up takes twice that', positiveInteger, 2)
    .option('--connections <n>', 'requests in flight', positiveInteger, 32)
    .option('--records <n>', 'size of the larger store in the case million', positiveInteger, 1_000_000)
    .option('--tenants <n>', 'idle tenants in the case tenants', positiveInteger, 1000)
    .option('--soak-seconds <n>', 'length of the case soak', positiveInteger, 600)
    .option('--json', 'print the results and every run as JSON')
    .option('--chart <file>', 'draw the main comparison as SVG')
    .option('--profile <folder>', 'write CPU profiles of Countersign, from one more run of each case')
    .parse();
  const options = command.opts();
  const chosen = caseNames.filter((name) =>
    [name, 'all', name in paths && 'paths'].some((word) => options.cases.includes(word)),
  );
  if (options.chart && !chosen.some((name) => chartedCases.includes(name))) {
    command.error(`--chart needs one of the cases ${chartedCases.join(', ')}.`);
  }
  return { ...options, cases: chosen };
}
