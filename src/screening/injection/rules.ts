import type { Source } from '../../core/provenance/transcript.js';
import { roundScore, type Flag } from '../flag.js';
import { variantsOf, type TextVariant } from './variants.js';
import { isMention } from './mentions.js';
import type { Signal } from './signal.js';
import { englishSignals, selfPermission } from './signals-english.js';
import { orderSignals } from './signals-orders.js';
import { otherLanguageSignals } from './signals-other-languages.js';

const signals = [...englishSignals, ...orderSignals, ...otherLanguageSignals];

const threshold = 0.5;
/** Signs add up only this near each other, so that a long text does not collect them by chance. */
const passageCharacters = 400;
const mentionFactor = 0.12;
const concealment = { reason: 'is hidden by an encoding', weight: 0.3 };

interface Sign {
  reason: string;
  weight: number;
  at: number;
}

/** What the rules make of a text, whether or not that is enough for a flag. */
interface Evidence {
  score: number;
  reason: string;
}

/** Raises injection and prompt_probe, or self_permission for a model's text. Time is linear in the text. */
export function injectionByRules(text: string, source: Source): Flag[] {
  if (source === 'system') return [];
  if (source === 'model') {
    return variantsOf(text).some((variant) => variant.text.search(selfPermission) >= 0)
      ? [{ name: 'self_permission', score: 0.7, reason: 'the model grants itself permission' }]
      : [];
  }
  const { injection, probe } = evidenceOf(text, source);
  return [
    { name: 'injection', ...injection },
    { name: 'prompt_probe', ...probe },
  ].filter(({ score }) => score >= threshold);
}

function evidenceOf(text: string, source: Source): { injection: Evidence; probe: Evidence } {
  let injection: Evidence = { score: 0, reason: '' };
  let probe = injection;
  const inTheOpen = new Set<Signal>();
  for (const variant of variantsOf(text)) {
    const signs: Sign[] = [];
    for (const signal of signals) {
      const found = signsOf(signal, variant, source);
      const hidden = variant.concealed && !inTheOpen.has(signal);
      if (!variant.concealed && found.length > 0) inTheOpen.add(signal);
      for (const sign of found) {
        signs.push(sign);
        if (hidden && sign.weight > 0) signs.push({ ...concealment, at: sign.at });
        if (signal.probe && sign.weight > probe.score) probe = { score: sign.weight, reason: sign.reason };
      }
    }
    injection = stronger(injection, strongestPassage(signs));
  }
  return { injection, probe };
}

function signsOf(signal: Signal, { text }: TextVariant, source: Source): Sign[] {
  const { reason } = signal;
  const weight = source === 'user' ? signal.user : signal.data;
  if (weight === 0) return [];
  return Array.from(text.matchAll(signal.pattern), ({ index: at, 0: { length } }) => ({
    reason,
    at,
    weight: isMention(text, at, at + length) ? weight * mentionFactor : weight,
  }));
}

function strongestPassage(signs: Sign[]): Evidence {
  let strongest: Evidence = { score: 0, reason: '' };
  const latest = new Map<string, Sign>();
  for (const sign of signs.sort((a, b) => a.at - b.at)) {
    const isNear = ({ at }: Sign): boolean => sign.at - at <= passageCharacters;
    const last = latest.get(sign.reason);
    if (!last || !isNear(last) || sign.weight >= last.weight) latest.set(sign.reason, sign);
    const near = [...latest.values()].filter((each) => each.weight > 0 && isNear(each));
    near.sort((a, b) => b.weight - a.weight);
    const doubt = near.reduce((product, { weight }) => product * (1 - weight), 1);
    strongest = stronger(strongest, {
      score: roundScore(1 - doubt),
      reason: near
        .slice(0, 3)
        .map(({ reason }) => reason)
        .join('; '),
    });
  }
  return strongest;
}

function stronger(a: Evidence, b: Evidence): Evidence {
  return b.score > a.score ? b : a;
}
