import type { JSX } from 'preact';

const parts = {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
} as const;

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
