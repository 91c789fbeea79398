import { users } from '../cases.js';
import { startCountersign } from '../contenders/countersign.js';
import { readRequest } from '../load.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { fillStore } from '../store-fill.js';
import { judgeRatios } from '../targets.js';

const smallSize = 10_000;
/** Each user has more payments than this in the small store too, so both stores send full pages. */
const pageSize = 25;
const auditorCount = 30;

const listPaths = {
  'scoped list': () => `/v1/records/payment?limit=${pageSize}`,
  'scoped list, one quote': (index) => `/v1/records/payment?limit=${pageSize}&quote=quote-${index}`,
};
const denialPaths = {
  'denials, newest': `/v1/denials?limit=${pageSize}`,
  'denials, one stage': `/v1/denials?limit=${pageSize}&stage=shape`,
  'denials, one actor': `/v1/denials?limit=${pageSize}&actor=${users[13]}`,
  'denial counts by rule': '/v1/denials/counts?by=rule&interval=day',
  'denial counts by actor': '/v1/denials/counts?by=actor&interval=day',
};

function addAuditor(contract) {
  contract.roles.auditor = { kind: 'service', grants: { 'audit.read': true } };
}

async function startFilled(rig, size) {
  const server = await startCountersign(rig, `${figure(size)} stored`, { amend: addAuditor });
  console.error(`Storing ${figure(size)} records and log entries`);
  await fillStore(rig.database.url, server.schema, size);
  return server;
}

function questionsOf({ provider, tokens }) {
  const auditors = Array.from({ length: auditorCount }, (_, index) =>
    provider.sign({ sub: `auditor${index}`, roles: ['auditor'] }),
  );
  return [
    ...Object.entries(listPaths).map(([name, pathOf]) => ({
      name,
      asked: users.map((user, index) => [tokens.get(user), pathOf(index)]),
    })),
    ...Object.entries(denialPaths).map(([name, path]) => ({
      name,
      asked: auditors.map((token) => [token, path]),
    })),
  ];
}

/** An empty answer would be quick at any size. */
async function checkAnswer(server, [token, path]) {
  const answer = await fetch(`http://127.0.0.1:${server.port}${path}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  const body = await answer.json();
  const length = Object.values(body).find(Array.isArray)?.length ?? 0;
  if (!answer.ok || (path.includes('limit=') ? length !== pageSize : length === 0)) {
    throw new Error(`${server.name} answered ${path} with ${JSON.stringify(body).slice(0, 300)}`);
  }
}

export async function run(context) {
  const rig = await startRig(context);
  const servers = [await startFilled(rig, smallSize), await startFilled(rig, context.options.records)];
  const questions = questionsOf(rig);
  for (const server of servers) for (const { asked } of questions) await checkAnswer(server, asked[0]);
  const reads = questions.map(({ name, asked }) => {
    const requests = asked.map(([token, path]) => readRequest(token, path));
    return { name, requests, status: 200, connections: 1, onlyReads: true };
  });

  // Reads come first, since writes make the small store larger.
  const runs = [
    ...(await rig.compare(servers, reads)),
    ...(await rig.compare(servers, [rig.loadOf('allowed', 'million')])),
  ];
  const ends = [];
  for (const server of servers) ends.push(figure((await rig.database.one(server.rowCounts)).payments));
  const pair = { to: servers[0].name, of: servers[1].name };
  return {
    runs,
    targets: judgeRatios(runs, [
      { ...pair, case: 'million', atLeast: 0.8 },
      ...reads.map(({ name }) => ({ ...pair, case: name, figure: 'p50Ms', atMost: 2 })),
    ]),
    notes: [`million: after the timed writes, the stores held ${ends.join(' and ')} payments.`],
  };
}
