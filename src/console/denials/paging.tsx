import type { JSX } from 'preact';
import { useQuery } from '../app/location.js';
import { createPersonalStore } from '../session/personal-store.js';
import { Button } from '../ui/button.js';

export interface Pages {
  /** Undefined on the newest page. */
  readonly cursor?: string;
  readonly older: (cursor: string) => void;
  /** Undefined if this page was not reached from a newer one. */
  readonly newer?: () => void;
  readonly newest: () => void;
}

/** By a page's cursor, that of the page before it. The API's cursors lead only to older rows. */
const newerCursors = createPersonalStore<ReadonlyMap<string, string | undefined>>(new Map());

/** A place in a listing. It is in the URL, so that Back, a reload and a shared link all keep it. */
export function usePages(): Pages {
  const [query, change] = useQuery();
  const cursor = query.get('cursor') ?? undefined;
  return {
    cursor,
    older: (next) => {
      newerCursors.set(new Map(newerCursors.get()).set(next, cursor));
      change({ cursor: next });
    },
    newer: newerCursors.get().has(cursor ?? '')
      ? () => {
          change({ cursor: newerCursors.get().get(cursor ?? '') });
        }
      : undefined,
    newest: () => {
      change({ cursor: undefined });
    },
  };
}

export function Pager({ pages, next }: { pages: Pages; next: string | null }): JSX.Element | null {
  const isNewest = pages.cursor === undefined;
  if (isNewest && next === null) return null;
  return (
    <div class="row denials-pager">
      <Button disabled={isNewest} onClick={pages.newest}>
        Newest
      </Button>
      <Button disabled={!pages.newer} icon="back" onClick={pages.newer}>
        Newer
      </Button>
      <Button
        disabled={next === null}
        icon="forward"
        onClick={() => {
          if (next) pages.older(next);
        }}
      >
        Older
      </Button>
    </div>
  );
}
