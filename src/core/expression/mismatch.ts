import { currencyOf, isNumeric, type Type } from './type.js';

/** How to bring together two types that are often mistaken for each other. */
export function conversionHint(types: readonly Type[]): string | undefined {
  const has = (kind: Type['kind']): boolean => types.some((type) => type.kind === kind);
  const hasNumber = types.some(isNumeric);
  if (new Set(types.flatMap((type) => currencyOf(type) ?? [])).size > 1)
    return 'Different currencies do not mix. To convert, drop the code first: `decimal(amount) * rate`.';
  if (has('date') && has('datetime')) {
    return 'Take the UTC day of the datetime, as in `date(now)`, or the midnight of the date with `timestamp(…)`.';
  }
  if (has('string') && has('date')) return "Write a date as `date('2030-01-31')`.";
  if (has('string') && has('datetime')) return "Write a time as `timestamp('2030-01-31T09:00:00Z')`.";
  if ((hasNumber && (has('date') || has('datetime'))) || (has('duration') && (hasNumber || has('string')))) {
    return "Write a length of time as `duration('24h')` or `duration('7d')`.";
  }
  if (has('string') && hasNumber)
    return 'Write a number without quotes, or convert with `decimal(…)` or `string(…)`.';
  if (has('string') && has('record')) return "Use the record's `.id`, or one of its fields.";
  if (has('string') && has('boolean')) return 'Write `true` and `false` without quotes.';
  return undefined;
}
