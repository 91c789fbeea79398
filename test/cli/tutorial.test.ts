import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createTestDatabase } from '../support/database.js';
import { cliPath, spawnServe } from '../support/serve.js';
import { testMasterKey } from '../support/service.js';

const page = await readFile(new URL('../../docs/start/tutorial.md', import.meta.url), 'utf8');

/** Runs blocks as one terminal would: each sees the variables and functions of those before it. */
function run(commands, cwd, url): Promise<{ failed: boolean; output: string }> {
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

function patched(text, diff) {
  const side = (dropped) => diff.replace(dropped, '').replace(/^./gm, '');
  expect(text).toContain(side(/^\+.*\n/gm));
  return text.replace(side(/^\+.*\n/gm), side(/^-.*\n/gm));
}

it('works as written, from init to a published action', async () => {
  const root = await mkdtemp(join(tmpdir(), 'countersign-tutorial-'));
  let service;
  onTestFinished(async () => {
    await service?.kill();
    await rm(root, { recursive: true });
  });

  let url = '';
  let output = '';
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)];
  for (const [at, { 1: language, 2: text, index }] of blocks.entries()) {
    // A block of YAML, or a change to one, belongs to the file that the page named last.
    const file = join(
      root,
      page
        .slice(0, index)
        .match(/(?<=`)shop\/[\w.]+(?=`)/g)
        ?.at(-1) ?? '',
    );
    const served = /^npx countersign serve --contracts (\S+)\n$/.exec(text)?.[1];
    if (served) {
      service = spawnServe(
        ['--contracts', join(root, served), '--data', join(root, '.countersign'), '--port', '0'],
        {
          DATABASE_URL: (await createTestDatabase()).url,
          COUNTERSIGN_MASTER_KEY: testMasterKey,
        },
      );
      url = await service.listening();
    } else if (language === 'sh') {
      const result = await run(text, root, url);
      output = result.output;
      expect(result.failed, output).toBe(blocks[at + 1]?.[2].startsWith('FAIL') ?? false);
    } else if (language === 'yaml') await writeFile(file, text);
    else if (language === 'diff') await writeFile(file, patched(await readFile(file, 'utf8'), text));
    else expect(output).toContain(text.trim());
  }
  expect(output).toContain('"customer":"alice"');
});
