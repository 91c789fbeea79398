import fc from 'fast-check';

const { FUZZ_SEED: givenSeed, FUZZ_SECONDS: seconds } = process.env;
const durationMs = Number(seconds ?? 0) * 1000;
const caseTimeoutMs = 30_000;

/** Leaves time to finish the last seed, and to shrink a failure. */
export const testTimeoutMs = durationMs + 120_000;

/** Runs one fixed seed, or with FUZZ_SECONDS, new ones for that long. A failure prints its seed. */
export async function fuzz<Value>(
  values: fc.Arbitrary<Value>,
  numRuns: number,
  check: (value: Value) => Promise<void> | void,
): Promise<void> {
  const property = fc.asyncProperty(values, async (value) => {
    await check(value);
  });
  const endMs = Date.now() + durationMs;
  let seed = Number(givenSeed ?? (seconds ? Date.now() : 1));
  // fast-check's own time limit would count a case that hangs until then as passed.
  do await fc.assert(property, { seed: seed++, numRuns, timeout: caseTimeoutMs, includeErrorInReport: true });
  while (Date.now() < endMs);
}
