/**
 * A calendar window may have begun a minute ago, so a change to one, or of its zone, could free all that was spent.
 * The former window therefore goes on counting until it would have let go of what it held.
 */
import { isDeepStrictEqual } from 'node:util';
import { periodAt } from '../../values/calendar.js';
import type { Limit } from '../contract.js';
import type { FormerWindow, LimitEntry } from './ledger.js';

/** Windows whose lengths differ by no more than months do stand for the same period. */
const samePeriodRatio = 32 / 28;

/** The windows that go on counting in `limit`, which takes the place of the `earlier` ones. */
export function formerWindows(limit: Limit, earlier: readonly LimitEntry[], nowMs: number): FormerWindow[] {
  const windows = earlier
    .flatMap((old) => [
      ...(old.former_windows ?? []),
      ...(isDeepStrictEqual(old.calendar, limit.calendar) ? [] : [lastWindow(old, old.left_at_ms ?? nowMs)]),
    ])
    .map((window) => cutTo(limit, window))
    .filter(({ until_ms, length_ms }) => until_ms > nowMs && (limit.calendar ?? length_ms > limit.windowMs));
  return [...new Map(windows.map((window) => [JSON.stringify(window), window])).values()];
}

function lastWindow({ calendar, window_ms }: LimitEntry, atMs: number): FormerWindow {
  const { startMs, endMs } = calendar
    ? periodAt(calendar, atMs)
    : { startMs: atMs - window_ms, endMs: atMs + window_ms };
  return {
    left_at_ms: atMs,
    from_ms: startMs,
    until_ms: endMs,
    length_ms: calendar ? endMs - startMs : window_ms,
  };
}

/** A month's spending is not held against what is now a day's `max`. */
function cutTo({ windowMs }: Limit, window: FormerWindow): FormerWindow {
  if (window.length_ms <= windowMs * samePeriodRatio) return window;
  return {
    ...window,
    length_ms: windowMs,
    until_ms: Math.min(window.until_ms, window.left_at_ms + windowMs),
  };
}
