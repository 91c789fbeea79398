import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { cases, users } from './cases.js';
import { contenders } from './contenders.js';
import { startDatabase } from './database.js';
import { startIdentityProvider } from './identity-provider.js';
import { proposalRequest } from './load.js';
import { measure, probeRule } from './measure.js';
import { readOptions } from './options.js';
import { markdownReport } from './report.js';
import { summarise } from './summary.js';

const options = readOptions();
const cleanUpSteps = [];
const cleanUp = (step) => cleanUpSteps.push(step);

// A signal takes effect between runs, when all that was started is known and can be stopped.
const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());

async function paymentRequests(provider) {
  const tokens = new Map();
  for (const sub of users) {
    tokens.set(sub, await provider.sign({ sub, roles: ['agent'], act: { sub: 'assistant' } }));
  }
  return ({ user, input }) => proposalRequest(tokens.get(user), { action: 'payment.create', input });
}

/** Round 0 is the warm-up. The order flips each round, so nobody always inherits the other's leftovers. */
async function runRounds(database, servers, requestFor) {
  const { rounds, seconds, connections } = options;
  const runs = [];
  for (let round = 0; round <= rounds; round++) {
    console.error(round === 0 ? 'Warming up' : `Round ${round} of ${rounds}`);
    for (const name of new Set(options.cases)) {
      const { status, payments } = cases[name];
      const load = { requests: payments.map(requestFor), status, seconds, connections };
      for (const server of round % 2 === 1 ? servers : servers.toReversed()) {
        interruption.signal.throwIfAborted();
        const figures = await measure(database, server, load);
        if (round > 0) runs.push({ round, case: name, contender: server.name, ...figures });
      }
    }
  }
  return runs;
}

async function bench() {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
  cleanUp(() => rm(folder, { recursive: true, force: true }));
  const database = await startDatabase(join(folder, 'database'), cleanUp);
  const provider = await startIdentityProvider();
  cleanUp(provider.stop);
  const requestFor = await paymentRequests(provider);

  const servers = [];
  for (const [name, { start, ...traits }] of Object.entries(contenders)) {
    const server = { name, ...traits, ...(await start({ database, provider, folder, cleanUp })) };
    await probeRule(server, requestFor);
    servers.push(server);
  }

  const runs = await runRounds(database, servers, requestFor);
  const { rounds, seconds, connections } = options;
  const machine = { node: process.versions.node, postgres: database.version, cores: availableParallelism() };
  const setup = { rounds, seconds, connections, ...machine };
  return { setup, results: summarise(runs, servers), runs };
}

try {
  const report = await bench();
  console.log(options.json ? JSON.stringify(report, null, 2) : markdownReport(report));
} catch (error) {
  console.error(interruption.signal.aborted ? 'Interrupted.' : error);
  process.exitCode = 1;
} finally {
  while (cleanUpSteps.length > 0) await cleanUpSteps.pop()();
}
