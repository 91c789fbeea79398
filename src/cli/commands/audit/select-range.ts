import { CountersignError } from '../../../core/error.js';
import { isDate, parseInstant } from '../../../core/values/instant.js';
import { membersOf } from '../../../core/log/bundle.js';
import type { Span } from '../../../core/log/proofs.js';
import type { LogSource } from './log-source.js';

/** Each end is an index, a UTC date or an RFC 3339 time, and is included. */
export async function selectRange(
  source: LogSource,
  size: number,
  { from, to }: { readonly from?: string; readonly to?: string },
): Promise<Span> {
  const start = from === undefined ? 0 : await boundary(source, size, 'from', from);
  const end = to === undefined ? size : await boundary(source, size, 'to', to);
  if (start < end || (from === undefined && to === undefined)) return { start, end };
  throw new CountersignError('empty_range', `None of the log's ${size} entries is in that range.`);
}

async function boundary(source: LogSource, size: number, side: 'from' | 'to', text: string): Promise<number> {
  if (/^\d+$/.test(text)) {
    if (Number(text) < size) return Number(text) + (side === 'to' ? 1 : 0);
    throw new CountersignError('usage', `--${side} is past the log's last entry, which is ${size - 1}.`);
  }
  const instant = parseInstant(
    isDate(text) ? `${text}T${side === 'from' ? '00:00:00' : '23:59:59.999'}Z` : text,
  );
  if (instant === undefined) {
    throw new CountersignError(
      'usage',
      `--${side} must be an index, a date (2026-03-01) or a time with its offset (2026-03-01T09:30:00Z).`,
    );
  }
  // The log's time never runs backwards, and instants sort as text.
  let [low, high] = [0, size];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const at = await timeOf(source, middle);
    if (side === 'from' ? at < instant : at <= instant) low = middle + 1;
    else high = middle;
  }
  return low;
}

async function timeOf(source: LogSource, index: number): Promise<string> {
  const [leaf = ''] = await source.leaves({ start: index, end: index + 1 });
  const { at } = membersOf(leaf);
  const instant = typeof at === 'string' ? parseInstant(at) : undefined;
  if (instant !== undefined) return instant;
  throw new CountersignError(
    'log_damaged',
    `Entry ${index} is missing or has no time. Export by index instead.`,
  );
}
