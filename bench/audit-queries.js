// How long auditors' questions take as the log grows: node bench/audit-queries.js [ENTRIES...]
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { DenialStore } from '../dist/store/denials/denial-store.js';
import { loadContract } from '../dist/cli/contract-folder.js';
import { signLocalToken } from '../dist/server/platform/identity/local-token.js';
import { startService } from '../dist/service.js';
import { readSettings } from '../dist/server/platform/settings/settings.js';
import { fillLog } from './audit-queries-fill.js';
import { startDatabase } from './database.js';
import { profileDenialReads } from './query-profile.js';
import { quantile } from './summary.js';

const rounds = 7;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 1_000_000];
const contract = await loadContract(fileURLToPath(new URL('../contracts/payments', import.meta.url)));

const counts = '/v1/denials/counts';
const questions = {
  'newest rows': '/v1/denials',
  'a common stage': '/v1/denials?stage=shape',
  'a rare effect': '/v1/denials?effect=freeze',
  'three filters, a week': '/v1/denials?stage=check&field=memo&agent=agent3&from=2026-03-08&to=2026-03-14',
  'filters that never meet': '/v1/denials?stage=authz&field=amount',
  'an actor and a rule': '/v1/denials?actor=user13@example.com&rule=no_links',
  'by rule, all days': `${counts}?by=rule&interval=day`,
  'by rule, all hours': `${counts}?by=rule&interval=hour`,
  'by agent, a day of minutes': `${counts}?by=agent&interval=minute&from=2026-03-16&to=2026-03-16`,
  'by action, from inside the burst': `${counts}?by=action&interval=day&from=2026-03-16T00:04:30Z`,
  'by actor, all days': `${counts}?by=actor&interval=day`,
  'by actor, all hours': `${counts}?by=actor&interval=hour`,
  'by actor, one rule, all days': `${counts}?by=actor&interval=day&rule=grant`,
  'one actor by rule, all hours': `${counts}?by=rule&interval=hour&actor=user13@example.com`,
  "a record's decisions": '/v1/audit/records/payment/hot',
  "a decision's entries": '/v1/audit/decisions/c4ca4238-a0b9-2382-0dcc-509a6f75849b',
  'changes, in an empty scope': '/v1/changes',
};

async function prepare(folder, entries, cleanUp) {
  const database = await startDatabase(folder, cleanUp);
  const settings = readSettings({
    DATABASE_URL: database.url,
    COUNTERSIGN_MASTER_KEY: Buffer.alloc(32).toString('base64'),
    COUNTERSIGN_LOG_LEVEL: 'error',
  });
  const service = await startService({ contract, dataDir: folder, host: '127.0.0.1', port: 0, settings });
  cleanUp(() => service.close());
  await fillLog(database.query, entries);
  await database.query('ANALYZE');
  const startMs = performance.now();
  const isTallied = async () =>
    (await database.one('SELECT position = size AS done FROM tally_cursor, log_head')).done;
  const pool = new pg.Pool({ connectionString: database.url, max: 1 });
  cleanUp(() => pool.end());
  while (!(await isTallied())) if (!(await new DenialStore({ pool }).tallyNext())) await sleep(10);
  const tallySeconds = (performance.now() - startMs) / 1000;
  // Tallying a month at once leaves autovacuum no time to make the space of dropped tallies reusable.
  await database.query('VACUUM FULL denial_tallies');
  await database.query('VACUUM ANALYZE');
  const stored = await database.one(`SELECT (SELECT count(*) FROM denials)::int AS "denial rows",
    pg_size_pretty(pg_total_relation_size('denials')) AS denials, pg_size_pretty(pg_total_relation_size('denial_tallies')) AS tallies`);
  const { rows: series } = await database.query(`SELECT series, count(*)::int AS tallies,
    round(sum(pg_column_size(t.*)) / 1e6, 1)::float AS "MB without indexes" FROM denial_tallies t GROUP BY 1 ORDER BY 1`);
  const { token } = await signLocalToken(folder, {
    subject: 'auditor',
    roles: ['auditor', 'customer'],
    lifetimeSeconds: 3600,
  });
  async function get(path) {
    const response = await fetch(service.url + path, { headers: { authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  }
  const profile = (path) => profileDenialReads(database, async () => (await get(path)).arrayBuffer());
  return {
    get,
    profile,
    series,
    facts: { entries, ...stored, 'tallied in s': Number(tallySeconds.toFixed(1)) },
  };
}

/** Medians of rounds in which the sizes take turns. */
async function time(logs, path) {
  const times = logs.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, { get }] of logs.entries()) {
      const startMs = performance.now();
      await (await get(path)).arrayBuffer();
      times[index].push(performance.now() - startMs);
    }
  }
  const medians = times.map((each) => quantile(each, 0.5));
  return {
    ...Object.fromEntries(medians.map((ms, index) => [`ms at ${sizes[index]}`, Number(ms.toFixed(1))])),
    ratio: Number((medians.at(-1) / medians[0]).toFixed(1)),
  };
}

/** The memory is of this process, which is both the service and its client. */
async function timeExport({ get, facts }) {
  const startMs = performance.now();
  let [lines, peakBytes] = [0, 0];
  for await (const chunk of (await get('/v1/denials/export?format=csv')).body) {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
  }
  if (lines - 1 !== facts['denial rows']) throw new Error(`The export has ${lines} lines.`);
  const seconds = (performance.now() - startMs) / 1000;
  return {
    ...facts,
    'exported rows/s': Math.round(lines / seconds),
    'peak MiB': Math.round(peakBytes / 2 ** 20),
  };
}

const folder = await mkdtemp(join(tmpdir(), 'countersign-bench-'));
const cleanUps = [() => rm(folder, { recursive: true, force: true })];
try {
  // Under root, PostgreSQL runs as another user.
  await chmod(folder, 0o755);
  const logs = [];
  for (const size of sizes)
    logs.push(await prepare(join(folder, String(size)), size, (step) => cleanUps.unshift(step)));
  const results = {};
  for (const [name, path] of Object.entries(questions)) results[name] = await time(logs, path);
  console.table(results);
  for (const { profile, series, facts } of logs) {
    const profiles = {};
    for (const [name, path] of Object.entries(questions))
      if (path.startsWith('/v1/denials')) profiles[name] = await profile(path);
    console.log(`Profile at ${facts.entries} entries`);
    console.table(profiles);
    console.table(series);
  }
  const exports = [];
  for (const log of logs) exports.push(await timeExport(log));
  console.table(exports);
} finally {
  for (const step of cleanUps) await step();
}
