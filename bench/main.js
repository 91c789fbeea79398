import { writeFile } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { svgChart } from './chart.js';
import { readOptions } from './options.js';
import { markdownReport } from './report.js';
import { suiteOfCase } from './suites.js';
import { summarise } from './summary.js';

const options = readOptions();
const versions = { Node: process.versions.node };

// A signal takes effect between runs, when all that was started is known and can be stopped.
const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());
const { signal } = interruption;

/** A suite that fails is reported, and does not cost the others their results. */
async function runSuite(name) {
  console.error(`Measuring: ${name}`);
  const cleanUpSteps = [];
  try {
    const { run } = await import(`./suites/${name}.js`);
    return await run({ options, signal, versions, cleanUp: (step) => cleanUpSteps.push(step) });
  } catch (error) {
    console.error(signal.aborted ? 'Interrupted.' : error);
    process.exitCode = 1;
    return { notes: [`The suite ${name} did not finish: ${error.message}`] };
  } finally {
    while (cleanUpSteps.length > 0) await cleanUpSteps.pop()();
  }
}

const outcomes = [];
for (const name of new Set(options.cases.map((each) => suiteOfCase[each]))) {
  if (!signal.aborted) outcomes.push(await runSuite(name));
}

const all = (key) => outcomes.flatMap((outcome) => outcome[key] ?? []);
const { rounds, seconds, connections, peerTransport } = options;
const machine = { cores: availableParallelism(), processor: cpus()[0]?.model, versions };
const report = {
  setup: { rounds, seconds, connections, peerTransport, ...machine },
  results: summarise(all('runs')),
  targets: all('targets'),
  notes: all('notes'),
  details: Object.assign({}, ...all('details')),
  runs: all('runs'),
};
console.log(options.json ? JSON.stringify(report, null, 2) : markdownReport(report));
if (options.chart && !process.exitCode) await writeFile(options.chart, svgChart(report));
