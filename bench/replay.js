// Time and memory of a replay, and what it does to proposals: node bench/replay.js [DECISIONS]
import { chmod, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { localTokens } from '../dist/cli/connect.js';
import { Countersign } from '../dist/client/index.js';
import { openConnection, proposalRequest } from './load.js';
import { startServerProcess } from './server-process.js';

const decisions = Number(process.argv[2] ?? 1_000_000);
const users = 64;
const command = join(import.meta.dirname, '../dist/cli/main.js');

const contract = parse(await readFile(join(import.meta.dirname, 'contract/payments.yaml'), 'utf8'));
contract.roles.operator = { kind: 'human', grants: { 'contract.publish': true, 'audit.read': true } };
// It denies about a tenth of the payments, so the replay's totals and windows differ from the real ones.
const max = Math.ceil((0.9 * decisions) / users);
const draft = {
  ...contract,
  limits: { daily: { sum: 'payment.amount', per: 'actor.user_name', max, window: '24h' } },
};

async function send(connection, request) {
  const status = await connection.send(request);
  if (status !== 200) throw new Error(`A proposal answered ${status}.`);
}

/** One proposal after another until `isOver`, with the service's memory beside each. */
async function probe(connection, request, pid, isOver) {
  const timesMs = [];
  let peakKiB = 0;
  while (!isOver()) {
    const startMs = performance.now();
    await send(connection, request);
    timesMs.push(performance.now() - startMs);
    peakKiB = Math.max(
      peakKiB,
      Number(/VmRSS:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))[1]),
    );
    await sleep(10);
  }
  timesMs.sort((a, b) => a - b);
  const at = (share) => Number(timesMs[Math.floor(share * (timesMs.length - 1))].toFixed(1));
  return { 'proposal p50 ms': at(0.5), 'proposal p99 ms': at(0.99), 'peak MiB': Math.round(peakKiB / 1024) };
}

const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
const cleanUps = [() => rm(folder, { recursive: true, force: true })];
try {
  // Under root, PostgreSQL runs as another user.
  await chmod(folder, 0o755);
  const [contracts, data] = [join(folder, 'contract'), join(folder, 'data')];
  await mkdir(contracts);
  await writeFile(join(contracts, 'contract.yaml'), stringify(contract));
  const { port, child } = await startServerProcess({
    args: [command, 'serve', '--contracts', contracts, '--data', data],
    env: { PATH: process.env.PATH },
    logFile: join(folder, 'service.log'),
    cleanUp: (step) => cleanUps.unshift(step),
  });
  const sign = (subject, role) => localTokens(data, { subject, roles: [role], lifetimeSeconds: 86_400 })();
  const seeder = await sign('seeder', 'seeder');
  const payers = await Promise.all(
    Array.from({ length: users }, async (_, at) => {
      const [id, connection] = [`user${at}`, await openConnection(port)];
      cleanUps.unshift(() => connection.close());
      await send(
        connection,
        proposalRequest(seeder, { action: 'quote.create', id, input: { customer: id, cap: 1e9 } }),
      );
      const request = proposalRequest(await sign(id, 'agent'), {
        action: 'payment.create',
        input: { quote: id, amount: 1 },
      });
      return { connection, request };
    }),
  );
  let left = decisions;
  await Promise.all(
    payers.map(async ({ connection, request }) => {
      while (left-- > 0) await send(connection, request);
    }),
  );

  const [{ connection, request }] = payers;
  const idleUntilMs = performance.now() + 3000;
  const alone = await probe(connection, request, child.pid, () => performance.now() > idleUntilMs);
  const client = new Countersign({
    url: `http://127.0.0.1:${port}`,
    token: await sign('operator', 'operator'),
  });
  const startMs = performance.now();
  let isOver = false;
  const [report, beside] = await Promise.all([
    client
      .replay([{ path: 'contract.yaml', text: stringify(draft) }], { since: '1d' })
      .finally(() => (isOver = true)),
    probe(connection, request, child.pid, () => isOver),
  ]);
  const seconds = (performance.now() - startMs) / 1000;
  console.log(`${report.replayed} replayed in ${seconds.toFixed(1)} s, ${report.newly.denied} newly denied`);
  console.table({ 'before the replay': alone, 'during it': beside });
} finally {
  for (const step of cleanUps) await step();
}
