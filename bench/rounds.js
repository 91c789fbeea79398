import { writeProfile } from './profile.js';

const warmUpFactor = 2;

/**
 * Calls `run(contender, load, seconds)` for each pair in each round. Round 0 is the warm-up. The order
 * flips each round, so nobody always inherits the same leftovers. Profiles come from one more run, not counted.
 */
export async function runRounds({ options, signal }, contenders, loads, run) {
  const { rounds, seconds, profile } = options;
  const runs = [];
  for (let round = 0; round <= rounds; round++) {
    console.error(round === 0 ? 'Warming up' : `Round ${round} of ${rounds}`);
    for (const load of loads) {
      for (const contender of round % 2 === 1 ? contenders : contenders.toReversed()) {
        signal.throwIfAborted();
        const figures = await run(contender, load, round === 0 ? seconds * warmUpFactor : seconds).catch(
          (cause) => {
            throw new Error(`${contender.name} failed in the case ${load.name}.`, { cause });
          },
        );
        if (round > 0) runs.push({ round, case: load.name, contender: contender.name, ...figures });
      }
    }
  }
  for (const contender of contenders.filter(({ profiler }) => profile && profiler)) {
    for (const load of loads) {
      const name = `${load.name} ${contender.name}`;
      await writeProfile(contender.profiler, profile, name, () =>
        run(contender, load, seconds * warmUpFactor),
      );
    }
  }
  return runs;
}
