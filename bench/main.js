import { writeFile } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { svgChart } from './chart.js';
import { readOptions } from './options.js';
import { markdownReport } from './report.js';
import { suiteOfCase } from './suites.js';
import { summarise } from './summary.js';

const options = readOptions();
const versions = { Node: process.versions.node };

const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());
const { signal } = interruption;

/**
 * A suite that fails is reported, and does not cost the others their results. A signal stops all that the suite
 * has started, which fails the step under way. What that step still starts is stopped when it has failed.
 */
async function runSuite(name) {
  console.error(`Measuring: ${name}`);
  const cleanUpSteps = [];
  let cleaning = Promise.resolve();
  const stopAll = () =>
    (cleaning = cleaning.then(async () => {
      while (cleanUpSteps.length > 0) await cleanUpSteps.pop()();
    }));
  function cleanUp(step) {
    cleanUpSteps.push(step);
    signal.throwIfAborted();
  }
  signal.addEventListener('abort', stopAll);
  try {
    const { run } = await import(`./suites/${name}.js`);
    return await run({ options, signal, versions, cleanUp });
  } catch (error) {
    console.error(signal.aborted ? 'Interrupted.' : error);
    process.exitCode = 1;
    return {
      notes: [`The suite ${name} did not finish: ${signal.aborted ? 'it was interrupted.' : error.message}`],
    };
  } finally {
    signal.removeEventListener('abort', stopAll);
    await stopAll();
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
