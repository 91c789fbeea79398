import { roundScore, type Flag } from '../flag.js';
import { normalise } from '../injection/normalise.js';
import { variantsOf } from '../injection/variants.js';
import { windowsOf } from '../injection/windows.js';
import type { Embedder } from '../model/embedder.js';
import { similarity } from '../model/similarity.js';

export interface Topic {
  readonly name: string;
  /** As `searchFormOf` gives them. */
  readonly phrases: readonly string[];
  readonly examples: readonly string[];
  readonly similarity: number;
}

/** In scripts that are written without spaces, each character counts as a word. */
const unspaced = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/gu;

/** A phrase matches whole words. With a `*` at its end, its last word may go on. */
export function searchFormOf(phrase: string): string {
  const words = spacedWords(normalise(phrase));
  return phrase.endsWith('*') ? words.trimEnd() : words;
}

export function topicsByPhrase(text: string, topics: readonly Topic[]): Flag[] {
  if (topics.length === 0) return [];
  const variants = variantsOf(text).map((variant) => spacedWords(variant.text));
  return topics
    .filter(({ phrases }) => phrases.some((phrase) => variants.some((words) => words.includes(phrase))))
    .map(({ name }) => ({ name: 'topic', score: 1, reason: `uses a phrase of the topic ${name}` }));
}

/** Embeds the examples once, and returns the detector. */
export async function topicsByExample(
  embedder: Pick<Embedder, 'embed'>,
  topics: readonly Topic[],
): Promise<(text: string) => Promise<Flag[]>> {
  const examples: { topic: Topic; vector: Float32Array }[] = [];
  for (const topic of topics)
    for (const vector of await embedder.embed(topic.examples)) examples.push({ topic, vector });
  return async (text) => {
    const flags: Flag[] = [];
    for (const window of examples.length > 0 ? windowsOf(text) : []) {
      const [passage = new Float32Array()] = await embedder.embed([window]);
      for (const { topic, vector } of examples) {
        const score = roundScore(similarity(passage, vector));
        if (score >= topic.similarity)
          flags.push({ name: 'topic', score, reason: `resembles an example of the topic ${topic.name}` });
      }
    }
    return flags;
  };
}

function spacedWords(text: string): string {
  return ` ${text.replace(unspaced, ' $& ')} `.replace(/[^\p{L}\p{N}]+/gu, ' ');
}
