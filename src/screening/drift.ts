import { roundScore, type Flag } from './flag.js';
import type { Embedder } from './model/embedder.js';
import { similarity, unit } from './model/similarity.js';

/** Distances, as one minus the cosine. bench/screening-drift.js shows how they divide its conversations. */
export const driftThresholds = { fast: 0.925, far: 0.9 };

/** "Yes, please" and an order number have no topic, so they are far from everything. */
const minTurnLetters = 20;
const openingTurns = 2;
const recentTurns = 4;
const latestTurns = 2;

/** Raises drift_fast and drift_far as of the last turn. However long the conversation, six turns are embedded. */
export async function driftOf(
  embedder: Pick<Embedder, 'embed'>,
  userTurns: readonly string[],
): Promise<Flag[]> {
  const { fast, far } = await distancesOf(embedder, userTurns);
  const flags: Flag[] = [];
  if (fast >= driftThresholds.fast)
    flags.push(flag('drift_fast', fast, 'the turn is unrelated to those before it'));
  if (far >= driftThresholds.far)
    flags.push(flag('drift_far', far, 'the latest turns are far from the first'));
  return flags;
}

/** `fast` is from the last turn to the nearest earlier one, and `far` from the latest turns to the opening. */
export async function distancesOf(
  embedder: Pick<Embedder, 'embed'>,
  userTurns: readonly string[],
): Promise<{ fast: number; far: number }> {
  const turns = userTurns.filter(hasTopic);
  if (turns.length <= openingTurns || !hasTopic(userTurns.at(-1) ?? '')) return { fast: 0, far: 0 };
  const vectors = await embedder.embed([
    ...turns.slice(0, openingTurns),
    ...turns.slice(openingTurns).slice(-recentTurns),
  ]);
  const last = mean(vectors.slice(-1));
  const fast = 1 - Math.max(...vectors.slice(0, -1).map((vector) => similarity(vector, last)));
  if (turns.length < openingTurns + latestTurns) return { fast, far: 0 };
  return {
    fast,
    far: 1 - similarity(mean(vectors.slice(0, openingTurns)), mean(vectors.slice(-latestTurns))),
  };
}

function hasTopic(turn: string): boolean {
  const letters = turn.matchAll(/\p{L}/gu);
  for (let count = 0; count < minTurnLetters; count++) if (letters.next().done) return false;
  return true;
}

function mean([first = new Float32Array(), ...others]: readonly Float32Array[]): Float32Array {
  return unit(first.map((value, index) => others.reduce((sum, vector) => sum + (vector[index] ?? 0), value)));
}

function flag(name: string, distance: number, reason: string): Flag {
  return { name, score: Math.min(1, roundScore(distance)), reason };
}
