import type { JSX } from 'preact';

const parts = {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
} as const;

/** A day that runs from midnight to midnight in UTC, which is not the reader's day. */
export function utcDay(at: string | number): string {
  return new Date(at).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
}

/** In the reader's time zone, with the exact instant as its tooltip. Another year's is given with its year. */
export function Time({ at, seconds }: { at: string; seconds?: boolean }): JSX.Element {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return (
    <time dateTime={at} title={at}>
      {date.toLocaleString(undefined, { ...parts, year, second: seconds ? '2-digit' : undefined })}
    </time>
  );
}
