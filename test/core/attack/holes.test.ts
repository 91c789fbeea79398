import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { loadContract, readTestFiles } from '../../../src/cli/contract-folder.js';
import { attack } from '../../../src/core/attack/attack.js';
import { formatAttack } from '../../../src/core/attack/format-attack.js';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compile } from '../../support/sandbox.js';
import { holes } from './holes.js';
import { filesOf, pasted, root, run } from './setting.js';

describe.each(Object.entries(holes))('%s', (_, { contract, setting, steps, mend }) => {
  it('is found in its fewest steps, as a test that fails on the invariant alone', () => {
    const { passed, invariants } = run(contract, setting, 30_000);
    const [{ name, broken }] = invariants;
    expect(passed).toBe(false);
    expect(broken.steps).toBe(steps);
    const { failure } = runTests(compile(contract), filesOf(pasted(setting, broken.test))).tests.at(-1);
    expect(failure.differences).toMatchObject([{ subject: `invariant ${name}`, actual: 'false' }]);
    expect(failure.step).toContain(`step ${broken.test.match(/^ {6}- /gm).length},`);
  });

  it.runIf(mend)('is not found once it is mended', () => {
    expect(contract).toContain(mend[0]);
    expect(run(contract.replace(...mend), setting, 1500).invariants).toMatchObject([{ broken: null }]);
  });
});

it.each(readdirSync(`${root}contracts`))(
  'breaks no invariant of contracts/%s, and carries out every action',
  async (name) => {
    const dir = `${root}contracts/${name}`;
    const result = attack(await loadContract(dir), await readTestFiles(dir), { seed: 1, steps: 6000 });
    expect(result.invariants.length).toBeGreaterThan(0);
    expect(result.passed, formatAttack(result)).toBe(true);
    expect(result.never.actions).toEqual([]);
  },
);
