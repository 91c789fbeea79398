import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { attackCommand } from '../../../src/cli/commands/attack.js';
import { runCommand } from '../../support/command.js';

let dir: string;
const run = (...args: string[]) => runCommand(attackCommand(), dir, ...args);
const state = (invariant: string, role = 'agent') =>
  writeFile(
    join(dir, 'refunds.test.yaml'),
    `actors: { ann: { roles: [${role}] } }
given: { order: { o1: { customer: ann, total: 80, status: open } } }
invariants: { few: '${invariant}' }`,
  );

beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'countersign-attack-'));
  await cp(new URL('../../../contracts/starter', import.meta.url), dir, { recursive: true });
});
afterEach(async () => {
  process.exitCode = undefined;
  await rm(dir, { recursive: true });
});

it('exits with 1 only if it breaks an invariant', async () => {
  await state('size(records.order) == 1');
  expect(await run('--seconds', '0.05')).toMatch(/no proof.*\nTo repeat this run: --seed 1 --steps \d+\n$/);
  expect(process.exitCode).toBeUndefined();
  await state('size(records.refund) < 2');
  const report = JSON.parse(await run('--steps', '300', '--seed', '9', '--json'));
  expect(report).toMatchObject({
    passed: false,
    seed: 9,
    invariants: [{ name: 'few', broken: { steps: 2 } }],
  });
  expect(process.exitCode).toBe(1);
});

it('refuses what it cannot search, and names the cause', async () => {
  await state('size(records.refnd) < 2');
  await expect(run()).rejects.toThrow(/refunds\.test\.yaml:3[^]*Did you mean `refund`/);
  await state('true', 'shop');
  await expect(run()).rejects.toThrow('There is no agent to play');
  await rm(join(dir, 'refunds.test.yaml'));
  await expect(run()).rejects.toThrow('has no *.test.yaml file');
  for (const option of ['--seconds=0', '--seconds=soon', '--steps=1.5', '--seed=4294967296'])
    await expect(run(option)).rejects.toThrow('is invalid');
});
