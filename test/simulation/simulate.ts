import { setImmediate as nextTurn } from 'node:timers/promises';
import { inject, vi } from 'vitest';
import { createTestDatabase, query } from '../support/database.js';
import { World } from './model/world.js';
import { randomPlan, withNewRules, type Plan } from './plan.js';
import { seededRandom } from './random.js';
import type { Reach } from './reach.js';
import { Divergence, Replay, type Exchange } from './replay.js';
import { compilePlan, openReplica, type Replica } from './replica.js';
import { Traffic } from './traffic.js';

export const quickSeeds = [1, 2, 3, 4, 5, 6];

/** A writer alone keeps what it carries between batches. In turns, each must notice that the other has written. */
const phases = ['alone', 'together', 'in turns', 'together', 'alone'] as const;
const wavesPerPhase = 12;
/** The clock moves on a grid, so that uses often lie on a window's edge, or a millisecond from it. */
const tickMs = 500;
/** The writer takes a clock only in the past, and idempotency keys last for a day of real time. */
const startAgoMs = 6 * 60 * 60 * 1000;

/** Runs one seed on a new database. It rejects, naming the seed, at the first difference from the model. */
export async function simulate(seed: number, reach: Reach) {
  const { url } = await createTestDatabase();
  const clock = { nowMs: Date.now() - startAgoMs };
  const replicas: Replica[] = [];
  try {
    while (replicas.length < 2) replicas.push(await openReplica(url, () => new Date(clock.nowMs)));
    await drive(seed, replicas, clock, reach);
  } catch (error) {
    error.message = `SIMULATION_SEED=${seed}: ${error.message}`;
    throw error;
  } finally {
    vi.useRealTimers();
    await Promise.all(replicas.map((replica) => replica.close()));
    await query(inject('clusterUrl'), `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
  }
}

async function drive(seed: number, replicas: Replica[], clock: { nowMs: number }, reach: Reach) {
  // Traffic follows how races came out. Contracts have their own stream, so the seed alone fixes them.
  const rules = seededRandom(seed);
  const random = seededRandom(~seed);
  const { chance, pick } = random;
  const world = new World(randomPlan(rules));
  const traffic = new Traffic(random, world);
  const replay = new Replay(world, replicas[0].sql, (request, verdict) => reach.note(request, verdict));
  const publish = (plan: Plan) => {
    const contract = compilePlan(plan);
    replay.plans.set(contract.id, plan);
    return pick(replicas)
      .publish(contract)
      .catch((error: unknown) => {
        throw new Divergence(
          `After entry ${replay.position - 1}, a contract that fits was refused: ${error}`,
        );
      });
  };
  await publish(world.plan);

  let gridMs = clock.nowMs;
  let sent = 0;
  for (const phase of phases) {
    let writer = pick(replicas);
    for (let wave = 0; wave < wavesPerPhase; wave++) {
      gridMs += tickMs * pick([0, 1, 1, 1, 2]);
      clock.nowMs = gridMs + pick([0, 0, 0, 0, 0, 0, -1, 1, -3 * tickMs]);
      // A writer guesses by its own clock which readings it can keep. That clock is mostly the database's.
      vi.setSystemTime(clock.nowMs + pick([0, 0, 0, -tickMs, tickMs]));
      if (phase === 'in turns') writer = pick(replicas);
      const requests = traffic.wave(clock.nowMs);
      const changesAt = wave === wavesPerPhase / 2 ? random.between(0, requests.length - 1) : -1;

      const exchanges: Promise<Exchange>[] = [];
      let published: Promise<PromiseSettledResult<unknown>[]> | undefined;
      for (const [index, request] of requests.entries()) {
        if (index === changesAt) published = Promise.allSettled([publish(withNewRules(rules, world.plan))]);
        const traceId = (++sent).toString(16).padStart(32, '0');
        const answer = (phase === 'together' ? pick(replicas) : writer).send(request, traceId);
        exchanges.push(answer.then((answer) => ({ traceId, request, answer })));
        // The rest arrive while a batch is under way, or just after it.
        if (chance(0.05)) await nextTurn();
        else if (chance(0.04)) await answer;
      }
      for (const result of (await published) ?? []) if (result.status === 'rejected') throw result.reason;
      await replay.catchUp(await Promise.all(exchanges));
    }
    await replay.compareTables();
  }
}
