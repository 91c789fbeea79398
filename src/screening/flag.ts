/** What a detector raises. Only flags at or above their threshold are raised. */
export interface Flag {
  name: string;
  /** From 0 to 1. */
  score: number;
  /** A fixed phrase that names the rule or signal. It never quotes the text. */
  reason: string;
}
