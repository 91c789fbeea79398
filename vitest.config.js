import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { defineConfig } from 'vitest/config';

// Settings from the developer's shell must not point a test at a real database, issuer or collector.
for (const name of Object.keys(process.env)) {
  if (/^(DATABASE_URL$|COUNTERSIGN_|OTEL_|PG[A-Z])/.test(name)) delete process.env[name];
}

const sourceFolder = fileURLToPath(new URL('src', import.meta.url));

/** Runs with faults, fuzzing, long searches and a browser, which `npm test` leaves to `npm run test:full`. */
const longTests = [
  'test/{faults,fuzz,console}/**/*.test.ts',
  'test/**/{kill,crash,*soundness}.test.ts',
  'test/core/attack/holes.test.ts',
];

/** A worker thread cannot load TypeScript, so a module that the source names by URL is taken from the build. */
const builtWorkers = {
  name: 'built-workers',
  enforce: 'pre',
  transform(code, id) {
    const path = relative(sourceFolder, id);
    if (path.startsWith('..')) return null;
    const builtUrl = JSON.stringify(pathToFileURL(join(sourceFolder, '../dist', path)));
    return { code: code.replace(/(?<=new URL\('[^']+\.js', )import\.meta\.url/g, builtUrl), map: null };
  },
};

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
      {
        plugins: [builtWorkers],
        test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: longTests, ...common },
      },
      { plugins: [builtWorkers], test: { name: 'long', include: longTests, ...common } },
    ],
  },
});
