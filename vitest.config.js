import { defineConfig } from 'vitest/config';

// Settings from the developer's shell must not point a test at a real database, issuer or collector.
for (const name of Object.keys(process.env)) {
  if (/^(DATABASE_URL$|COUNTERSIGN_|OTEL_|PG[A-Z])/.test(name)) delete process.env[name];
}

const pureTests = 'test/{json,expression,contract,decision,contract-tests,provenance}/**/*.test.ts';
const timeouts = { testTimeout: 60_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'pure', include: [pureTests], ...timeouts } },
      {
        test: {
          name: 'service',
          include: ['test/**/*.test.ts'],
          exclude: [pureTests],
          globalSetup: 'test/support/global-setup.ts',
          ...timeouts,
        },
      },
    ],
  },
});
