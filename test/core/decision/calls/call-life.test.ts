import { expect, test } from 'vitest';
import { retryDelayMs } from '../../../../src/server/outbound/connectors/retry-delay.js';
import {
  advance,
  fateOfDraws,
  newCallLife,
  reasonNotToSend,
} from '../../../../src/core/decision/calls/call-life.js';

const now = new Date('2030-01-01T00:00:00Z');
const later = (ms: number) => new Date(now.getTime() + ms);
const claim = (lease: string) => ({ type: 'claim', lease, leaseMs: 1000 }) as const;
const attempt = (outcome, lease = 'a', idempotent = false) =>
  ({ type: 'attempt', lease, outcome, cause: 'status', idempotent, retryDelayMs: 50 }) as const;
const sending = advance(newCallLife(now), claim('a'), now);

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
] as const)('%s, idempotent %s, doubted %s, %i left: %s', (outcome, idempotent, doubted, left, state) => {
  const call = { ...sending, attempts_left: left, doubted_at: doubted ? now : null };
  expect(advance(call, attempt(outcome, 'a', idempotent), now)).toMatchObject({ state, lease: null });
});

test('a call is taken over only when its lease has run out, and then only a success of the old sender counts', () => {
  expect(advance(sending, claim('b'), later(999))).toBeUndefined();
  expect(reasonNotToSend(sending, later(1000))).toEqual({ kind: 'uncertain', cause: 'interrupted' });
  const taken = advance(sending, claim('b'), later(1000));
  expect(taken).toMatchObject({ lease: 'b', attempts: 1 });
  expect(advance(taken, attempt('refused'), later(1001))).toBeUndefined();
  const unknown = advance(taken, attempt('uncertain', 'b'), later(1001));
  expect(advance(unknown, attempt('succeeded'), later(1002))?.state).toBe('succeeded');
});

test('no order of events fails a call that may have happened, unless a person says so', () => {
  const events = [
    claim('a'),
    { type: 'cancel' },
    { type: 'resend' },
    ...['refused', 'not_sent', 'uncertain'].flatMap((each) => [attempt(each), attempt(each, 'a', true)]),
  ];
  const ends = new Set();
  function explore(call, mayHaveHappened: boolean, depth: number) {
    ends.add(`${call.state} ${mayHaveHappened}`);
    for (const event of depth < 7 ? events : []) {
      if (event.type === 'claim' && call.lease) continue;
      const next = advance(call, event, later(100 * depth));
      if (next) explore(next, mayHaveHappened || event.outcome === 'uncertain', depth + 1);
    }
  }
  explore(newCallLife(now), false, 0);
  expect([...ends].sort()).toEqual(['failed false', 'queued false', 'queued true', 'unknown true']);
});

test('a call that is being sent cannot be cancelled', () => {
  expect(advance(sending, { type: 'cancel' }, now)).toBeUndefined();
});

test.each([
  [['failed', 'failed'], true, 'given_back'],
  [['failed', 'failed'], false, 'for_a_person'],
  [['failed', 'succeeded'], true, 'for_a_person'],
  [['failed', 'unknown'], true, 'undecided'],
  [['failed', 'queued'], true, 'undecided'],
  [['succeeded'], true, 'spent'],
] as const)('the draws of %j, only calls %s, are %s', (states, onlyCalls, fate) => {
  expect(fateOfDraws(states, onlyCalls)).toBe(fate);
});

test('the wait doubles, has jitter and a ceiling, and obeys Retry-After up to an hour', () => {
  const after = (attempts: number, retryAfterMs: number, random: number) =>
    retryDelayMs(attempts, retryAfterMs, { random });
  expect([1, 2, 3, 11, 5000].map((attempts) => after(attempts, 0, 0))).toEqual([
    1000, 2000, 4000, 600_000, 600_000,
  ]);
  expect(after(3, 0, 1)).toBe(2000);
  expect(after(1, 30_000, 1)).toBe(30_000);
  expect(after(1, 1e12, 1)).toBe(3_600_000);
});
