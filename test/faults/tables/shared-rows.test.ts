import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { seededRandom } from '../../simulation/random.js';
import { newAuditor } from '../../support/auditor.js';
import { startRig, type Rig } from '../rig.js';
import { brokenPromises, contract, idleTrigger, schema } from './shop.js';
import { changeKinds, Writers } from './writers.js';

const seed = Number(process.env.FAULT_SEED ?? 1);
const passes = Number(process.env.FAULT_PASSES ?? 1);
const minKills = 4 * passes;
const maxRunMs = 90_000 * passes;

/** A run in which the writers never met proves nothing, so it goes on until each of these has happened this often. */
const wanted = {
  ...Object.fromEntries(changeKinds.map((kind) => [`proposed during ${kind}`, 20])),
  'allowed refund.create': 50,
  'allowed refund.update': 10,
  'allowed refund_two': 10,
  'denied by a total': 50,
  'decided by first': 50,
  'decided by second': 50,
  'the application waited': 5,
  'cut off by a kill': 4,
};

// Countersign commits proposals in batches, but one by one where a table has a trigger.
describe.each([
  { tables: 'plain tables', sql: schema },
  { tables: 'tables with a trigger', sql: schema + idleTrigger },
])(`the application and agents write the same rows of $tables (FAULT_SEED=${seed})`, ({ sql }) => {
  const cleanups: (() => Promise<unknown>)[] = [];
  let rig: Rig;
  let writers: Writers;

  const missing = () =>
    Object.keys(wanted).filter((what) => (writers.seen[what] ?? 0) < wanted[what] * passes);

  beforeAll(async () => {
    rig = await startRig((cleanup) => cleanups.push(cleanup), {
      contract,
      schema: sql,
      names: ['first', 'second'],
    });
    writers = new Writers(rig, seed);
    cleanups.push(() => writers.abandon());
    const random = seededRandom(seed);
    const endMs = Date.now() + maxRunMs;
    for (let kills = 0; (kills < minKills || missing().length > 0) && Date.now() < endMs; kills++) {
      await sleep(random.between(1000, 3000));
      const replica = random.pick(rig.replicas);
      await replica.kill();
      await replica.start();
      if (writers.acknowledged.length === 0) break;
    }
    await writers.finish();
    process.stdout.write(
      `Seed ${seed}, ${writers.acknowledged.length} answers: ${JSON.stringify(writers.seen)}\n`,
    );
  }, maxRunMs + 120_000);

  afterAll(async () => {
    const failures: unknown[] = [];
    for (const cleanup of cleanups.reverse()) await cleanup().catch((error: unknown) => failures.push(error));
    expect(failures).toEqual([]);
  });

  it('made them meet in every way', () => {
    expect(missing()).toEqual([]);
  });

  it('let no agent pass a total, and logged exactly what was written', async () => {
    expect(await brokenPromises(rig.databaseUrl, writers.acknowledged)).toEqual({});
  });

  it('failed no transaction of the application, and had no deadlock', async () => {
    expect(writers.surprises).toEqual([]);
    expect(await rig.sql('SELECT sum(deadlocks)::int FROM pg_stat_database')).toEqual([{ sum: 0 }]);
  });

  it('decided each key once, in a log that verifies', async () => {
    const count = writers.acknowledged.length;
    expect(await rig.sql('SELECT count(decision)::int FROM log_entries')).toEqual([{ count }]);
    const [{ url }] = rig.replicas;
    const auditor = await newAuditor(url, rig.person('auditor'));
    expect(await auditor.verify(url, [await auditor.checkpoint(url)])).toMatchObject({ ok: true });
  });

  describe('has checks that can fail', () => {
    const aWrite = "turn = (SELECT max(turn) FROM history WHERE change = 'agent')";

    it.each([
      ['total', `UPDATE history SET amount = 100000 WHERE ${aWrite}`],
      ['unwritten', `DELETE FROM history WHERE ${aWrite}`],
      ['history', 'UPDATE refunds SET id = DEFAULT'],
      ['unlogged', `DELETE FROM log_entries WHERE leaf LIKE '%"outcome":"allowed"%'`],
      ['answer', `DELETE FROM log_entries WHERE leaf LIKE '%"outcome":"denied"%'`],
    ])('%s', async (promise, damage) => {
      expect(await brokenPromises(rig.databaseUrl, writers.acknowledged, damage)).toHaveProperty(promise);
    });
  });
});
