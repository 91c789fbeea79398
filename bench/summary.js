export function quantile(values, fraction) {
  const sorted = Float64Array.from(values).sort();
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}

export const spread = (values) => ({
  median: quantile(values, 0.5),
  min: Math.min(...values),
  max: Math.max(...values),
});

const runsOf = (runs, name, contender) =>
  runs.filter((run) => run.case === name && run.contender === contender);

/**
 * Compares runs of the same round, which are neighbours in time, so a slow spell of the machine
 * weighs on both sides. `undefined` if either side did not run.
 */
export function ratioOf(runs, { case: name, of, to, figure = 'requestsPerSecond' }) {
  const [own, others] = [of, to].map((contender) => runsOf(runs, name, contender));
  if (own.length === 0 || others.length === 0) return undefined;
  return spread(own.map((run, round) => run[figure] / others[round][figure]));
}

/** One result for each case and contender. Its ratio is to the case's first contender. */
export function summarise(runs) {
  return runs
    .filter((run) => run.round === 1)
    .map(({ case: name, contender }) => {
      const spreadOf = (figure) => spread(runsOf(runs, name, contender).map((run) => run[figure]));
      const first = runs.find((run) => run.case === name).contender;
      return {
        case: name,
        contender,
        requestsPerSecond: spreadOf('requestsPerSecond'),
        ratio: ratioOf(runs, { case: name, of: contender, to: first }),
        p50Ms: spreadOf('p50Ms').median,
        p99Ms: spreadOf('p99Ms').median,
        cpuMsPerRequest: spreadOf('cpuMsPerRequest').median,
        serviceCpuMs: spreadOf('serviceCpuMs').median,
        databaseCpuMs: spreadOf('databaseCpuMs').median,
      };
    });
}
