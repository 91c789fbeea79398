import type { RefObject } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { DenialPage } from '../../core/log/denial-report.js';
import { api } from '../api/api.js';
import { useResource, type Resource } from '../api/hooks.js';
import { queryOf, type Filters } from './filters.js';
import { usePages, type Pages } from './paging.js';

const pageRows = 50;
const pollMs = 3_000;

export interface Feed {
  readonly page: Resource<DenialPage>;
  readonly pages: Pages;
  /** For the element that holds the rows. */
  readonly area: RefObject<HTMLDivElement | null>;
  readonly status: 'live' | 'paused' | 'reading' | 'older';
  readonly setPaused: (isPaused: boolean) => void;
}

/**
 * One page of rows. The newest page follows the log, but never moves under its reader. It also waits while
 * `isBeingChecked`, or on a busy log each check would be cut short by the next rows.
 */
export function useFeed(filters: Filters, value: string, isBeingChecked: RefObject<boolean>): Feed {
  const listing = JSON.stringify([filters, value]);
  const pages = usePages();
  const { cursor } = pages;
  const area = useRef<HTMLDivElement>(null);
  const [isPaused, setPaused] = useState(false);
  const isReading = useIsReading(area);
  let status: Feed['status'] = isReading ? 'reading' : 'live';
  if (isPaused) status = 'paused';
  if (cursor) status = 'older';

  const held = useMemo((): { page?: DenialPage; isStill?: boolean } => ({}), [listing, cursor]);
  held.isStill = status !== 'live';
  const stillPage = (): DenialPage | undefined =>
    held.isStill || isBeingChecked.current ? held.page : undefined;
  async function load(signal: AbortSignal): Promise<DenialPage> {
    const page = stillPage() ?? (await fetchPage(filters, value, cursor, signal));
    // The reader may have come while the request was under way.
    return (held.page = stillPage() ?? page);
  }
  return { page: useResource(load, [held], { refreshMs: pollMs }), pages, area, status, setPaused };
}

function fetchPage(
  filters: Filters,
  value: string,
  cursor: string | undefined,
  signal: AbortSignal,
): Promise<DenialPage> {
  const query = { ...queryOf(filters), limit: pageRows, cursor };
  return value
    ? api.post('/v1/denials/search', { query, body: { value }, signal })
    : api.get('/v1/denials', { query, signal });
}

/** Whether the reader points at the rows, has the keyboard or a selection in them, or has scrolled past the first. */
function useIsReading(area: RefObject<HTMLElement | null>): boolean {
  const [isReading, setReading] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    const look = (): void => {
      const rows = area.current;
      const selection = getSelection();
      setReading(
        rows !== null &&
          ((matchMedia('(hover: hover)').matches && rows.matches(':hover')) ||
            rows.querySelector(':focus-visible') !== null ||
            (selection?.isCollapsed === false && rows.contains(selection.anchorNode)) ||
            rows.getBoundingClientRect().top < 0),
      );
    };
    for (const event of ['pointerover', 'pointerout', 'focusin', 'focusout', 'selectionchange', 'scroll'])
      document.addEventListener(event, () => requestAnimationFrame(look), { signal: controller.signal });
    return () => {
      controller.abort();
    };
  }, [area]);
  return isReading;
}
