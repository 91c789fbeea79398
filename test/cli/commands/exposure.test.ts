import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { exposureCommand } from '../../../src/cli/commands/exposure/command.js';
import { runCommand } from '../../support/command.js';

const run = (...args) => runCommand(exposureCommand(), ...args);

async function folderWith(max) {
  const dir = await mkdtemp(join(tmpdir(), 'exposure-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const text = `
roles: { agent: { kind: agent, grants: { tip.create: true } } }
entities: { tip: { fields: { amount: { type: integer, min: 0, max: ${String(max)} } } } }`;
  await writeFile(join(dir, 'contract.yaml'), text);
  return dir;
}

afterEach(() => {
  process.exitCode = undefined;
});

test('it opens with the answer, and keeps the details for those who ask', async () => {
  const lines = (await run('contracts/retail')).split('\n');
  expect(lines[2]).toMatch(/USD +in a day +\d+ USD/);
  expect(lines.length).toBeLessThan(20);
  expect(await run('contracts/retail', '--details')).toContain('cancel_pending_order, held by agent');
  expect(await run('contracts/banking')).toContain('unbounded, and 500 EUR apart from');
});

test('--action shows one action, and names the others if there is none such', async () => {
  const text = await run('contracts/banking', '--action', 'send_money');
  expect(text).toMatch(/^send_money, held by agent/);
  expect(text).not.toContain('update_password');
  await expect(run('contracts/banking', '--action', 'send')).rejects.toThrow(/Agents hold: .*send_money/);
});

test('the table of the example fits 100 columns', async () => {
  const text = await run('contracts/payments', '--details');
  expect(text).toContain("the sum of `cap` over the user's quotes");
  expect(text.split('\n').filter((line) => line.length > 100)).toEqual([]);
});

test('--json gives the control of each input', async () => {
  const { actions } = JSON.parse(await run('contracts/payments', '--json'));
  expect(actions.find(({ action }) => action === 'payment.create').inputs).toEqual([
    { name: 'amount', control: 'bounded' },
    { name: 'memo', control: 'free' },
    { name: 'quote', control: 'anchored' },
    { name: 'recipient', control: 'bound' },
  ]);
});

test('--against fails only if something widens', async () => {
  const [low, high] = [await folderWith(5), await folderWith(9)];
  expect(await run(low, '--against', high)).toMatch(/Nothing widens.*tightens +The type of `amount`/s);
  expect(process.exitCode).toBeUndefined();
  expect(await run(high, '--against', low)).toContain('`amount` per call: was 5, now 9.');
  expect(process.exitCode).toBe(1);
});
