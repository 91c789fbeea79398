import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
// For what it does to the environment.
import '../../../vitest.config.js';
import { bugs } from './bugs.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));

function plant({ name, file, text, becomes }) {
  const path = `${root}${file}`;
  const parts = readFileSync(path, 'utf8').split(text);
  if (parts.length !== 2) throw new Error(`Update "${name}": ${file} must hold \`${text}\` once.`);
  return { name, enforce: 'pre', load: (id) => (id === path ? parts.join(becomes) : null) };
}

const project = (name, file, plugins, provide) => ({
  root,
  plugins,
  test: { name, include: [`test/simulation/${file}`], testTimeout: 300_000, provide },
});

export default defineConfig({
  root,
  test: {
    globalSetup: 'test/support/global-setup.ts',
    reporters: 'verbose',
    silent: true,
    projects: [
      project('no bug', '**/*.test.ts', []),
      ...bugs.map((bug) =>
        bug.breaks
          ? project(bug.name, 'planted/breaks-promise.ts', [plant(bug)], { breaks: bug.breaks })
          : project(bug.name, 'planted/is-caught.ts', [plant(bug)]),
      ),
    ],
  },
});
