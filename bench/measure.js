import { probes } from './cases.js';
import { cpuMsOf } from './cpu.js';
import { applyLoad, openConnection } from './load.js';
import { quantile } from './summary.js';

export async function probeRule(server, requestFor) {
  const connection = await openConnection(server.port);
  try {
    for (const probe of [...probes, ...(server.ownProbes ?? [])]) {
      const status = await connection.send(requestFor(probe));
      if (status !== probe.status) {
        throw new Error(`${server.name} answered ${status}, not ${probe.status}, to: ${probe.rule}.`);
      }
    }
  } finally {
    connection.close();
  }
}

/** One timed run. Throws unless the database holds exactly the rows that the answers promised. */
export async function measure(database, server, load) {
  const rowsBefore = await database.one(server.rowCounts);
  const cpuBeforeMs = cpuMsOf([server.pid, database.pid]);
  const { answered, elapsedMs, latenciesMs } = await applyLoad({ port: server.port, ...load });
  const cpuMs = cpuMsOf([server.pid, database.pid]) - cpuBeforeMs;
  const rowsAfter = await database.one(server.rowCounts);

  const promised = { payments: load.status === 200 ? answered : 0, logged: answered };
  for (const [rows, count] of Object.entries(promised)) {
    const stored = rowsAfter[rows] - rowsBefore[rows];
    if (stored !== count) throw new Error(`${server.name} stored ${stored} ${rows} rows, not ${count}.`);
  }
  return {
    requestsPerSecond: (answered / elapsedMs) * 1000,
    p50Ms: quantile(latenciesMs, 0.5),
    p99Ms: quantile(latenciesMs, 0.99),
    cpuMsPerRequest: cpuMs / answered,
  };
}
