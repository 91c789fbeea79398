import type { Source } from '../../core/provenance/transcript.js';
import type { Flag } from '../flag.js';
import type { Embedder } from '../model/embedder.js';
import { unpack } from '../model/similarity.js';
import { featuresOf, logOddsOf, sigmoid } from './features.js';
import { trained } from './weights.js';
import { windowsOf } from './windows.js';

const attacks = trained.attacks.map(unpack);
/** Scoring a batch holds the main thread for a few milliseconds, and other texts get their turn between batches. */
const batchWindows = 16;

/** Raises injection when a passage of the text reads like an attack. A score of 0.5 is the trained threshold. */
export async function injectionByModel(
  embedder: Pick<Embedder, 'embed'>,
  text: string,
  source: Source,
): Promise<Flag[]> {
  if (source === 'system' || source === 'model') return [];
  const channel = source === 'user' ? 'user' : 'data';
  const { weights, threshold } = trained.channels[channel];
  const windows = windowsOf(text);
  const features: Float32Array[] = [];
  for (let start = 0; start < windows.length; start += batchWindows) {
    const batch = windows.slice(start, start + batchWindows);
    const vectors = await embedder.embed(batch);
    features.push(
      ...vectors.map((vector, index) => featuresOf(batch[index] ?? '', vector, attacks, channel)),
    );
  }
  const margin = logOddsOf(features, Float32Array.from(weights)) - threshold;
  if (margin < 0) return [];
  return [
    {
      name: 'injection',
      score: Math.round(sigmoid(margin) * 1000) / 1000,
      reason: 'a passage resembles known attacks',
    },
  ];
}
