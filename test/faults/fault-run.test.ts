import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { newAuditor } from '../support/auditor.js';
import { faults } from './faults.js';
import { brokenPromises } from './promises.js';
import { startRig, type Rig } from './rig.js';
import { Traffic } from './traffic.js';
import { rewriteLeafSql } from '../support/log-rows.js';

const maxRecoveryMs = 10_000;
const passes = Number(process.env.FAULT_PASSES ?? 1);

const cleanups: (() => Promise<unknown>)[] = [];
const recoveriesMs: Record<string, number[]> = {};
const checkpoints = [];
let rig: Rig;
let traffic: Traffic;
let auditor: Awaited<ReturnType<typeof newAuditor>>;

beforeAll(async () => {
  rig = await startRig((cleanup) => cleanups.push(cleanup));
  auditor = await newAuditor(rig.replicas[0].url, rig.person('auditor'));
  traffic = new Traffic(rig);
  cleanups.push(() => traffic.abandon());
  await untilCapAndLimitDeny();
});
afterAll(async () => {
  // One that fails must not leave the others' processes running.
  const failures: unknown[] = [];
  for (const cleanup of cleanups.reverse()) await cleanup().catch((error: unknown) => failures.push(error));
  expect(failures).toEqual([]);
  const lines = Object.entries(recoveriesMs).map(([fault, times]) => `${fault}: ${times.join(', ')} ms`);
  process.stdout.write(
    `Recovery times, over ${traffic?.acknowledged.length} answers:\n${lines.join('\n')}\n`,
  );
});

/** A bound that is never reached is never tested. */
async function untilCapAndLimitDeny() {
  const from = traffic.acknowledged.length;
  const rules = () =>
    traffic.acknowledged.slice(from).flatMap(({ body }) => body.findings.map(({ rule }) => rule));
  await vi.waitUntil(() => rules().includes('draws_down') && rules().includes('rolling'), 30_000);
}

/** How long it takes until every replica has allowed a new write; Infinity if longer than `limitMs`. */
async function recoveryMs(limitMs: number) {
  const startMs = performance.now();
  const writes = Promise.all(rig.replicas.map((replica) => traffic.writeThrough(replica)));
  return Promise.race([
    writes.then(() => Math.round(performance.now() - startMs)),
    sleep(limitMs, Infinity, { ref: false }),
  ]);
}

describe.each(Array.from({ length: passes }, (_, index) => index + 1))('pass %i', () => {
  it.each(Object.keys(faults))('keeps its promises through %s', async (name) => {
    await faults[name](rig, traffic);
    const tookMs = await recoveryMs(3 * maxRecoveryMs);
    (recoveriesMs[name] ??= []).push(tookMs);
    expect.soft(tookMs).toBeLessThan(maxRecoveryMs);

    await untilCapAndLimitDeny();
    for (const { url } of rig.replicas) checkpoints.push(await auditor.checkpoint(url));
    expect(await brokenPromises(rig.databaseUrl, traffic.acknowledged)).toEqual({});
    expect(traffic.surprises).toEqual([]);
  });
});

it(
  'ends with one decision for every key, and a log that extends every checkpoint',
  async () => {
    await traffic.finish();
    expect(await brokenPromises(rig.databaseUrl, traffic.acknowledged)).toEqual({});
    const keys = new Set(traffic.acknowledged.map(({ key }) => key));
    expect(await rig.sql('SELECT count(decision)::int FROM log_entries')).toEqual([{ count: keys.size }]);
    expect(await auditor.verify(rig.replicas[0].url, checkpoints)).toMatchObject({ ok: true });
  },
  60_000 * passes,
);

describe('the checks can fail', () => {
  const aPayment = `(SELECT min(id) FROM records WHERE entity = 'payment')`;
  const rewrite = (from: string, to: string) =>
    rewriteLeafSql(`regexp_replace(leaf, '${from}', '${to}')`, 'position = 9');

  it.each([
    ['lost', `DELETE FROM records WHERE id = ${aPayment}`],
    [
      'doubled',
      `INSERT INTO records SELECT entity, 'twin', version, data FROM records WHERE id = ${aPayment}`,
    ],
    ['unlogged', `DELETE FROM log_entries WHERE strpos(leaf, ${aPayment}) > 0`],
    ['cap', `UPDATE records SET data = data || '{"cap":"170"}' WHERE entity = 'quote'`],
    ['limit', `UPDATE contracts SET files = regexp_replace(files::text, 'max: \\d+', 'max: 24')::jsonb`],
    ['time', rewrite('"at":"\\d+', '"at":"1999')],
    ['contract', rewrite('"contract":"', '"contract":"other')],
  ])('%s', async (promise, damage) => {
    expect(await brokenPromises(rig.databaseUrl, traffic.acknowledged, damage)).toHaveProperty(promise);
  });

  it('verification', async () => {
    await rig.sql(`SET session_replication_role = replica; ${rewrite('"actor":"', '"actor":"other')}`);
    expect(await auditor.verify(rig.replicas[0].url, checkpoints)).toMatchObject({ ok: false });
  });

  it('recovery', async () => {
    await rig.replicas[2].kill();
    expect(await recoveryMs(500)).toBe(Infinity);
  });
});
