const maxDelayMs = 10 * 60 * 1000;
const maxRetryAfterMs = 60 * 60 * 1000;

/** Doubles with each failure, less up to half at random, and is no shorter than the other side asks. */
export function retryDelayMs(
  failures: number,
  retryAfterMs = 0,
  { firstMs = 1000, random = Math.random() } = {},
): number {
  const backOffMs = Math.min(firstMs * 2 ** (failures - 1), maxDelayMs) * (1 - random / 2);
  return Math.ceil(Math.max(backOffMs, Math.min(retryAfterMs, maxRetryAfterMs)));
}
