import { randomInt } from 'node:crypto';
import { expect, it } from 'vitest';
import { Reach } from './reach.js';
import { quickSeeds, simulate } from './simulate.js';

const { SIMULATION_SEED: seed, SIMULATION_SECONDS: seconds } = process.env;
const noTimeout = 0;

if (seconds) {
  it(`agrees with the model on new seeds for ${seconds} seconds`, { timeout: noTimeout }, async () => {
    const reach = new Reach();
    const first = seed ? Number(seed) : randomInt(2 ** 31);
    const endMs = Date.now() + Number(seconds) * 1000;
    let next = first;
    do await simulate(next++, reach);
    while (Date.now() < endMs);
    const counts = [...reach.counts].map(([label, count]) => `${label}: ${count}`).join(', ');
    process.stdout.write(`Seeds ${first} to ${next - 1}: ${reach.requests} requests.\n${counts}\n`);
    expect(reach.missed).toEqual([]);
  });
} else if (seed) {
  it(`agrees with the model on seed ${seed}`, () => simulate(Number(seed), new Reach()));
} else {
  it('agrees with the model, and reaches every outcome and kind of rule', { timeout: 600_000 }, async () => {
    const reach = new Reach();
    for (const each of quickSeeds) await simulate(each, reach);
    // Traffic follows how races came out, so a rare outcome may take another round.
    for (const each of [...quickSeeds, ...quickSeeds])
      if (reach.missed.length > 0) await simulate(each, reach);
    expect(reach.missed).toEqual([]);
  });
}
