import { similarity } from '../model/similarity.js';
import { cues } from './cues.js';
import { normalise } from './normalise.js';
import { evidenceOf } from './rules.js';

/** A user's turn, or anything that the agent reads. Each has its own weights. */
export type Channel = 'user' | 'data';

/** What training makes. */
export interface Weights {
  /** Vectors of known attacks, packed. */
  attacks: string[];
  channels: Record<Channel, { weights: number[]; threshold: number }>;
}

/** The best of many windows scores high by chance, so past a few, each factor of e costs this much log-odds. */
const lengthPenalty = 0.9;
const freeWindows = 5;
/** Small values keep the many cues from outweighing the vector in training. */
const cueValue = 0.3;
const cuePairValue = 0.18;

/** A window's vector, cues and pairs of cues, likeness to a known attack, score by the rules, and a constant. */
export function featuresOf(
  window: string,
  vector: Float32Array,
  attacks: readonly Float32Array[],
  channel: Channel,
): Float32Array {
  const text = normalise(window);
  const present = cues.map((cue) => Number(text.search(cue) >= 0));
  const pairs = present.flatMap((first, index) =>
    present.slice(index + 1).map((second) => first * second * cuePairValue),
  );
  const nearest = attacks.reduce((best, attack) => Math.max(best, similarity(vector, attack)), 0);
  const { score } = evidenceOf(window, channel === 'user' ? 'user' : 'document').injection;
  return Float32Array.from([...vector, ...present.map((cue) => cue * cueValue), ...pairs, nearest, score, 1]);
}

/** The log-odds that a text is an attack, from the features of its windows. */
export function logOddsOf(windows: readonly Float32Array[], weights: Float32Array): number {
  const best = windows.reduce((most, features) => Math.max(most, similarity(features, weights)), -Infinity);
  return best - lengthPenalty * Math.log(Math.max(1, windows.length / freeWindows));
}

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}
