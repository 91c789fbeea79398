import { createPersonalStore } from '../session/personal-store.js';
import { lastSignOut } from '../session/sign-outs.js';
import { createStore } from './store.js';

const address = createStore(new URL(location.href));

export const useLocation = address.use;

/** By path: the query that it had when it was last left. */
const lastQueries = createPersonalStore<Readonly<Record<string, string>>>({});

/** The address of a list as this person last saw it, with its filters and page. */
export function asLastSeen(path: string): string {
  return path + (lastQueries.get()[path] ?? '');
}

function showAddress(): void {
  const { pathname, search } = address.get();
  lastQueries.set({ ...lastQueries.get(), [pathname]: search });
  address.set(new URL(location.href));
}

export function navigate(to: string, { replace = false } = {}): void {
  const from = location.pathname;
  history[replace ? 'replaceState' : 'pushState'](lastSignOut(), '', to);
  if (location.pathname !== from) scrollTo(0, 0);
  showAddress();
}

/**
 * An address can tell what was searched for, and a page cannot delete its history. So each entry's state
 * is the last sign-out before it, and an entry from before a later one is overwritten when it is visited.
 */
export function checkHistoryEntry(): void {
  if (history.state === null) history.replaceState(lastSignOut(), '');
  else if (history.state !== lastSignOut()) navigate('/console', { replace: true });
}

type QueryChanges = Readonly<Record<string, string | undefined>>;

/** The URL's query, and a way to change some of it. An empty or undefined value removes its parameter. */
export function useQuery(): [URLSearchParams, typeof changeQuery] {
  return [useLocation().searchParams, changeQuery];
}

function changeQuery(changes: QueryChanges, options?: { replace?: boolean }): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  navigate(url.href, options);
}

/** Makes every ordinary link into the console change the page without loading it again. */
export function followLinks(): void {
  addEventListener('popstate', () => {
    checkHistoryEntry();
    showAddress();
  });
  addEventListener('click', (event) => {
    const link = event.composedPath().find((target) => target instanceof HTMLAnchorElement);
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.button);
    if (!link || !isPlain || event.defaultPrevented || link.target || link.hasAttribute('download')) return;
    if (!link.href.startsWith(`${location.origin}/console`) || link.hash) return;
    event.preventDefault();
    navigate(link.href);
  });
}

export interface PageProps {
  /** What stood for `:id` in the route's path. Empty if it has none. */
  readonly id: string;
}
