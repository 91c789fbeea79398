import type { z } from 'zod';
import { durationMsOf } from '../../../../core/values/duration.js';
import { parseInstant } from '../../../../core/values/instant.js';
import { only, text } from '../../../platform/schema.js';
import { filesSchema } from '../contracts.schemas.js';

const since = text
  .transform(readSince)
  .refine(
    (start) => 'agoMs' in start || !Number.isNaN(start.atMs),
    'must be a time such as 7d or 12h, or a moment such as 2027-01-31T09:00:00Z',
  );

export const replayBody = only({
  files: filesSchema,
  since: since.describe('How long ago to start, such as `7d`, or a date or time.'),
});
export type ReplayBody = z.output<typeof replayBody>;

function readSince(given: string): { agoMs: number } | { atMs: number } {
  const agoMs = durationMsOf(given);
  if (agoMs !== undefined && agoMs > 0) return { agoMs };
  return {
    atMs: Date.parse(parseInstant(/^\d{4}-\d\d-\d\d$/.test(given) ? `${given}T00:00:00Z` : given) ?? ''),
  };
}
