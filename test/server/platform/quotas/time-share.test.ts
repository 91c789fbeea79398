import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Loads } from '../../../../src/server/platform/quotas/loads.js';
import { creditMs, maxDebtMs, TimeShare } from '../../../../src/server/platform/quotas/time-share.js';
import { WorkClock } from '../../../../src/store/work-clock.js';

// Work takes time by moving the clock, with no timer firing meanwhile, as on a real thread.
let nowMs = 0;
let due: { atMs: number; run: () => void }[] = [];
const at = (atMs: number, run: () => void) => void due.push({ atMs, run });

beforeEach(() => {
  nowMs = 1000;
  due = [];
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

function runFor(ms: number) {
  vi.stubGlobal('setTimeout', (run: () => void, afterMs: number) => at(nowMs + afterMs, run));
  vi.stubGlobal('setImmediate', (run: () => void) => at(nowMs, run));
  for (const endMs = nowMs + ms; nowMs < endMs;) {
    const nextMs = due.reduce((least, { atMs }) => Math.min(least, atMs), endMs);
    nowMs = Math.max(nowMs, nextMs);
    const turn = due.filter(({ atMs }) => atMs <= nowMs);
    due = due.filter(({ atMs }) => atMs > nowMs);
    for (const { run } of turn) run();
  }
  vi.unstubAllGlobals();
}

function setUp(minShare = 0.2) {
  const clock = new WorkClock();
  const loads = new Loads(clock, minShare);
  /** Callers who between them keep `connections` busy with requests of `costMs`, and of `loanMs` in the database. */
  function send({ callers = 1, connections = 8, costMs = 0.2, loanMs = 0, pauseMs = 0.1 }) {
    const shares = Array.from({ length: callers }, () => new TimeShare(loads));
    const group = { shares, answered: 0, waited: 0, mostLoans: 0, isStopped: false };
    let sent = 0;
    const underWay = new Map(shares.map((share) => [share, 0]));
    function arrive() {
      if (group.isStopped) return;
      const share = shares[sent++ % callers];
      const sinceMs = nowMs;
      underWay.set(share, underWay.get(share) + 1);
      const answer = () => {
        share.answered(nowMs - sinceMs, underWay.get(share), nowMs);
        underWay.set(share, underWay.get(share) - 1);
        group.answered += 1;
        at(nowMs + pauseMs, arrive);
      };
      const work = () => {
        nowMs += costMs;
        clock.enter(undefined);
        if (loanMs === 0) return answer();
        const loan = clock.lend(share);
        group.mostLoans = Math.max(group.mostLoans, ++share.loans);
        at(nowMs + loanMs, () => {
          clock.takeBack(loan);
          share.loans -= 1;
          answer();
        });
      };
      if (!share.mustWait(clock.enter(share))) return work();
      group.waited += 1;
      share.enqueue(work);
      clock.enter(undefined);
    }
    for (let n = 0; n < connections; n++) at(nowMs, arrive);
    return group;
  }
  return { send, clock, loads };
}

function answeredIn(ms: number, group: { answered: number }) {
  const before = group.answered;
  runFor(ms);
  return group.answered - before;
}

const crowd = { callers: 300, connections: 32 };

it.each([
  { connections: 8, costMs: 2 },
  { connections: 8, costMs: 50 },
  { connections: 8, costMs: 400 },
  { connections: 1, costMs: 50 },
  { connections: 1000, costMs: 0.2 },
  { connections: 1000, costMs: 20 },
])('leaves a crowd most of its rate, and a heavy caller its share: %o', (heavy) => {
  const { send } = setUp();
  const others = send(crowd);
  const alone = answeredIn(1000, others);
  const caller = send(heavy);
  runFor(1000);
  const before = caller.answered;
  expect(answeredIn(8000, others) / 8 / alone).toBeGreaterThan(0.7);
  expect(((caller.answered - before) * heavy.costMs) / 8000).toBeGreaterThanOrEqual(0.15);
  expect(others.waited).toBe(0);
});

it('makes room for a crowd that comes after the heavy caller', () => {
  const { send } = setUp();
  send({ costMs: 50 });
  runFor(3000);
  const others = send(crowd);
  runFor(2000);
  expect((answeredIn(2000, others) * 0.2) / 2000).toBeGreaterThan(0.7);
});

it('holds back each of two heavy callers', () => {
  const { send } = setUp();
  const others = send(crowd);
  runFor(500);
  for (const costMs of [5, 30]) send({ costMs });
  runFor(1000);
  expect((answeredIn(3000, others) * 0.2) / 3000).toBeGreaterThan(0.55);
});

it.each([
  { callers: 1, connections: 32 },
  { callers: 1, connections: 8, costMs: 300 },
  { callers: 1, connections: 4, loanMs: 2000 },
  { callers: 2, connections: 32 },
  { callers: 5, connections: 30, costMs: 5 },
  { callers: 300, connections: 32 },
  { callers: 50_000, connections: 32 },
])('never delays a lone caller, or equals: %o', (load) => {
  const group = setUp().send(load);
  expect(answeredIn(12_000, group)).toBeGreaterThan(10);
  expect(group.waited).toBe(0);
});

it.each([
  { pauseMs: 1000, atLeast: 0.9 },
  { pauseMs: 20, atLeast: 0.8 },
  { pauseMs: 4, atLeast: 0.6 },
])('takes little from a heavy caller for others who do little: %o', ({ pauseMs, atLeast }) => {
  const { send } = setUp();
  send({ callers: 10, connections: 1, pauseMs });
  expect(answeredIn(5000, send({ costMs: 1 })) / 5000).toBeGreaterThan(atLeast);
});

it('shares about evenly between two callers who ask for about as much', () => {
  const { send } = setUp();
  const first = send({ connections: 32 });
  send({ connections: 36 });
  runFor(3000);
  const part = (answeredIn(5000, first) * 0.2) / 5000;
  expect(part).toBeGreaterThan(0.42);
  expect(part).toBeLessThan(0.58);
});

it.each([
  [{ connections: 32 }, { connections: 8, costMs: 50 }],
  [{ connections: 32 }, { connections: 2, costMs: 5 }],
  [{ connections: 32 }, { connections: 512 }],
  [{ connections: 1 }, { connections: 1, costMs: 5 }],
  [{ connections: 1 }, { connections: 16, costMs: 5 }],
  [{ connections: 1 }, { connections: 32 }],
  [{ connections: 1, pauseMs: 1 }, { connections: 32 }],
])('leaves a lone user on %o well over half their rate beside %o', (light, heavy) => {
  const { send } = setUp();
  const user = send(light);
  const alone = answeredIn(1000, user);
  const caller = send(heavy);
  runFor(2000);
  const before = caller.answered;
  expect(answeredIn(4000, user) / 4 / alone).toBeGreaterThan(0.6);
  expect(((caller.answered - before) * (heavy.costMs ?? 0.2)) / 4000).toBeGreaterThanOrEqual(0.15);
});

it('gives a job that answers only at its end its share beside a crowd', () => {
  const { send, clock, loads } = setUp();
  send(crowd);
  const job = new TimeShare(loads);
  let workedMs = 0;
  const step = () => {
    nowMs += 4;
    workedMs += 4;
    if (job.mustWait(clock.enter(undefined))) job.enqueue(step);
    else clock.soon(job, step);
  };
  at(nowMs, () => clock.soon(job, step));
  runFor(5000);
  expect(workedMs / 5000).toBeGreaterThan(0.18);
  expect(workedMs / 5000).toBeLessThan(0.3);
});

it('runs slow queries one at a time, with rests, while others are busy', () => {
  const { send } = setUp();
  send(crowd);
  runFor(500);
  const caller = send({ loanMs: 1000 });
  expect(answeredIn(10_000, caller)).toBeLessThanOrEqual(5);
  expect(caller.answered).toBeGreaterThanOrEqual(3);
  expect(caller.mostLoans).toBe(1);
});

it('forgives a debt once the others have gone, and bounds it while they stay', () => {
  for (const [isStopped, withinMs] of [
    [true, 2000],
    [false, maxDebtMs / 0.2 + creditMs],
  ] as const) {
    due = [];
    const { send, loads } = setUp();
    const others = send(crowd);
    runFor(500);
    const share = new TimeShare(loads);
    share.charge(60_000, nowMs);
    others.isStopped = isStopped;
    runFor(200);
    expect(share.mustWait(nowMs)).toBe(true);
    runFor(withinMs);
    expect(share.mustWait(nowMs)).toBe(false);
  }
});

it('paces nobody if each may have all the time', () => {
  const { send } = setUp(1);
  send(crowd);
  const caller = send({ costMs: 50 });
  runFor(3000);
  expect(caller.waited).toBe(0);
});
