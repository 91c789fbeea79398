import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Settings from the developer's shell must not point a test at a real database, issuer or collector.
for (const name of Object.keys(process.env)) {
  if (/^(DATABASE_URL$|COUNTERSIGN_|OTEL_|PG[A-Z])/.test(name)) delete process.env[name];
}

/** Runs with faults, fuzzing and a browser, which `npm test` leaves to `npm run test:full`. */
const longTests = ['test/{faults,fuzz,console}/**/*.test.ts', 'test/**/{kill,crash}.test.ts'];

const common = {
  testTimeout: 90_000,
  hookTimeout: 120_000,
  // Loading the server anew for each file would take longer than most files' tests.
  isolate: false,
  setupFiles: 'test/support/restore-globals.ts',
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // One more than the cores, since a test often waits for PostgreSQL or a child process.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    projects: [
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: longTests, ...common } },
      { test: { name: 'long', include: longTests, ...common } },
    ],
  },
});
