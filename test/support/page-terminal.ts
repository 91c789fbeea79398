import { execFile } from 'node:child_process';
import { expect } from 'vitest';
import { cliPath } from './serve.js';

/** Runs blocks as one terminal would: each sees the variables and functions of those before it. */
export function run(commands, cwd, url): Promise<{ failed: boolean; output: string }> {
  const script = `
    set -ae
    if [ -f .terminal ]; then . ./.terminal; fi
    npx() { [ "$1" = countersign ] && "$NODE" "$CLI" "\${@:2}"; }
    ${commands.replaceAll('localhost:8787', url)}
    { export -p; declare -f; } > .terminal`;
  const env = {
    PATH: process.env.PATH,
    NODE: process.execPath,
    CLI: cliPath,
    ...(url && { COUNTERSIGN_URL: url }),
  };
  return new Promise((resolve) => {
    execFile('bash', ['-c', script], { cwd, env }, (error, stdout, stderr) =>
      resolve({ failed: error !== null, output: stdout + stderr }),
    );
  });
}

/** The text with a page's `diff` block applied. */
export function patched(text, diff) {
  const side = (dropped) => diff.replace(dropped, '').replace(/^./gm, '');
  expect(text).toContain(side(/^\+.*\n/gm));
  return text.replace(side(/^\+.*\n/gm), side(/^-.*\n/gm));
}
