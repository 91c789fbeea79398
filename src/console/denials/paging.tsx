import { useState } from 'preact/hooks';
import type { JSX } from 'preact';
import { Button } from '../ui/button.js';

export interface Pages {
  /** Undefined on the newest page. */
  readonly cursor?: string;
  readonly older: (cursor: string) => void;
  readonly newer: () => void;
  readonly newest: () => void;
}

/** A place in a listing, of which one page is held at a time. It starts again when `listing` changes. */
export function usePages(listing: string): Pages {
  const [place, setPlace] = useState({ listing, cursors: [] as string[] });
  const cursors = place.listing === listing ? place.cursors : [];
  const go = (to: string[]): void => {
    setPlace({ listing, cursors: to });
  };
  if (place.listing !== listing) go([]);
  return {
    cursor: cursors.at(-1),
    older: (cursor) => {
      go([...cursors, cursor]);
    },
    newer: () => {
      go(cursors.slice(0, -1));
    },
    newest: () => {
      go([]);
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
      <Button disabled={isNewest} icon="back" onClick={pages.newer}>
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
