import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { loadContract, readTestFiles } from '../../../src/cli/contract-folder.js';
import { runTests } from '../../../src/core/testing/run-tests.js';

const root = fileURLToPath(new URL('../../../', import.meta.url));

function expectPass(run) {
  expect(run.diagnostics).toBeUndefined();
  expect(run.tests.filter(({ failure }) => failure)).toEqual([]);
  expect(run.passed).toBe(true);
}

it.each(readdirSync(`${root}contracts`))(
  'contracts/%s passes its tests, and they fire its rules',
  async (name) => {
    const dir = `${root}contracts/${name}`;
    const run = runTests(await loadContract(dir), await readTestFiles(dir));
    expectPass(run);
    expect(run.unfired).toEqual([]);
  },
);

it.each(['payments', 'refunds', 'banking'].map((name, at) => [name, at] as const))(
  'runs the %s example of docs/guides/testing.md',
  async (name, at) => {
    const blocks = [
      ...readFileSync(`${root}docs/guides/testing.md`, 'utf8').matchAll(/^```yaml\n(.*?)^```/gms),
    ];
    const files = [{ path: 'a.test.yaml', text: blocks[at][1] }];
    expect(blocks).toHaveLength(3);
    expectPass(runTests(await loadContract(`${root}contracts/${name}`), files));
  },
);
