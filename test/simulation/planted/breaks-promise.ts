import { expect, inject, it } from 'vitest';
import { quickSeeds, simulate } from '../promises/simulate.js';
import { Broken } from '../promises/stage.js';

declare module 'vitest' {
  interface ProvidedContext {
    breaks: string;
  }
}

it('breaks its promise in the quick run', async () => {
  const run = async () => {
    for (const seed of quickSeeds) await simulate(seed);
  };
  const error = await run().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Broken);
  expect(error.promise, error.message).toBe(inject('breaks'));
});
