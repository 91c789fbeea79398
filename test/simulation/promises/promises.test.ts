import { randomInt } from 'node:crypto';
import { expect, it } from 'vitest';
import { quickSeeds, simulate, situations } from './simulate.js';

const { SIMULATION_SEED: seed, SIMULATION_SECONDS: seconds } = process.env;
const noTimeout = 0;
const missedOf = (seen: Set<string>) => situations.filter((situation) => !seen.has(situation));

if (seconds) {
  it(`keeps its promises on new seeds for ${seconds} seconds`, { timeout: noTimeout }, async () => {
    const seen = new Set<string>();
    const first = seed ? Number(seed) : randomInt(2 ** 31);
    const endMs = Date.now() + Number(seconds) * 1000;
    let next = first;
    do await simulate(next++, seen);
    while (Date.now() < endMs);
    process.stdout.write(`The promises held on seeds ${first} to ${next - 1}.\n`);
    expect(missedOf(seen)).toEqual([]);
  });
} else if (seed) {
  it(`keeps its promises on seed ${seed}`, () => simulate(Number(seed)));
} else {
  it('keeps its promises, and meets every situation', { timeout: 180_000 }, async () => {
    const seen = new Set<string>();
    for (const each of quickSeeds) await simulate(each, seen);
    expect(missedOf(seen)).toEqual([]);
  });
}
