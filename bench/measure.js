import { probes } from './cases.js';
import { cpuMsOf } from './cpu.js';
import { applyLoad, openConnection } from './load.js';
import { quantile } from './summary.js';

export async function probeRule({ requestFor }, server, ownProbes = []) {
  const connection = await openConnection(server.port);
  try {
    for (const probe of [...probes, ...ownProbes]) {
      const status = await connection.send(requestFor(probe));
      if (status !== probe.status) {
        throw new Error(`${server.name} answered ${status}, not ${probe.status}, to: ${probe.rule}.`);
      }
    }
  } finally {
    connection.close();
  }
}

/** Throws unless the database holds exactly the rows that the answers promised. */
export function checkRows(server, before, after, promised) {
  for (const [rows, count] of Object.entries(promised)) {
    const stored = after[rows] - before[rows];
    if (stored !== count) throw new Error(`${server.name} stored ${stored} ${rows} rows, not ${count}.`);
  }
}

/** One timed run. */
export async function measure(database, server, load) {
  const cpuMs = () => [server.pids, [database.pid]].map(cpuMsOf);
  const rowsBefore = load.onlyReads || (await database.one(server.rowCounts));
  const cpuBeforeMs = cpuMs();
  const { answered, elapsedMs, latenciesMs } = await applyLoad({ port: server.port, ...load });
  const [serviceCpuMs, databaseCpuMs] = cpuMs().map((ms, at) => (ms - cpuBeforeMs[at]) / answered);
  if (!load.onlyReads) {
    const promised = { payments: load.status === 200 ? answered : 0, logged: answered };
    checkRows(server, rowsBefore, await database.one(server.rowCounts), promised);
  }
  return {
    requestsPerSecond: (answered / elapsedMs) * 1000,
    p50Ms: quantile(latenciesMs, 0.5),
    p99Ms: quantile(latenciesMs, 0.99),
    cpuMsPerRequest: serviceCpuMs + databaseCpuMs,
    serviceCpuMs,
    databaseCpuMs,
    answered,
  };
}
