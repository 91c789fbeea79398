import { expect, vi } from 'vitest';
import { Pruner } from '../../../src/store/retention/pruner.js';
import { startTestService } from '../../support/service.js';

/** A service prunes once as it starts. This waits for that, or it could announce a pruning of what a test backdates. */
export async function startAndAwaitPruning(options: Parameters<typeof startTestService>[0]) {
  const run = vi.spyOn(Pruner.prototype, 'run');
  try {
    const service = await startTestService(options);
    await vi.waitFor(() => expect(run).toHaveResolved(), 60_000);
    return service;
  } finally {
    run.mockRestore();
  }
}
