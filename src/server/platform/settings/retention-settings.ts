import { CountersignError } from '../../../core/error.js';
import { durationMsOf } from '../../../core/values/duration.js';

const dayMs = 86_400_000;
const longestMs = 36_500 * dayMs;

/** How long each kind of history is kept. */
export interface RetentionSettings {
  readonly requestsMs: number;
}

export function readRetentionSettings(read: (name: string) => string | undefined): RetentionSettings {
  function age(name: string): number | undefined {
    const text = read(name);
    if (text === undefined) return undefined;
    const ms = durationMsOf(text);
    if (ms !== undefined && ms > 0 && ms <= longestMs) return ms;
    throw new CountersignError('invalid_setting', `${name} must be a time from 1s to 36500d, such as 90d.`);
  }
  return { requestsMs: age('COUNTERSIGN_RETAIN_REQUESTS') ?? 30 * dayMs };
}
