/** What a detector raises. Only flags at or above their threshold are raised. */
export interface Flag {
  name: string;
  /** From 0 to 1. */
  score: number;
  /** A fixed phrase that names the rule or signal. It never quotes the text. */
  reason: string;
}

/** To the three places that a flag shows. */
export function roundScore(score: number): number {
  return Math.round(score * 1000) / 1000;
}
