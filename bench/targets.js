import { ratioOf } from './summary.js';

/** Judges a median against `atLeast` or `atMost`. With nothing measured, it is neither met nor missed. */
export function judge(name, measured, { atLeast, atMost }) {
  const isMet = measured && (atLeast === undefined ? measured.median <= atMost : measured.median >= atLeast);
  return { name, atLeast, atMost, measured, verdict: measured ? (isMet ? 'met' : 'missed') : 'not measured' };
}

export const judgeFigure = (name, value, bound) =>
  judge(name, { median: value, min: value, max: value }, bound);

/** Each target bounds the ratio of one contender's figure to another's, in one case. */
export function judgeRatios(runs, targets) {
  return targets.map((target) => {
    const figure = target.figure === 'p50Ms' ? 'median latency' : 'rate';
    return judge(`${target.case}: ${figure}, ${target.of} ÷ ${target.to}`, ratioOf(runs, target), target);
  });
}
