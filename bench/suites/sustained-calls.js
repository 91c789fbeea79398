// Whether delivery keeps up with proposals that never pause, and how far it falls behind at the worst.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { users } from '../cases.js';
import { startCountersign } from '../contenders/countersign.js';
import { inTurn, postRequest } from '../load.js';
import { measure } from '../measure.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { spread } from '../summary.js';
import { judge } from '../targets.js';

const slowMs = 50;
const drainTimeoutMs = 60_000;

const withCalls = (url) => (contract) => {
  const notify = { method: 'POST', path: '/notices', input: { to: 'string' }, output: { id: 'string' } };
  contract.connectors = { desk: { type: 'http', url, operations: { notify } } };
  contract.actions = { notify: { effects: [{ call: 'desk.notify', with: { to: 'actor.user_name' } }] } };
  contract.roles.agent.grants.notify = true;
};

async function startDesk({ cleanUp }) {
  const desk = { delayMs: 0, received: 0 };
  const server = createServer((request, response) => {
    desk.received++;
    const answer = () => response.end('{"id":"n1"}');
    request.resume().on('end', desk.delayMs ? () => setTimeout(answer, desk.delayMs) : answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  return Object.assign(desk, { url: `http://127.0.0.1:${server.address().port}` });
}

async function drain({ database }, { schema }) {
  const deadlineMs = performance.now() + drainTimeoutMs;
  const open = `SELECT EXISTS (SELECT FROM ${schema}.calls WHERE state IN ('queued', 'failed', 'unknown')) AS any`;
  while ((await database.one(open)).any) {
    if (performance.now() > deadlineMs) throw new Error('Not every call has succeeded.');
    await sleep(50);
  }
}

export async function run(context) {
  const rig = await startRig(context);
  const desk = await startDesk(rig);
  const server = await startCountersign(rig, 'Countersign', {
    amend: withCalls(desk.url),
    env: { COUNTERSIGN_EGRESS: desk.url },
  });

  async function measured(contender, { path, delayMs }, seconds) {
    Object.assign(desk, { delayMs, received: 0 });
    const next = inTurn(users.map((user) => postRequest(path, rig.tokens.get(user), { action: 'notify' })));
    const { connections } = context.options;
    let [sent, mostBehind] = [0, 0];
    // A connection sends only once its last proposal was allowed.
    const nextRequest = () => {
      mostBehind = Math.max(mostBehind, ++sent - connections - desk.received);
      return next();
    };
    const load = { requests: [], nextRequest, connections, seconds, status: 200, onlyReads: true };
    const figures = await measure(rig.database, contender, load);
    const deliveredShare = desk.received / figures.answered;
    await drain(rig, contender);
    if (desk.received !== figures.answered)
      throw new Error(`${figures.answered} calls were allowed, and ${desk.received} arrived.`);
    return { ...figures, deliveredShare, mostBehind };
  }

  const loads = [
    { name: 'calls, not awaited', path: '/v1/proposals', delayMs: 0 },
    { name: 'calls, awaited', path: '/v1/proposals?wait=30', delayMs: 0 },
    { name: `calls of ${slowMs} ms, not awaited`, path: '/v1/proposals', delayMs: slowMs },
  ];
  const runs = await runRounds(context, [server], loads, measured);
  const of = (name, figure) => spread(runs.filter((run) => run.case === name).map((run) => run[figure]));
  // A bounded backlog weighs less on the share delivered the longer the run is, so only the backlog is judged.
  const targets = loads.map(({ name }) =>
    judge(`${name}: most calls allowed and not yet delivered`, of(name, 'mostBehind'), { atMost: 256 }),
  );
  const notes = loads.map(
    ({ name }) =>
      `${name}: ${of(name, 'deliveredShare').median.toFixed(2)} delivered for each allowed, as the load stops.`,
  );
  return { runs, targets, notes };
}
