import { expect, test } from 'vitest';
import { retryDelayMs, stateAfter } from '../../src/calls/next-step.js';

test.each([
  ['succeeded', false, true, 0, 'succeeded'],
  ['refused', true, false, 5, 'failed'],
  ['refused', true, true, 5, 'unknown'],
  ['not_sent', false, false, 5, 'queued'],
  ['not_sent', false, false, 0, 'failed'],
  ['not_sent', true, true, 0, 'unknown'],
  ['uncertain', false, false, 5, 'unknown'],
  ['uncertain', true, false, 5, 'queued'],
  ['uncertain', true, false, 0, 'unknown'],
] as const)(
  '%s, idempotent %s, doubted %s, %i left: %s',
  (kind, idempotent, doubted, attemptsLeft, state) => {
    expect(stateAfter(kind, { idempotent, doubted, attemptsLeft })).toBe(state);
  },
);

test('the wait doubles, has jitter and a ceiling, and obeys Retry-After up to an hour', () => {
  expect([1, 2, 3, 11, 5000].map((failures) => retryDelayMs(failures, 0, 0))).toEqual([
    1000, 2000, 4000, 600_000, 600_000,
  ]);
  expect(retryDelayMs(3, 0, 1)).toBe(2000);
  expect(retryDelayMs(1, 30_000, 1)).toBe(30_000);
  expect(retryDelayMs(1, 1e12, 1)).toBe(3_600_000);
});
