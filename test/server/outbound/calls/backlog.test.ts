import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { maxBacklog } from '../../../../src/server/outbound/calls/backlog.js';
import { callsAtOnce, Lane } from '../../../../src/server/outbound/calls/lane.js';
import { failuresBeforeOutage, Outage } from '../../../../src/server/outbound/calls/outage.js';
import { ResultKeeper } from '../../../../src/server/outbound/calls/result-keeper.js';

const waitMs = 4000;
let lane;
let backlog;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
  lane = new Lane('api', new Outage(1000), waitMs);
  ({ backlog } = lane);
});
afterEach(() => void vi.useRealTimers());

function end(count, tookMs = 10, succeeded = true) {
  for (let ended = 0; ended < count; ended++) lane.noteAttempt(tookMs, { succeeded, hasEnded: true });
}

test('a full backlog takes one call for every two that end, and none for those that are tried again', () => {
  backlog.adjust(maxBacklog - 1);
  expect(backlog.admits(1)).toBe(true);
  backlog.adjust(100_000);
  for (let count = 0; count < 10; count++) lane.noteAttempt(10, { succeeded: false, hasEnded: false });
  expect(backlog.admits(1)).toBe(false);
  end(6);
  expect([1, 1, 1, 1].map((calls) => backlog.admits(calls))).toEqual([true, true, true, false]);
  end(1);
  expect(backlog.admits(10)).toBe(true);
  end(19);
  expect(backlog.admits(1)).toBe(false);
});

test('callers take turns at the room that is made', async () => {
  backlog.adjust(maxBacklog);
  const admitted = [];
  for (const caller of ['flood', 'flood', 'flood', 'ann'])
    void backlog.wait(caller, 1).then(() => admitted.push(caller));
  backlog.adjust(-3);
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toEqual(['flood', 'ann', 'flood']);
  expect(backlog.admits(1)).toBe(false);
});

test('a proposal that was let in and adds nothing gives its room back', async () => {
  backlog.adjust(maxBacklog - 1);
  const leave = await backlog.wait('ann', 1);
  expect(backlog.admits(1)).toBe(false);
  leave();
  expect(backlog.admits(1)).toBe(true);
});

test('when the wait is over, a proposal is refused only if the connector is still working', async () => {
  backlog.adjust(maxBacklog);
  end(1, 5000);
  backlog.admits(1);
  const [slow] = await Promise.all([backlog.wait('ann', 1), vi.advanceTimersByTimeAsync(waitMs)]);
  expect(slow).toBeUndefined();
  await vi.advanceTimersByTimeAsync(waitMs);
  const [silent] = await Promise.all([backlog.wait('ann', 1), vi.advanceTimersByTimeAsync(waitMs)]);
  expect(silent).toBeTypeOf('function');
});

test('nothing waits once the connector is down', async () => {
  backlog.adjust(maxBacklog);
  const waiting = backlog.wait('ann', 1);
  for (let count = 0; count < failuresBeforeOutage; count++)
    lane.outage.record({ kind: 'not_sent', cause: 'oauth' });
  lane.noteAttempt(10, { succeeded: false, hasEnded: false });
  expect(await waiting).toBeTypeOf('function');
  expect(backlog.admits(100)).toBe(true);
});

test('a connector is sent more calls at once only while it needs that and succeeds quickly', () => {
  const { least, most } = callsAtOnce;
  const widthAfter = (sending, ...attempt) => {
    lane.sending.calls = sending;
    end(100, ...attempt);
    lane.sending.calls = 0;
    return lane.placesFor('calls');
  };
  expect([widthAfter(1), widthAfter(least, 500), widthAfter(least)]).toEqual([least, least, most]);
  expect([widthAfter(least, 10, false), widthAfter(least)]).toEqual([least, most]);
  vi.advanceTimersByTime(2000);
  expect(widthAfter(1)).toBe(least);
  lane.unrecorded.calls = 2 * callsAtOnce.least;
  expect(lane.placesFor('calls')).toBe(0);
});

test('results that come during a write share the next one', async () => {
  const writes = [];
  const keeper = new ResultKeeper((results) => new Promise((done) => writes.push({ results, done })));
  const kept = [1, 2, 3, 4, 5].map((call) => keeper.keep({ call }, true));
  writes[0].done();
  await kept[0];
  expect(writes.map(({ results }) => results.map(({ call }) => call))).toEqual([[1], [2], [3, 4, 5]]);
});
