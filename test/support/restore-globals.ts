import { afterAll, vi } from 'vitest';

// Test files share a process, so none may leave its clock, settings or spies to the next.
afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});
