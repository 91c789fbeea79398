import { cases, claimsOf, quotes } from '../cases.js';
import { startBaseline } from '../contenders/baseline.js';
import { createQuotes, startCountersign } from '../contenders/countersign.js';
import { memoryMb } from '../cpu.js';
import { openConnection, proposalRequest } from '../load.js';
import { measure } from '../measure.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { quantile } from '../summary.js';
import { judgeFigure, judgeRatios } from '../targets.js';

const maxBusy = 30;
const maxPeakMb = 400;
const madeAtOnce = 4;
const { payments } = cases.allowed;

const seederOf = ({ provider }, org) => provider.sign({ sub: 'seeder', roles: ['seeder'], org });

/** The rule is probed in the home tenant, and the load goes to others. */
async function startWithTenants(rig, name) {
  const sign = (claims) => rig.provider.sign({ ...claims, org: 'home' });
  const tokens = new Map();
  for (const user of rig.tokens.keys()) tokens.set(user, sign(claimsOf(user)));
  const requestFor = ({ user, input }) =>
    proposalRequest(tokens.get(user), { action: 'payment.create', input });
  const env = {
    COUNTERSIGN_TENANT_CLAIM: 'org',
    COUNTERSIGN_HOME_TENANT: 'home',
    COUNTERSIGN_MAX_TENANTS: String(rig.options.tenants + maxBusy + 1),
  };
  return startCountersign({ ...rig, provider: { ...rig.provider, sign }, requestFor }, name, { env });
}

/** Each is made by a decision of its own. */
async function makeIdleTenants(rig, { port }) {
  const { tenants } = rig.options;
  let made = 0;
  const make = async () => {
    while (made < tenants) {
      rig.signal.throwIfAborted();
      if (made % 100 === 0) console.error(`Making tenants: ${made} of ${tenants}`);
      await createQuotes(port, seederOf(rig, `idle-${made++}`), quotes.slice(0, 1));
    }
  };
  await Promise.all(Array.from({ length: madeAtOnce }, make));
}

/** The case `allowed`, with its users shared out among `count` new tenants of the server. */
async function spreadOver(rig, server, name, count) {
  const orgs = Array.from({ length: count }, (_, at) => `${name} ${at}`);
  for (const [at, org] of orgs.entries()) {
    const own = quotes.slice(0, payments.length).filter((_, user) => user % count === at);
    await createQuotes(server.port, seederOf(rig, org), own);
  }
  const requests = payments.map(({ user, input }, at) => {
    const token = rig.provider.sign({ ...claimsOf(user), org: orgs[at % count] });
    return proposalRequest(token, { action: 'payment.create', input });
  });
  const { rows } = await rig.database.query(`SELECT id FROM ${server.schema}.tenants WHERE name = ANY ($1)`, [
    orgs,
  ]);
  const schemas = rows.map(({ id }) => `${server.schema}_${id}`);
  const sum = (from) => schemas.map((schema) => `(SELECT count(*) FROM ${schema}.${from})`).join(' + ');
  const rowCounts = `SELECT (${sum("records WHERE entity = 'payment'")})::int AS payments, (${sum('log_entries')})::int AS logged`;
  return { ...server, name, requests, schemas, rowCounts, profiler: undefined };
}

/** A tenant may have been closed while the other contenders ran. */
async function openTenants({ port, requests, schemas }) {
  const connection = await openConnection(port);
  for (const request of requests.slice(0, schemas.length)) await connection.send(request);
  connection.close();
}

async function bytesOf({ database }, { schemas }) {
  const { rows } = await database.query(
    `SELECT sum(pg_total_relation_size(oid))::float8 AS stored, (pg_current_wal_lsn() - '0/0')::float8 AS wal
     FROM pg_class WHERE relkind = 'r' AND relnamespace = ANY ($1::regnamespace[])`,
    [schemas],
  );
  return rows[0];
}

async function measureWithBytes(rig, contender, load) {
  await openTenants(contender);
  const before = await bytesOf(rig, contender);
  const figures = await measure(rig.database, contender, { ...load, requests: contender.requests });
  const after = await bytesOf(rig, contender);
  const each = (kind) => (after[kind] - before[kind]) / figures.answered;
  return { ...figures, storedBytes: each('stored'), walBytes: each('wal') };
}

function costNote(runs, { name }) {
  const own = runs.filter(({ contender }) => contender === name);
  const median = (key) =>
    figure(
      quantile(
        own.map((run) => run[key]),
        0.5,
      ),
    );
  return `${name}, each decision: ${median('serviceCpuMs')} ms of the service's CPU, ${median('databaseCpuMs')} ms of PostgreSQL's, ${median('storedBytes')} bytes stored with indexes, ${median('walBytes')} bytes of WAL.`;
}

export async function run(context) {
  if (process.platform !== 'linux') return { notes: ['Skipped tenants: it reads /proc, which needs Linux.'] };
  const { tenants } = context.options;
  const busyCount = Math.min(maxBusy, tenants);
  const rig = await startRig(context);
  const load = rig.loadOf('allowed', 'tenants');
  const crowded = await startWithTenants(rig, 'crowded');
  await makeIdleTenants(rig, crowded);
  const plain = await startBaseline(rig, 'baseline');
  const baseline = { ...plain, requests: load.requests, schemas: [plain.schema] };
  const alone = await spreadOver(rig, await startWithTenants(rig, 'alone'), 'one tenant alone', 1);
  const amongIdle = await spreadOver(rig, crowded, `one among ${figure(tenants)} idle`, 1);
  const busy = await spreadOver(rig, crowded, `${busyCount} busy`, busyCount);

  const contenders = [baseline, busy, alone, amongIdle];
  const runs = await runRounds(context, contenders, [load], (contender, _, seconds) =>
    measureWithBytes(rig, contender, { ...load, seconds }),
  );
  const peakMb = memoryMb(crowded.pids[0], 'VmHWM');
  return {
    runs,
    targets: [
      ...judgeRatios(runs, [
        { case: load.name, of: amongIdle.name, to: alone.name, atLeast: 0.9 },
        { case: load.name, of: busy.name, to: baseline.name, atLeast: 1 },
      ]),
      judgeFigure(`${figure(tenants)} tenants: peak RSS, MB`, peakMb, { atMost: maxPeakMb }),
    ],
    notes: contenders.map((contender) => costNote(runs, contender)),
  };
}
