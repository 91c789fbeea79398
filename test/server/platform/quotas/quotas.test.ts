import { expect, it, onTestFinished, vi } from 'vitest';
import type { Identity } from '../../../../src/core/decision/actor.js';
import type { DecisionLeaf } from '../../../../src/core/log/leaf.js';
import { defaultQuotas } from '../../../../src/server/platform/settings/quota-settings.js';
import { maxAccountsPerKind, Quotas } from '../../../../src/server/platform/quotas/quotas.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';
import { WorkClock } from '../../../../src/store/work-clock.js';

const dayMs = 86_400_000;
const finding = { field: 'amount', message: 'm'.repeat(100) };
const leafOf = (outcome: string, findings = [finding], dry_run = false) => {
  const records = outcome === 'allowed' && !dry_run ? [{}] : [];
  return {
    outcome,
    dry_run,
    findings,
    records,
    actor: 'alice',
    agent: 'assistant',
  } as unknown as DecisionLeaf;
};

function setUp() {
  const lines: string[] = [];
  const quotas = new Quotas(defaultQuotas, {
    contracts: { latest: undefined },
    metrics: { throttled: () => undefined, paced: () => undefined },
    clock: new WorkClock(),
    logger: createLogger('info', { write: (line) => lines.push(line) }),
  });
  /** Sends `width` at once, and returns how many were admitted. */
  function send(subject: string, leaf: DecisionLeaf, nowMs: number, width = 1, bytes = 100) {
    const admitted = [];
    try {
      const identity = { subject } as Identity;
      quotas.solventAccount(identity, nowMs);
      while (admitted.length < width) admitted.push(quotas.admit(quotas.accountOf(identity), 1, bytes));
    } catch (error) {
      if (error.code !== 'over_quota') throw error;
    }
    for (const ticket of admitted) {
      ticket.release();
      ticket.account.charge(leaf, bytes, nowMs);
    }
    return admitted.length;
  }
  return { send, lines };
}

it.each([
  ['writes', leafOf('allowed')],
  ['calls', { ...leafOf('allowed'), records: [], calls: [{}] }],
])('admits 10,000 allowed %s a second from one caller, 64 at a time', (_, leaf) => {
  const { send } = setUp();
  let refused = 0;
  for (let ms = 0; ms < 60_000; ms += 6.4) refused += 64 - send('alice', leaf, ms, 64);
  expect(refused).toBe(0);
});

it('admits 40 denials a second from one caller for five minutes', () => {
  const { send } = setUp();
  let refused = 0;
  for (let ms = 0; ms < 300_000; ms += 25) refused += 1 - send('alice', leafOf('denied'), ms);
  expect(refused).toBe(0);
});

it.each([
  ['denials', leafOf('denied'), 100, 20_000 + 5 * 86_400],
  ['dry runs', leafOf('allowed', [], true), 100, 20_000 + 5 * 86_400],
  ['allowed actions that write nothing', { ...leafOf('allowed'), records: [] }, 100, 20_000 + 5 * 86_400],
  ['denials with 20 findings', leafOf('denied', Array(20).fill(finding)), 100, 387_448_832 / 6534],
  ['large held proposals', leafOf('pending'), 1_000_000, 387_448_832 / 1_000_720],
])('holds a day of %s to the burst, the rate and one overdraft', (_, leaf, bytes, budget) => {
  const { send } = setUp();
  let admitted = 0;
  for (let ms = 0; ms <= dayMs; ms += 10_000) admitted += send('alice', leaf, ms, Infinity, bytes);
  expect(admitted).toBeGreaterThan(0.99 * budget);
  expect(admitted).toBeLessThanOrEqual(budget + Math.min(1024, 16_777_216 / bytes) + 1);
});

it('forgets the callers that owe least when there are too many', () => {
  const { send } = setUp();
  const denied = leafOf('denied');
  while (send('flooder', denied, 0));
  send('light', denied, 0);
  for (let n = 0; n < 2 * maxAccountsPerKind; n++) send(`user ${n}`, denied, 0, 2);
  expect(send('flooder', denied, 0)).toBe(0);
  const allowance = (subject: string) => {
    let count = 0;
    while (send(subject, denied, 0)) count++;
    return count;
  };
  expect(allowance('light')).toBe(allowance('newcomer'));
});

it('logs a caller once a minute, and one caller a second', () => {
  const { send, lines } = setUp();
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());
  function flood(subject: string, nowMs: number) {
    clock.mockReturnValue(nowMs);
    send(subject, leafOf('allowed'), nowMs, Infinity);
  }
  for (let ms = 0; ms < 90_000; ms += 1000) flood('alice', ms);
  expect(lines).toHaveLength(2);
  for (let n = 0; n < 50; n++) flood(`user ${n}`, 100_000 + n);
  expect(lines).toHaveLength(3);
});

it.each(['0', '-1', '1.5', '20,000', '16MiB'])('refuses %s as a quota, by name', (text) => {
  expect(() => readSettings({ COUNTERSIGN_QUOTA_DENIALS_BURST: text })).toThrow(/_DENIALS_BURST must/);
});
