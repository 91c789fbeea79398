export function quantile(values, fraction) {
  const sorted = Float64Array.from(values).sort();
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}

const spread = (values) => ({
  median: quantile(values, 0.5),
  min: Math.min(...values),
  max: Math.max(...values),
});

/**
 * One result for each case and contender. A ratio compares runs of the same round, which are
 * neighbours in time, so a slow spell of the machine weighs on both sides.
 */
export function summarise(runs, contenders) {
  const runsOf = (name, contender) => runs.filter((run) => run.case === name && run.contender === contender);
  return runs
    .filter((run) => run.round === 1)
    .map(({ case: name, contender }) => {
      const own = runsOf(name, contender);
      const ratioTo = (other) => {
        const others = runsOf(name, other);
        return spread(own.map((run, round) => run.requestsPerSecond / others[round].requestsPerSecond));
      };
      const { variantOf } = contenders.find((each) => each.name === contender);
      const medianOf = (figure) => spread(own.map((run) => run[figure])).median;
      return {
        case: name,
        contender,
        requestsPerSecond: spread(own.map((run) => run.requestsPerSecond)),
        ratio: ratioTo(contenders[0].name),
        ratioToPlain: variantOf && ratioTo(variantOf),
        p50Ms: medianOf('p50Ms'),
        p99Ms: medianOf('p99Ms'),
        cpuMsPerRequest: medianOf('cpuMsPerRequest'),
      };
    });
}
