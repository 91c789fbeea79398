// Time and peak memory of `countersign audit export` and `verify`: node bench/audit-verify.js [ENTRIES...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { loadContract } from '../dist/cli/contract-folder.js';
import { signLocalToken } from '../dist/server/platform/identity/local-token.js';
import { growLog } from './audit-verify-fill.js';
import { startDatabase } from './database.js';
import { startServerProcess } from './server-process.js';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const command = pathTo('../dist/cli/main.js');
const contracts = pathTo('../contracts/payments');
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 1_000_000];

// Loaded into the command. Linux carries a parent's peak over into `maxRSS`, but not into VmHWM.
const probe = `
  import { existsSync, readFileSync, writeSync } from 'node:fs';
  process.on('exit', () => {
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    const status = existsSync('/proc/self/status') ? readFileSync('/proc/self/status', 'utf8') : '';
    const peakKiB = Number(/VmHWM:\\s*(\\d+)/.exec(status)?.[1] ?? maxRSS);
    writeSync(3, JSON.stringify({ peakKiB, cpuMicroseconds: userCPUTime + systemCPUTime }));
  });`;

async function measure(step, entries, args) {
  const startMs = performance.now();
  const child = spawn(
    process.execPath,
    ['--import', `data:text/javascript,${encodeURIComponent(probe)}`, command, 'audit', ...args, '--json'],
    { env: {}, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] },
  );
  const [[code], output, usage] = await Promise.all([
    once(child, 'close'),
    text(child.stdout),
    text(child.stdio[3]),
  ]);
  if (code !== 0 || JSON.parse(output).last !== entries - 1) throw new Error(`${step} failed: ${output}`);
  const { peakKiB, cpuMicroseconds } = JSON.parse(usage);
  return {
    step,
    entries,
    'peak MiB': Math.round(peakKiB / 1024),
    seconds: Math.round((performance.now() - startMs) / 100) / 10,
    'CPU seconds': Math.round(cpuMicroseconds / 1e5) / 10,
    'denial rows': JSON.parse(output).denials ?? '',
  };
}

/** Leaves that the service itself wrote: three allowed payments for each one with an override and a denial. */
async function realLeaves(call, database) {
  const propose = (subject, role, proposal) => call(subject, role, '/v1/proposals', JSON.stringify(proposal));
  await propose('office', 'backoffice', {
    action: 'quote.create',
    id: 'q1',
    input: { customer: 'alice', cap: 500 },
  });
  for (const input of [
    { amount: 5 },
    { amount: 6 },
    { amount: 7 },
    { amount: 50_000, recipient: 'mallory' },
  ]) {
    await propose('alice', 'agent', { action: 'payment.create', input: { quote: 'q1', ...input } });
  }
  const { rows } = await database.query('SELECT leaf FROM log_entries ORDER BY position DESC LIMIT 4');
  return rows.map(({ leaf }) => JSON.parse(leaf));
}

const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
const cleanUps = [() => rm(folder, { recursive: true, force: true })];
const cleanUp = (step) => cleanUps.unshift(step);
try {
  // Under root, PostgreSQL runs as another user.
  await chmod(folder, 0o755);
  const [data, bundle, key] = ['data', 'bundle.jsonl', 'log.key'].map((name) => join(folder, name));
  const database = await startDatabase(data, cleanUp);
  const { port } = await startServerProcess({
    args: [command, 'serve', '--contracts', contracts, '--data', data],
    env: { PATH: process.env.PATH },
    logFile: join(folder, 'service.log'),
    cleanUp,
  });
  const url = `http://127.0.0.1:${port}`;
  async function call(subject, role, path, body) {
    const { token } = await signLocalToken(data, { subject, roles: [role], lifetimeSeconds: 60 });
    const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
    return (await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body })).text();
  }
  await writeFile(key, await call('carol', 'auditor', '/v1/audit/key'));
  const samples = await realLeaves(call, database);
  const contract = await loadContract(contracts);
  const service = ['--url', url, '--data', data];
  for (const entries of sizes.toSorted((one, other) => one - other)) {
    await growLog(database, { contract, samples }, entries);
    console.table([
      await measure('export', entries, ['export', '--output', bundle, ...service]),
      await measure('verify the bundle', entries, ['verify', bundle, '--key', key]),
      await measure('verify the service', entries, ['verify', '--key', key, ...service]),
    ]);
    console.log(`The bundle has ${Math.round((await stat(bundle)).size / 2 ** 20)} MiB.`);
  }
} finally {
  for (const step of cleanUps) await step();
}
