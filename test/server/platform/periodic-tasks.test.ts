import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { PeriodicTasks } from '../../../src/server/platform/periodic-tasks.js';
import { createLogger } from '../../../src/server/platform/telemetry/logger.js';

const anHourMs = 3_600_000;

function tasksWith(intervalsMs?: Record<string, number>) {
  const lines: unknown[] = [];
  const logger = createLogger('warn', { write: (line) => lines.push(JSON.parse(line)) });
  const tasks = new PeriodicTasks(logger, intervalsMs);
  onTestFinished(() => tasks.stop());
  return { tasks, lines };
}

test('a failure is logged under the name of its task, which runs again', async () => {
  const { tasks, lines } = tasksWith();
  tasks.start({ name: 'doomed', intervalMs: 1, run: () => Promise.reject(new RangeError()) });
  await expect.poll(() => lines.length).toBeGreaterThan(1);
  expect(lines[0]).toMatchObject({ level: 'warn', task: 'doomed', err: { name: 'RangeError' } });
});

test('runs that outlast the interval do not overlap, and a stop waits for the last', async () => {
  const { tasks } = tasksWith();
  const events: string[] = [];
  async function run() {
    events.push('start');
    await sleep(10);
    events.push('end');
  }
  tasks.start({ name: 'slow', intervalMs: 1, run });
  await expect.poll(() => events.length).toBeGreaterThan(4);
  await tasks.stop();
  const atStop = events.join(' ');
  expect(atStop).toMatch(/^start end( start end)+$/);
  await sleep(20);
  expect(events.join(' ')).toBe(atStop);
});

test('a stop tells the run that is under way, and does not wait out an interval', async () => {
  const { tasks } = tasksWith();
  let seen: AbortSignal | undefined;
  const run = (stopping: AbortSignal) => sleep(anHourMs, undefined, { signal: (seen = stopping) });
  tasks.start({ name: 'long', intervalMs: anHourMs, runsAtStart: true, run });
  await expect.poll(() => seen?.aborted).toBe(false);
  await tasks.stop();
  expect(seen?.aborted).toBe(true);
});

test('an interval can be replaced by name', async () => {
  const { tasks } = tasksWith({ hurried: 1 });
  const ran = new Set<string>();
  for (const name of ['other', 'hurried'])
    tasks.start({ name, intervalMs: anHourMs, run: () => Promise.resolve(ran.add(name)) });
  await expect.poll(() => [...ran]).toEqual(['hurried']);
});
