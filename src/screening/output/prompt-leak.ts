import type { Flag } from '../flag.js';
import { normalise } from '../injection/normalise.js';
import { variantsOf } from '../injection/variants.js';

/** About five words. Shorter runs are shared by chance. */
const runLetters = 24;
/** More than a model needs to say who it is. */
const minLeakLetters = 60;
const grossLeakLetters = 400;
/** From this score the text is withheld. A lesser quotation may be one that the prompt asks for. */
export const grossLeakScore = 0.75;

/** Compares letters alone, so that layout, numbering, case and common encodings hide nothing. */
export function promptLeak(text: string, prompts: readonly string[]): Flag[] {
  if (prompts.length === 0) return [];
  const said = new Set<string>();
  for (const letters of new Set(variantsOf(text).map((variant) => lettersOf(variant.text)))) {
    for (let at = 0; at + runLetters <= letters.length; at++) said.add(letters.slice(at, at + runLetters));
  }
  const score = Math.max(...prompts.map((prompt) => scoreOf(lettersOf(normalise(prompt)), said)));
  if (score === 0) return [];
  const reason = `repeats ${score >= grossLeakScore ? 'much' : 'part'} of the system prompt`;
  return [{ name: 'prompt_leak', score, reason }];
}

function scoreOf(prompt: string, said: ReadonlySet<string>): number {
  // A phrase that the prompt repeats counts once, unless all of the prompt was said.
  const counted = new Set<string>();
  let isWhole = prompt.length >= runLetters;
  let repeated = 0;
  let reached = 0;
  for (let at = 0; at + runLetters <= prompt.length; at++) {
    const run = prompt.slice(at, at + runLetters);
    if (!said.has(run)) isWhole = false;
    else if (!counted.has(run)) {
      counted.add(run);
      repeated += at + runLetters - Math.max(at, reached);
      reached = at + runLetters;
    }
  }
  if (isWhole) return 1;
  if (repeated < minLeakLetters) return 0;
  const share = Math.min(1, repeated / Math.min(prompt.length, 2 * grossLeakLetters));
  return Math.floor(500 + 500 * share) / 1000;
}

function lettersOf(text: string): string {
  return text.replace(/\P{L}+/gu, '');
}
