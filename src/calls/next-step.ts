import type { Delivery } from '../connectors/delivery.js';

const firstDelayMs = 1000;
const maxDelayMs = 10 * 60 * 1000;
const maxRetryAfterMs = 60 * 60 * 1000;

export interface Progress {
  readonly idempotent: boolean;
  /** An earlier attempt may have happened. */
  readonly doubted: boolean;
  readonly attemptsLeft: number;
}

/** What becomes of a call after an attempt. `queued` means that it is tried again. */
export function stateAfter(
  kind: Delivery['kind'],
  { idempotent, doubted, attemptsLeft }: Progress,
): 'queued' | 'succeeded' | 'failed' | 'unknown' {
  if (kind === 'succeeded') return 'succeeded';
  const isRepeatable = kind === 'not_sent' || (kind === 'uncertain' && idempotent);
  if (isRepeatable && attemptsLeft > 0) return 'queued';
  return doubted || kind === 'uncertain' ? 'unknown' : 'failed';
}

/** Doubles with each failure, less up to half at random, and is no shorter than the other side asks. */
export function retryDelayMs(failures: number, retryAfterMs = 0, random = Math.random()): number {
  const backOffMs = Math.min(firstDelayMs * 2 ** (failures - 1), maxDelayMs) * (1 - random / 2);
  return Math.ceil(Math.max(backOffMs, Math.min(retryAfterMs, maxRetryAfterMs)));
}
