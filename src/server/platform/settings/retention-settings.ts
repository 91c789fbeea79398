import { CountersignError } from '../../../core/error.js';
import { durationMsOf } from '../../../core/values/duration.js';
import type { RetentionAges } from '../../../store/postgres/retention-ages.js';

const dayMs = 86_400_000;
const longestMs = 36_500 * dayMs;

/** How long each kind of history is kept. */
export interface RetentionSettings {
  readonly requestsMs: number;
  readonly history: RetentionAges;
}

export function readRetentionSettings(read: (name: string) => string | undefined): RetentionSettings {
  function age(name: string, least = '1s'): number | undefined {
    const text = read(name);
    if (text === undefined) return undefined;
    const ms = durationMsOf(text);
    if (ms !== undefined && ms >= (durationMsOf(least) ?? 0) && ms <= longestMs) return ms;
    throw new CountersignError(
      'invalid_setting',
      `${name} must be a time from ${least} to 36500d, such as 90d.`,
    );
  }
  // A publish reads the changes that were made while it ran.
  const entries = age('COUNTERSIGN_RETAIN_LOG', '1h');
  // A row that outlived its log entry could not be checked against it.
  const derived = (name: string): number | undefined => {
    const ms = age(name, '1h') ?? entries;
    if (ms === undefined || ms <= (entries ?? ms)) return ms;
    throw new CountersignError('invalid_setting', `${name} cannot be longer than COUNTERSIGN_RETAIN_LOG.`);
  };
  return {
    requestsMs: age('COUNTERSIGN_RETAIN_REQUESTS') ?? 30 * dayMs,
    history: {
      entries,
      denials: derived('COUNTERSIGN_RETAIN_DENIALS'),
      changes: derived('COUNTERSIGN_RETAIN_CHANGES'),
    },
  };
}
