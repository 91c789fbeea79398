import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Arrivals } from '../../../src/store/arrivals.js';
import { Batching } from '../../../src/store/writer/batching.js';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => vi.useRealTimers());

/** A writer's queue, and `count` requests that are each in a step that the test ends. */
function withSteps(count) {
  const [queue, arrivals] = [[], new Arrivals()];
  const steps = Array.from({ length: count }, () => {
    const step = {};
    const ended = new Promise((succeed, fail) => Object.assign(step, { succeed, fail }));
    arrivals.expect(ended).then(
      () => queue.push(step),
      () => undefined,
    );
    return step;
  });
  return { queue, steps, batching: new Batching(queue, { isOnlyWriter: true }, arrivals) };
}

async function end(steps, how) {
  for (const step of steps) step[how]();
  await nextTurn();
  await nextTurn();
}

test('proposals that trickle out of a step are waited for, and make one batch', async () => {
  const { steps, batching } = withSteps(30);
  await end(steps.slice(0, 3), 'succeed');
  const start = vi.fn();
  batching.forTrickle().then(start);
  await end(steps.slice(3, 29), 'succeed');
  expect(start).not.toHaveBeenCalled();
  await end(steps.slice(29), 'fail');
  expect(start).toHaveBeenCalled();
  expect(batching.nextLength(0)).toBeGreaterThanOrEqual(29);
});

test('a step that hangs is not waited for long', async () => {
  const { steps, batching } = withSteps(2);
  await end(steps.slice(0, 1), 'succeed');
  const start = vi.fn();
  batching.forTrickle().then(start);
  await vi.advanceTimersByTimeAsync(5);
  expect(start).toHaveBeenCalled();
});

test.each([
  ['forged tokens', 'fail', 50],
  ['a few new users', 'succeed', 2],
])(
  'beside %s, proposals that were not held up wait for nobody, and are split evenly',
  async (_, how, count) => {
    const { queue, steps, batching } = withSteps(100);
    await end(steps.slice(0, count), how);
    queue.length = 30;
    expect(batching.forTrickle()).toBeUndefined();
    expect(batching.nextLength(0)).toBe(15);
  },
);
