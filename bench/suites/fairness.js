import { setTimeout as sleep } from 'node:timers/promises';
import { claimsOf, quoteOfUser } from '../cases.js';
import { createQuotes, startCountersign } from '../contenders/countersign.js';
import { applyLoad, openConnection, postRequest, proposalRequest, readRequest } from '../load.js';
import { measure } from '../measure.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { quantile } from '../summary.js';
import { judgeRatios } from '../targets.js';

const alone = 'alone';
const heavyQuote = { ...quoteOfUser(0), id: 'heavy', customer: 'heavy@example.com' };
const ownPayments = 1000;
/** A caller starts with some credit, which is not what is measured. */
const leadMs = 400;

function amend({ roles }) {
  roles.auditor = { kind: 'service', grants: { 'audit.read': true, 'payment.read': true } };
  roles.orchestrator = { kind: 'service', grants: { 'conversation.open': true } };
}

/**
 * What the one caller sends, and on how many connections. Each loads another part of the service.
 * With `userConnections`, the others are one user, who has that many.
 */
function kindsOf({ provider }) {
  const agent = provider.sign(claimsOf(heavyQuote.customer));
  const service = (role) => provider.sign({ sub: role, roles: [role] });
  const pay = (input) =>
    proposalRequest(agent, { action: 'payment.create', input: { quote: 'heavy', ...input } });
  const call = (id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'payment_list' } });
  const batch = Array.from({ length: 10 }, (_, id) => call(id));
  const accept = 'application/json, text/event-stream';
  const text = 'The parcel left the depot on Tuesday, and was signed for at the gate. '.repeat(700);
  const payment = pay({ amount: '0.01' });
  const list = readRequest(agent, '/v1/records/payment?limit=500');
  return [
    ['payments', 512, 200, payment],
    ['long lists', 16, 200, list],
    ['a filter with no index', 16, 200, readRequest(service('auditor'), '/v1/records/payment?amount=777')],
    ['MCP batches', 16, 200, postRequest('/mcp', agent, batch, { accept })],
    ['large bodies', 8, 400, postRequest('/v1/proposals', agent, Array(40_000).fill(1.25))],
    [
      'long texts to screen',
      16,
      200,
      postRequest('/v1/screen', service('orchestrator'), { source: 'tool', text }),
    ],
    ['forged tokens', 128, 401, readRequest(`${agent.slice(0, -12)}${'A'.repeat(12)}`, '/v1/me')],
    ['the OpenAPI document', 64, 200, readRequest('none', '/openapi.json')],
    ['payments, each on a new connection', 64, 200, payment, { reconnects: true }],
    ['long lists, hanging up', 200, 200, list, { reconnects: true, patienceMs: 20 }],
    ['long lists, beside one user', 16, 200, list, { userConnections: 32 }],
    ['long lists, beside one user on one connection', 16, 200, list, { userConnections: 1 }],
    ['payments, beside one user on one connection', 32, 200, payment, { userConnections: 1 }],
  ].map(([name, connections, status, request, rest]) => ({ name, connections, status, request, ...rest }));
}

/**
 * Sends until the function that it returns is called, which gives its rate. What still waits is abandoned, and so is a
 * request that has had no answer within `patienceMs`.
 */
function startCaller(port, { connections, status, request, reconnects, patienceMs }) {
  const opened = new Set();
  const startedAt = performance.now();
  let sent = 0;
  let isStopped = false;
  let failure;

  async function useConnection() {
    const connection = await openConnection(port);
    opened.add(connection);
    while (!isStopped) {
      const answer = connection.send(request);
      const given = await (patienceMs ? Promise.race([answer, sleep(patienceMs, status)]) : answer);
      if (given !== status) throw new Error(`The one caller expected status ${status}, and got ${given}.`);
      sent += 1;
      if (reconnects) break;
    }
    opened.delete(connection);
    connection.close();
  }

  for (let n = 0; n < connections; n++) {
    (async () => {
      while (!isStopped) await useConnection();
    })().catch((error) => (failure ??= error));
  }
  return () => {
    const early = failure;
    isStopped = true;
    for (const connection of opened) connection.close();
    if (early) throw early;
    return (sent * 1000) / (performance.now() - startedAt);
  };
}

/** The case `allowed`, alone and beside one caller who sends as much as it can. */
export async function run(context) {
  const rig = await startRig(context);
  const server = await startCountersign(rig, 'countersign', { amend });
  const { port } = server;
  const kinds = kindsOf(rig);
  await createQuotes(port, rig.provider.sign({ sub: 'seeder', roles: ['seeder'] }), [heavyQuote]);
  await applyLoad({ port, requests: [kinds[0].request], status: 200, connections: 32, count: ownPayments });

  // The caller's own payments would upset the count of rows.
  const crowd = { ...rig.loadOf('allowed'), onlyReads: true };
  const runs = [];
  for (const kind of kinds) {
    const others = kind.userConnections
      ? { ...crowd, requests: crowd.requests.slice(0, 1), connections: kind.userConnections }
      : crowd;
    const load = { ...others, name: `fairness, ${kind.name}` };
    const contenders = [{ name: alone }, { name: 'beside one caller' }];
    const measured = await runRounds(context, contenders, [load], async ({ name }, _, seconds) => {
      await applyLoad({ port, ...others, seconds: leadMs / 1000 });
      if (name === alone) return measure(rig.database, server, { ...others, seconds });
      const stop = startCaller(port, kind);
      await applyLoad({ port, ...others, seconds: leadMs / 1000 });
      const figures = await measure(rig.database, server, { ...others, seconds });
      const callerRate = stop();
      // What the caller had under way ends before the others are timed alone.
      await sleep(3 * leadMs);
      return { ...figures, callerRate };
    });
    runs.push(...measured);
  }
  const cases = kinds.map(({ name }) => `fairness, ${name}`);
  const rateIn = (name) =>
    quantile(
      runs.flatMap((run) => (run.case === name ? (run.callerRate ?? []) : [])),
      0.5,
    );
  return {
    runs,
    targets: judgeRatios(
      runs,
      cases.map((name) => ({ case: name, of: 'beside one caller', to: alone, atLeast: 0.5 })),
    ),
    notes: kinds.map(
      ({ connections }, at) =>
        `${cases[at]}: the one caller sent ${figure(rateIn(cases[at]))} requests a second on ${connections} connections.`,
    ),
  };
}
