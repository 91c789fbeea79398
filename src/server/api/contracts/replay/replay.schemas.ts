import { z } from 'zod';
import { durationMsOf } from '../../../../core/values/duration.js';
import { parseInstant } from '../../../../core/values/instant.js';
import { only, text } from '../../../platform/schema.js';
import { filesSchema } from '../contracts.schemas.js';

const since = text.transform((given, context) => {
  const agoMs = durationMsOf(given);
  if (agoMs !== undefined && agoMs > 0) return { agoMs };
  const instant = parseInstant(/^\d{4}-\d\d-\d\d$/.test(given) ? `${given}T00:00:00Z` : given);
  if (instant !== undefined) return { atMs: Date.parse(instant) };
  context.addIssue({
    code: 'custom',
    message: 'must be a time such as 7d or 12h, or a moment such as 2027-01-31T09:00:00Z',
  });
  return z.NEVER;
});

export const replayBody = only({
  files: filesSchema,
  since: since.describe('How long ago to start, such as `7d`, or a date or time.'),
});
export type ReplayBody = z.output<typeof replayBody>;
