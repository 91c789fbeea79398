import { expect, it } from 'vitest';
import { Reach } from '../reach.js';
import { Divergence } from '../replay.js';
import { quickSeeds, simulate } from '../simulate.js';

it('is caught by the quick run', async ({ annotate }) => {
  const run = async () => {
    for (const seed of quickSeeds) await simulate(seed, new Reach());
  };
  const error = await run().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Divergence);
  await annotate(/^.*?entry \d+/i.exec(error.message)[0]);
});
